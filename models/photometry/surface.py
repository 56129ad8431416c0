"""The shape that the face mesh expects, and where the skin is, as maps on the crop's pixels."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from models.face.face import INNER_EYE_CORNERS, Face
from models.photometry.crop import blur, shrink
from models.vectors import unit

CELLS_ACROSS, CELLS_DOWN = 36, 42  # about 4 mm each

_LEFT_EYE = [33, 160, 158, 133, 153, 144]
_RIGHT_EYE = [362, 385, 387, 263, 373, 380]
_BROW_LINE = 151  # the middle of the forehead; above it there may be hair
_SMOOTHING_GAPS = 0.04
_STEEPEST_COSINE = 0.6


class Slopes(NamedTuple):
    """Of each cell, against the axes of the screen's light."""

    across: np.ndarray
    down: np.ndarray
    facing: np.ndarray  # the cosine of the angle to the light


@dataclass(frozen=True, eq=False)
class Surface:
    face: Face
    depth_px: np.ndarray  # (H, W)
    skin: np.ndarray  # (H, W) bool: inside the outline, without the eyes, which blink and glint
    box: tuple[slice, slice]  # the rows and columns that hold the skin
    normals: np.ndarray  # (CELLS_DOWN, CELLS_ACROSS, 3) pointing out of the face, so z < 0

    def cells(self, picture: np.ndarray) -> np.ndarray:
        """Average a picture on the crop's pixels into the coarse cells on which relief is measured."""
        return _cells(picture, self.box)

    def slopes(self, usable: np.ndarray, light_axes: np.ndarray) -> Slopes:
        facing, *aside = (self.normals[usable] @ light_axes.T).T
        across, down = np.array(aside) / np.maximum(facing, _STEEPEST_COSINE)
        return Slopes(across, down, facing)

    def places_gaps(self, usable: np.ndarray) -> np.ndarray:
        """These cells' middles as x + iy from between the eyes, with x along the eyes and in their gaps."""
        y, x = (
            span.start - 0.5 + (index + 0.5) * (span.stop - span.start) / count
            for span, index, count in zip(self.box, np.nonzero(usable), usable.shape, strict=True)
        )
        left, right = self.face.eyes_px @ np.array([1, 1j])
        return np.asarray((x + 1j * y - (left + right) / 2) / (right - left))


def expected_surface(face: Face, shape: tuple[int, int]) -> Surface:
    points, gap = np.rint(face.mesh_px[:, :2]).astype(np.int32), face.eye_gap_px
    skin: np.ndarray = np.zeros(shape, np.uint8)
    cv2.fillConvexPoly(skin, cv2.convexHull(points), 1)
    skin = cv2.erode(skin, np.ones((2 * round(0.16 * gap) + 1,) * 2, np.uint8), borderValue=0)
    skin[: max(points[_BROW_LINE, 1], 0)] = 0
    for eye in (_LEFT_EYE, _RIGHT_EYE):
        cv2.fillConvexPoly(skin, points[eye], 0)
        cv2.polylines(skin, [points[eye]], True, 0, max(1, round(0.1 * gap)))
    # Beside the bridge, many faces are flat or folded where the mesh always has a hollow.
    for x, y in points[INNER_EYE_CORNERS].tolist():
        cv2.circle(skin, (x, y), round(0.14 * gap), 0, cv2.FILLED)
    left, top, width, height = cv2.boundingRect(skin)
    box = np.s_[top : top + height, left : left + width]
    depth_px = blur(_depth_px(face.mesh_px, shape), _SMOOTHING_GAPS * gap)
    down, across = (_cells(slope, box) for slope in np.gradient(depth_px))
    normals = np.dstack([across, down, -np.ones_like(across)])
    return Surface(face, depth_px, skin > 0, box, unit(normals))


def _cells(picture: np.ndarray, box: tuple[slice, slice]) -> np.ndarray:
    return shrink(picture[box], CELLS_ACROSS, CELLS_DOWN)


def _depth_px(mesh_px: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Fill the triangles between the mesh's points with their planes."""
    depth_at = {(x, y): z for x, y, z in mesh_px.tolist()}
    sheet = cv2.Subdiv2D(cv2.boundingRect(np.concatenate([mesh_px[:, :2] - 2, mesh_px[:, :2] + 2])))
    sheet.insert(list(depth_at))
    corners = np.asarray(sheet.getTriangleList(), np.float64).reshape(-1, 3, 2)
    sides = np.concatenate([corners, np.ones((len(corners), 3, 1))], axis=-1)
    has_area = np.abs(np.linalg.det(sides)) > 0.05
    corners, sides = corners[has_area], sides[has_area]
    depths = np.array([[[depth_at[x, y]] for x, y in triangle] for triangle in corners.tolist()])
    planes = np.linalg.solve(sides, depths)[..., 0]
    index = np.zeros(shape, np.int32)
    for number, triangle in enumerate(np.rint(corners * 16).astype(np.int32)):
        cv2.fillConvexPoly(index, triangle, number + 1, shift=4)
    farthest = mesh_px[:, 2].max()
    plane = np.vstack([[0, 0, farthest], planes])[index]
    y, x = np.indices(shape)
    depth = plane[..., 0] * x + plane[..., 1] * y + plane[..., 2]
    # A sliver's plane is steep, and the pixels drawn for it reach past its corners.
    low = np.append(farthest, depths.min(axis=(1, 2)))[index]
    high = np.append(farthest, depths.max(axis=(1, 2)))[index]
    within: np.ndarray = np.clip(depth, low, high).astype(np.float32)
    return within
