"""How a projector's picture reaches a camera: shading, highlights, shadows and defocus."""

from dataclasses import dataclass

import cv2
import numpy as np

from drivers.sim.rig.optics import Pinhole
from drivers.sim.rig.scenes import Hits
from models.vectors import unit

FOCUS_MM = 600.0
SHARPEST_BLUR_PX = 0.6
BLUR_PX_PER_MM = 0.008
_BLURS_PX = (SHARPEST_BLUR_PX, 1.2, 2.4)
_SHININESS = 30
_SHADOW_SLACK_MM = 1.0


@dataclass(frozen=True, eq=False)
class Path:
    """From one projector's pixels to one camera's."""

    source: np.ndarray  # (H, W, 2): the projector's column and row
    shares: list[np.ndarray]  # for each blur (H, W) or (H, W, 3): how much of that picture comes back

    def carry(self, light: np.ndarray) -> np.ndarray:
        """What the camera receives when the projector gives this (h, w) float32 light."""
        total = np.zeros_like(self.shares[0])
        for blur_px, share in zip(_BLURS_PX, self.shares, strict=True):
            if share.any():
                blurred = cv2.GaussianBlur(light, (0, 0), blur_px)
                arriving = cv2.remap(blurred, self.source, None, cv2.INTER_LINEAR)
                total += share * (arriving if share.ndim == 2 else arriving[..., None])
        return total


def as_picture(values: np.ndarray, hits: Hits, camera: Pinhole) -> np.ndarray:
    """(N, channels) values of the hits as (H, W) or (H, W, channels), black elsewhere."""
    width, height = camera.size_px
    picture = np.zeros((height * width, values.shape[1]), np.float32)
    picture[hits.pixels] = values
    return picture.reshape(height, width, -1).squeeze()


def trace(
    hits: Hits, albedo: np.ndarray, camera: Pinhole, projector: Pinhole, reached: Hits, gloss: float
) -> Path:
    """`hits` are the camera's, with (N, channels) `albedo`; `reached` are the projector's."""
    points = hits.points_mm(camera)
    column, row, depth = projector.project(points)
    horizon = cv2.dilate(reached.depth_map(projector, 0), np.ones((3, 3), np.uint8))
    y, x = (
        np.clip(np.rint(v), 0, n - 1).astype(int) for v, n in zip((row, column), horizon.shape, strict=True)
    )
    to_lamp = unit(np.array(projector.position_mm, np.float32) - points)
    halfway = unit(to_lamp - unit(camera.rays[hits.pixels]))
    facing = np.maximum(np.einsum("ij,ij->i", hits.normals, to_lamp), 0)
    mirroring = np.maximum(np.einsum("ij,ij->i", hits.normals, halfway), 0.1)  # Less would underflow.
    irradiance = facing * (FOCUS_MM / depth) ** 2 * (depth < horizon[y, x] + _SHADOW_SLACK_MM)
    returned = irradiance[:, None] * (albedo + gloss * mirroring[:, None] ** _SHININESS)
    blur_px = SHARPEST_BLUR_PX + BLUR_PX_PER_MM * np.abs(depth - FOCUS_MM)
    mixes = [np.interp(blur_px, _BLURS_PX, corner).astype(np.float32) for corner in np.eye(len(_BLURS_PX))]
    shares = [as_picture(returned * mix[:, None], hits, camera) for mix in mixes]
    return Path(as_picture(np.stack([column, row], axis=1), hits, camera), shares)
