"""Mian's normalised 3D face: depths on the normalised picture's grid, and the rates they are sampled at.

Axes are a viewer's, in mm: x to the picture's right, y up, z out of the face. The eyes lie on the x axis
when seen from the front, and the mean depth is 0.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from models.matching import normalise
from models.surface import Surface
from models.vectors import unit

MARGIN = 8  # round the matchers' frame, to take in the forehead and the chin
SIZE = normalise.SIZE + 2 * MARGIN
ANCHORS_PX = normalise.ANCHORS_PX + MARGIN
EYES_APART_PX = float(ANCHORS_PX[1, 0] - ANCHORS_PX[0, 0])
EYES_TO_LIPS_PX = float(ANCHORS_PX[2, 1] - ANCHORS_PX[0, 1])
MATCHERS_FRAME = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]

_ORIGIN_PX = ANCHORS_PX[:2].mean(axis=0)


def grid_px(zoom: int = 1) -> np.ndarray:
    """(2, S, S) each sample's place to the right of and below the middle of the eyes."""
    places = (np.indices((zoom * SIZE,) * 2, np.float32)[::-1] + 0.5) / zoom - 0.5
    return np.asarray(places - _ORIGIN_PX[:, None, None])


def outline(zoom: int = 1, share: float = 1.0) -> np.ndarray:
    """(S, S) bool: an oval, narrower at the jaw, that stops short of where a face turns away."""
    across, down = grid_px(zoom)
    half_height = np.where(down < 8, 31.0, 44.0)
    return np.asarray(np.abs(across / 34) ** 2.3 + np.abs((down - 8) / half_height) ** 2.3 < share**2.3)


FACE = outline()
# A rate moves each point in proportion to its distance from the middle. Weighted so, distances between
# vectors are distances between faces, and the principal components take the face's size into account.
_RATE_WEIGHTS = np.sqrt(FACE.sum()) * grid_px()[:, FACE].std(axis=1)
_, _NEAREST_LABELS = cv2.distanceTransformWithLabels(
    (~FACE).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
)
_NEAREST_IN_FACE = _NEAREST_LABELS.astype(np.intp) - 1


@dataclass(frozen=True, eq=False)
class RangeImage:
    depth_mm: np.ndarray  # (SIZE, SIZE) float32
    rates_mm: np.ndarray  # (2,) from one sample to the next, across and down

    @classmethod
    def of_vector(cls, vector: np.ndarray) -> "RangeImage":
        """Beyond the oval, the depth at its rim goes on."""
        vector = vector.astype(np.float32)
        return cls(vector[_NEAREST_IN_FACE], vector[-2:] / _RATE_WEIGHTS.astype(np.float32))

    def vector(self) -> np.ndarray:
        return np.concatenate([self.depth_mm[FACE], self.rates_mm * _RATE_WEIGHTS], dtype=np.float32)

    def points_mm(self, zoom: int = 1) -> np.ndarray:
        """(S, S, 3), with `zoom` times as many samples each way."""
        across, down = grid_px(zoom) * self.rates_mm[:, None, None]
        depth = cv2.resize(self.depth_mm, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        return np.dstack([across, -down, depth]).astype(np.float32)

    def slopes(self) -> np.ndarray:
        """(SIZE, SIZE, 2) how fast the face comes forward, rightwards and downwards."""
        down, across = np.gradient(self.depth_mm)
        return np.asarray(np.dstack([across, down]) / self.rates_mm, np.float32)


def sheet_triangles(inside: np.ndarray) -> np.ndarray:
    """(T, 3) indices into a grid's samples that are `inside`, counter-clockwise as the viewer sees them."""
    number = np.where(inside, inside.cumsum().reshape(inside.shape) - 1, -1).astype(np.int32)
    a, b, c, d = number[:-1, :-1], number[:-1, 1:], number[1:, :-1], number[1:, 1:]
    triangles = np.concatenate([np.dstack([a, c, b]), np.dstack([b, c, d])]).reshape(-1, 3)
    return np.asarray(triangles[(triangles[:, 0] | triangles[:, 1] | triangles[:, 2]) >= 0])


def sheet_surface(points_mm: np.ndarray, colours: np.ndarray, inside: np.ndarray) -> Surface:
    """The mesh of a regular grid of (H, W, 3) points with (H, W, 3) linear colours."""
    steps_mm = points_mm[1, 1, :2] - points_mm[0, 0, :2]
    down, across = np.gradient(points_mm[..., 2])
    normals = np.column_stack([-across[inside] / steps_mm[0], -down[inside] / steps_mm[1]])
    normals = unit(np.pad(normals, ((0, 0), (0, 1)), constant_values=1))
    return Surface(points_mm[inside], sheet_triangles(inside), normals, colours[inside])
