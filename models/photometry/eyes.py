"""Tells closed eyes from narrow ones: an open eye shows an iris, and its lashes arch up rather than sag."""

import cv2
import numpy as np

from models.face.face import Face
from models.face.geometry import eye_openness

_SURELY_OPEN = 0.25  # of `eye_openness`; below it the mesh draws closed and narrow eyes alike
_ARCH_WEIGHT, _MIN_SIGNS = 0.7, 0.075  # in the terms of the iris's contrast
_CORNERS = [[33, 133], [362, 263]]
# Places from corner to corner, and above and below that line, in eye widths.
_ALONG = np.linspace(0.1, 0.9, 13)
_IRIS_ROWS, _LASH_ROWS = np.linspace(-0.17, 0.1, 6), np.linspace(-0.25, 0.2, 12)


def eyes_are_closed(rgb: np.ndarray, face: Face) -> bool:
    """In an sRGB picture."""
    if eye_openness(face) >= _SURELY_OPEN:
        return False
    green = rgb[..., 1].astype(np.float32)
    signs = [
        _iris_contrast(_band(green, left, right, _IRIS_ROWS))
        + _ARCH_WEIGHT * _lash_arch(_band(green, left, right, _LASH_ROWS))
        for left, right in face.mesh_px[_CORNERS, :2] @ np.array([1, 1j])
    ]
    return bool(np.mean(signs) < _MIN_SIGNS)


def _band(green: np.ndarray, left: complex, right: complex, rows: np.ndarray) -> np.ndarray:
    """(rows, places along the eye), kept above zero."""
    places = (left + (right - left) * (_ALONG + 1j * rows[:, None])).astype(np.complex64)
    return cv2.remap(green, places.real.copy(), places.imag.copy(), cv2.INTER_LINEAR) + 5


def _iris_contrast(band: np.ndarray) -> float:
    """The deepest dip in the log of the light from corner to corner. Lashes alone make an even line."""
    light = np.log(band.mean(axis=0))
    rims = np.minimum(np.maximum.accumulate(light), np.maximum.accumulate(light[::-1])[::-1])
    return float((rims - light).max())


def _lash_arch(band: np.ndarray) -> float:
    """How far the middle of the darkest line stands above its ends, in eye widths."""
    darkness = np.log(band.max(axis=0) / band) ** 3 + 1e-9
    line = _LASH_ROWS @ darkness / darkness.sum(axis=0)
    return float(np.polyfit(_ALONG, line, 2)[0] * (np.ptp(_ALONG) / 2) ** 2)
