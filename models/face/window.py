"""A turned square of a picture, which is what the networks look at."""

import math
from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Window:
    x_px: float  # of the centre; the middle of the first pixel is 0
    y_px: float
    side_px: float
    roll_rad: float = 0.0  # clockwise on the screen

    def to_picture(self, size: int) -> np.ndarray:
        """(2, 3) map from the pixels of a `size` x `size` cut to the picture's."""
        step, middle = self.side_px / size, (size - 1) / 2
        cos, sin = step * math.cos(self.roll_rad), step * math.sin(self.roll_rad)
        return np.array(
            [[cos, -sin, self.x_px - middle * (cos - sin)], [sin, cos, self.y_px - middle * (sin + cos)]]
        )


def resample(rgb: np.ndarray, to_picture: np.ndarray, size: int) -> np.ndarray:
    """Cut (size, size, 3) pixels through a (2, 3) similarity, averaging first where it shrinks much.

    Beyond the picture lies black. Repeating the edge instead makes tightly cropped strangers look alike.
    """
    if math.hypot(to_picture[0, 0], to_picture[0, 1]) >= 2:
        rgb, to_picture = _reduced(rgb, to_picture, size)
    return cv2.warpAffine(rgb, to_picture, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _reduced(rgb: np.ndarray, to_picture: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The part that the cut needs, halved until the cut's step is under 2 pixels, and the map to that."""
    across, down = to_picture.tolist()
    halvings = int(math.log2(math.hypot(*across[:2])))
    factor = 2**halvings
    columns, rows = (_reach(*axis, size=size, margin_px=2 * factor) for axis in (across, down))
    part = rgb[rows, columns]
    if min(part.shape[:2]) < factor:
        return rgb, to_picture
    for _ in range(halvings):  # OpenCV halves far faster than it divides by more
        height, width = part.shape[0] // 2, part.shape[1] // 2
        part = cv2.resize(part[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    across[2] -= columns.start + (factor - 1) / 2
    down[2] -= rows.start + (factor - 1) / 2
    return part, np.array([across, down]) / factor


def _reach(per_column: float, per_row: float, start_px: float, *, size: int, margin_px: int) -> slice:
    """What a cut covers of one of the picture's axes."""
    middle_px = start_px + size * (per_column + per_row) / 2
    half_px = size * (abs(per_column) + abs(per_row)) / 2 + margin_px
    return slice(max(int(middle_px - half_px), 0), max(int(middle_px + half_px), 0))


def overview(rgb: np.ndarray) -> Window:
    """The whole picture, with room round it if it is nearly square: a face may fill such a picture."""
    height, width = rgb.shape[:2]
    return Window((width - 1) / 2, (height - 1) / 2, max(width, height, 1.3 * min(width, height)))
