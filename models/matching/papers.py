"""What the two papers' matchers keep of a person, and its stored form."""

import struct
from dataclasses import dataclass
from itertools import zip_longest

import cv2
import numpy as np

from models.errors import Refusal
from models.illumination.rendering import PixelSurface, render
from models.illumination.stereo import photometric_stereo
from models.illumination.subspace import BASIS_IMAGES, illumination_basis
from models.matching.normalise import (
    INSIDE,
    SIZE,
    anchors_of,
    mesh_depth_px,
    normalise,
    normalise_lights,
    picture_px_per_px,
)
from models.shape.relief import PACKED_BYTES, Relief
from models.sighting import ScreenLight, Sighting
from models.srgb import to_linear, to_srgb
from models.vectors import unit

MAX_VIEWS = 10  # with the basis, 61,445 bytes
MAX_VIEWS_BESIDE_SCAN = 5  # 60,401 bytes

_HEADER = struct.Struct("<4sB")  # the version, and the number of views
_VERSION = b"GLP\x01"
_SCAN_ONLY = b"GLS\x01"  # in its place, if no view was taken at a screen
_SCAN_LIGHTS = unit(np.array([[0, -1, -6], [-1, 0, -2], [1, 0, -2], [0, -1, -2], [0, 1, -3]], np.float32))
_SAME_LIGHT_DEG = 7
_CLEAN_NOISE = 0.03  # of the face's brightness; noisier images borrow their fine detail from the portrait


@dataclass(frozen=True, eq=False)
class Papers:
    views: np.ndarray  # (V, SIZE, SIZE) float32 linear: Mian's gallery, the most typical view first
    basis: np.ndarray  # (5, SIZE, SIZE) float32 orthonormal: Ishiyama's illumination subspace
    relief: Relief | None = None  # from a scan: it lets a turned face be compared
    scan_only: bool = False

    def joined(self, earlier: "Papers") -> "Papers":
        """Views from both enrolments, in turn, and the newer subspace, a scan's before any other."""
        views = [view for pair in zip_longest(self.views, earlier.views) for view in pair if view is not None]
        best = earlier if earlier.relief and not self.relief else self
        kept = np.stack(views[: MAX_VIEWS_BESIDE_SCAN if best.relief else MAX_VIEWS])
        return Papers(kept, best.basis, best.relief, self.scan_only and earlier.scan_only)

    def pack(self) -> bytes:
        """The header, views as uint8 sRGB, basis images as int8, then any relief. Scales are not kept."""
        views = to_srgb(_full_scale(self.views * INSIDE, self.views))
        basis = np.rint(127 * _full_scale(self.basis, self.basis)).astype(np.int8)
        header = _HEADER.pack(_SCAN_ONLY if self.scan_only else _VERSION, len(views))
        return b"".join(
            [header, views.tobytes(), basis.tobytes(), self.relief.pack() if self.relief else b""]
        )

    @classmethod
    def unpack(cls, packed: bytes) -> "Papers":
        version, count = _HEADER.unpack_from(packed.ljust(_HEADER.size))
        end = _HEADER.size + (count + BASIS_IMAGES) * SIZE**2
        if version not in (_VERSION, _SCAN_ONLY) or not count or len(packed) - end not in (0, PACKED_BYTES):
            raise unreadable_template()
        images = np.frombuffer(packed[:end], np.uint8, offset=_HEADER.size).reshape(-1, SIZE**2)
        basis = images[count:].view(np.int8).astype(np.float32)
        # Rounding spoilt the basis's orthogonality a little, and its scale is gone.
        lengths, turns = np.linalg.eigh(basis @ basis.T)
        basis = (turns / np.sqrt(np.maximum(lengths, 1))) @ turns.T @ basis
        views = to_linear(images[:count]).reshape(-1, SIZE, SIZE)
        relief = Relief.unpack(packed[end:]) if packed[end:] else None
        return cls(views, basis.reshape(-1, SIZE, SIZE), relief, version == _SCAN_ONLY)


def is_scan_only(packed: bytes | None) -> bool:
    return packed is not None and packed.startswith(_SCAN_ONLY)


def unreadable_template() -> Refusal:
    return Refusal(
        "bad_template",
        "A stored face is damaged, or comes from a newer Gatelight. Update, or enrol the person again.",
    )


def normal_face(sighting: Sighting) -> np.ndarray:
    return normalise(sighting.portrait, anchors_of(sighting.face))


def papers_of(sighting: Sighting, light: ScreenLight) -> Papers:
    portrait = normal_face(sighting)
    images, lights, noise = _lit_faces(sighting, light, portrait)
    surface = photometric_stereo(images, lights, noise, mesh_depth_px(sighting.face))
    basis, _ = illumination_basis(PixelSurface(surface.depth_px, surface.normals, surface.albedo * INSIDE))
    return Papers(np.stack([portrait, *_by_direction(images, lights)]), basis)


def papers_of_scan(relief: Relief) -> Papers:
    surface = relief.lit_surface
    basis, _ = illumination_basis(PixelSurface(surface.depth_px, surface.normals, surface.albedo * INSIDE))
    return Papers(render(surface, _SCAN_LIGHTS) + 0.1 * surface.albedo, basis, relief, scan_only=True)


def _lit_faces(
    sighting: Sighting, light: ScreenLight, portrait: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The normalised screen-lit images, their lights and their noise."""
    images = np.stack([normalise(image, anchors_of(sighting.face)) for image in light.images])
    noise = light.noise / max(picture_px_per_px(sighting.face), 1)
    trust = 1 / (1 + (noise / (_CLEAN_NOISE * max(float(images[:, INSIDE].mean()), 1e-9))) ** 2)
    detail = portrait / (cv2.GaussianBlur(portrait, (0, 0), 2) + 1e-6)
    borrowed = np.stack([cv2.GaussianBlur(image, (0, 0), 2) for image in images]) * detail
    cleaned = trust * images + (1 - trust) * borrowed
    return cleaned, normalise_lights(light.lights, sighting.face), noise * max(trust, 0.3)


def _by_direction(images: np.ndarray, lights: np.ndarray) -> list[np.ndarray]:
    """Sums of the images whose lights come from nearly the same direction, the most different first."""
    directions = unit(lights)
    chosen = [int(np.argmax(directions @ directions.mean(axis=0)))]
    while len(chosen) < MAX_VIEWS - 1:
        nearness = (directions @ directions[chosen].T).max(axis=1)
        if nearness.min() > np.cos(np.radians(_SAME_LIGHT_DEG)):
            break
        chosen.append(int(nearness.argmin()))
    nearest = (directions @ directions[chosen].T).argmax(axis=1)
    return [images[nearest == group].sum(axis=0) for group in np.unique(nearest)]


def _full_scale(measured: np.ndarray, images: np.ndarray) -> np.ndarray:
    return np.asarray(images / np.maximum(np.abs(measured).max(axis=(1, 2), keepdims=True), 1e-9))
