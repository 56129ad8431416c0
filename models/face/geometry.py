"""Measures of a face's mesh."""

import math

import cv2
import numpy as np

from models.face.face import Face

# Mirror pairs, the picture's left first: eye corners, cheeks, temples, jaw.
_LEFT, _RIGHT = [33, 133, 234, 127, 172], [263, 362, 454, 356, 397]
_FOREHEAD, _CHIN = 10, 152
# For each eye: its corners, then two places on the upper lid and the places below them.
_EYES = np.array([[33, 133, 160, 158, 144, 153], [362, 263, 385, 387, 380, 373]])


def head_axes(face: Face) -> np.ndarray:
    """(3, 3) rotation whose rows are the head's right, down and backward directions, in the mesh's axes."""
    mesh = face.mesh_px.astype(np.float64)
    right = (mesh[_RIGHT] - mesh[_LEFT]).sum(axis=0)
    right /= np.linalg.norm(right)
    down = mesh[_CHIN] - mesh[_FOREHEAD]
    down -= right * (down @ right)
    down /= np.linalg.norm(down)
    return np.array([right, down, np.cross(right, down)])


def head_turn_deg(face: Face) -> tuple[float, float]:
    """Yaw and pitch from the line to the camera; positive when facing the picture's right, and its top."""
    x, y, z = head_axes(face)[2]
    return math.degrees(math.atan2(-x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))


def eye_openness(face: Face) -> float:
    """Height over width of the more open eye: about 0.3 when open, and still 0.13 to 0.23 when shut."""
    eyes = face.mesh_px[_EYES]
    heights = np.linalg.norm(eyes[:, 2:4] - eyes[:, 4:6], axis=-1).mean(axis=1)
    return float((heights / np.linalg.norm(eyes[:, 0] - eyes[:, 1], axis=-1)).max())


def box_px(face: Face) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the mesh, which may reach beyond the picture."""
    (left, top), (right, bottom) = face.mesh_px[:, :2].min(axis=0), face.mesh_px[:, :2].max(axis=0)
    return float(left), float(top), float(right), float(bottom)


def triangles(face: Face) -> np.ndarray:
    """(T, 3) indices into the mesh: one sheet without holes, wound clockwise on the screen.

    The points are unrolled from a cylinder round the head first, so that the cheeks do not fold.
    """
    x, y, z = head_axes(face) @ (face.mesh_px - face.mesh_px.mean(axis=0)).T
    radius = np.ptp(x) / 2
    unrolled = np.column_stack([1.5 * radius * np.arctan2(x, z.max() + radius / 2 - z), y])
    return _delaunay(unrolled / radius)


def _delaunay(points: np.ndarray) -> np.ndarray:
    """Of (N, 2) points within a few units of the origin. scipy's would keep 25 MB in a bench terminal."""
    enlarged = (1000 * points).astype(np.float32)  # OpenCV's tolerance is absolute,
    plane = cv2.Subdiv2D((-(10**7), -(10**7), 2 * 10**7, 2 * 10**7))  # and a near frame would cut the hull.
    plane.insert(enlarged.tolist())
    places = {point.tobytes(): place for place, point in enumerate(enlarged)}
    corners = np.reshape(plane.getTriangleList(), (-1, 2))
    return np.reshape([places[corner.tobytes()] for corner in corners], (-1, 3))


def in_picture(points_px: np.ndarray, size_px: tuple[int, ...]) -> np.ndarray:
    """Which of (N, 2+) points lie in a picture of this width and height."""
    within: np.ndarray = np.logical_and.reduce((points_px[:, :2] >= 0) & (points_px[:, :2] < size_px), axis=1)
    return within
