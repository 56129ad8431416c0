"""What a template keeps of a scan: shape, reflectance, and where the face mesh's landmarks lie on them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from models.illumination.rendering import PixelSurface
from models.shape.range_image import FACE, MATCHERS_FRAME, SIZE, RangeImage, outline, sheet_surface
from models.srgb import to_linear, to_srgb
from models.surface import Surface
from models.vectors import unit

# Points of the face mesh that keep to one place on the skin. Those on its outline slide as a head turns.
STEADY_LANDMARKS = [
    *(33, 133, 145, 159, 362, 263, 374, 386),  # eyes
    *(107, 105, 336, 334, 9),  # brows
    *(168, 6, 197, 5, 4, 1, 2, 98, 327, 48, 278),  # nose
    *(61, 291, 0, 13, 14, 17, 39, 269, 18, 200),  # mouth and chin
    *(118, 347, 205, 425),  # cheeks
]
_STEPS_PER_MM = 200
_PACKED = np.dtype(
    [
        ("rates_mm", "<f4", 2),
        ("landmarks", "<i2", (len(STEADY_LANDMARKS), 3)),
        ("depth", "<i2", (SIZE, SIZE)),
        ("albedo", "u1", (SIZE, SIZE)),
    ]
)
PACKED_BYTES = _PACKED.itemsize
_TO_CAMERA_AXES = np.array([1, -1, -1], np.float32)


@dataclass(frozen=True, eq=False)
class Relief:
    shape: RangeImage
    albedo: np.ndarray  # (SIZE, SIZE) float32 linear, on any scale
    landmarks_mm: np.ndarray  # STEADY_LANDMARKS, in the range image's axes

    def pack(self) -> bytes:
        landmarks, depth = (
            np.clip(np.rint(mm * _STEPS_PER_MM), -32767, 32767)
            for mm in (self.landmarks_mm, self.shape.depth_mm)
        )
        albedo = to_srgb(self.albedo / max(float(self.albedo[FACE].max()), 1e-9))
        return np.array((self.shape.rates_mm, landmarks, depth, albedo), _PACKED).tobytes()

    @classmethod
    def unpack(cls, packed: bytes) -> "Relief":
        fields = np.frombuffer(packed, _PACKED)[0]
        landmarks, depth = (fields[name] / np.float32(_STEPS_PER_MM) for name in ("landmarks", "depth"))
        rates_mm = np.clip(np.nan_to_num(fields["rates_mm"]), 0.5, 5)
        return cls(RangeImage(depth, rates_mm), to_linear(fields["albedo"]), landmarks)

    @cached_property
    def points_mm(self) -> np.ndarray:
        """(3, N) the matchers' frame, row by row, in a camera's axes: y down, z away."""
        return np.ascontiguousarray(
            (self.shape.points_mm()[MATCHERS_FRAME] * _TO_CAMERA_AXES).reshape(-1, 3).T
        )

    @cached_property
    def lit_surface(self) -> PixelSurface:
        """The matchers' frame, as the illumination subspace is made from it."""
        slopes = self.shape.slopes()[MATCHERS_FRAME]
        normals = unit(-np.dstack([slopes, np.ones_like(slopes[..., 0])]))
        depth_px = -self.shape.depth_mm[MATCHERS_FRAME] / self.shape.rates_mm.mean()
        return PixelSurface(depth_px, normals, self.albedo[MATCHERS_FRAME])

    def surface(self, zoom: int = 3) -> Surface:
        albedo = cv2.resize(self.albedo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        return sheet_surface(self.shape.points_mm(zoom), np.dstack([0.7 * albedo] * 3), outline(zoom))
