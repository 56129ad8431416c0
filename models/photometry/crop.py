"""The part of each frame that the analysis looks at: the face, and strips of the room beside it."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from models.capture import Transfer
from models.face.face import Face
from models.srgb import to_linear

_MIN_EYE_GAP_PX = 38  # after binning; the embedding network sees 35
# From between the eyes to two corners of what that network sees.
_REACH_GAPS = np.array([[-1.65, -1.55], [1.65, 2.15]])
_ROOM_BEYOND_GAPS = 1.35
_STRIP_PX, _STRIP_PARTS = 48, 4
_GREY = np.array([0.35, 0.45, 0.2], np.float32)


@dataclass(frozen=True)
class Crop:
    """A fixed box of the frame, binned by a whole number. It is never turned: rows stay the sensor's rows."""

    left: int
    top: int
    width: int  # after binning
    height: int
    binning: int

    @classmethod
    def around(cls, face: Face) -> Self:
        binning = max(1, int(face.eye_gap_px / _MIN_EYE_GAP_PX))
        start, end = face.eyes_px.mean(axis=0) + _REACH_GAPS * face.eye_gap_px
        width, height = (end - start) / binning
        return cls(round(start[0]), round(start[1]), round(width), round(height), binning)

    def face_within(self, face: Face) -> Face:
        corner = np.array([self.left, self.top, 0]) + np.array([1, 1, 0]) * (self.binning - 1) / 2
        return Face(((face.mesh_px - corner) / self.binning).astype(np.float32), face.score)

    def cut(self, pixels: np.ndarray, transfer: Transfer) -> np.ndarray:
        """(height, width, 3) linear light. Where the box leaves the frame, the frame's edge repeats."""
        box = _box(pixels, self.left, self.top, self.width * self.binning, self.height * self.binning)
        return shrink(to_linear(box, transfer), self.width, self.height)

    def room(self, pixels: np.ndarray, transfer: Transfer) -> np.ndarray:
        """(height, parts, 3) linear light at the frame's sides, on the crop's rows; no parts if no room."""
        frame_width = pixels.shape[1]
        middle = self.left + self.width * self.binning / 2
        reach = self.width * self.binning / np.ptp(_REACH_GAPS[:, 0]) * _ROOM_BEYOND_GAPS
        left_px, right_px = (
            int(min(free, _STRIP_PX)) for free in (middle - reach, frame_width - middle - reach)
        )
        strips = [
            to_linear(_box(pixels, start, self.top, width, self.height * self.binning), transfer)
            for start, width in ((0, left_px), (frame_width - right_px, right_px))
            if width >= 2 * _STRIP_PARTS
        ]
        parts = [shrink(strip, _STRIP_PARTS, self.height) for strip in strips]
        return np.concatenate([np.empty((self.height, 0, 3), np.float32), *parts], axis=1)


def grey(linear_rgb: np.ndarray) -> np.ndarray:
    """(..., 3) to (...), weighted for the least noise rather than for the eye."""
    weighted: np.ndarray = linear_rgb.reshape(-1, 3) @ _GREY
    return weighted.reshape(linear_rgb.shape[:-1])


def shrink(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)


def blur(picture: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (2 * round(2.5 * sigma_px) + 1,) * 2, sigma_px)


def _box(pixels: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    inside = pixels[max(top, 0) : top + height, max(left, 0) : left + width]
    above, before = max(-top, 0), max(-left, 0)
    below, after = height - above - inside.shape[0], width - before - inside.shape[1]
    return cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE)
