"""How bright a face was in each frame, and what that says about the lag from screen to camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from device.attempt.pairing import Timing, middle_s
from drivers.camera.protocol import Frame
from models.capture import Pattern, Transfer
from models.face.face import Face
from models.srgb import luminance, to_linear

MAX_LAG_S = 0.6
_LAGS_S = np.arange(0, MAX_LAG_S, 0.002)
_MIN_FRAMES = 8
_LIKELY_FIT, _CLEAR_FIT = 0.55, 0.8
_SIDE = 24  # the face is sampled on a square of this many points a side
_ACROSS = np.linspace(-1, 1, _SIDE)
_WEIGHTS = np.outer(1 - _ACROSS**2, 1 - _ACROSS**2)  # fading out, so that a drifting head matters little
_WEIGHTS /= _WEIGHTS.sum()
_CLIPPED, _CLIPPED_AREA = 0.97, 0.05
_MOMENTS_IN_FRAME = np.linspace(-0.4, 0.4, 5)


@dataclass(frozen=True)
class Lag:
    lag_s: float
    fit: float  # the part of the face's changes in brightness that the patterns explain

    @property
    def likely(self) -> bool:
        return self.fit >= _LIKELY_FIT

    @property
    def clear(self) -> bool:
        return self.fit >= _CLEAR_FIT


def light_terms(pattern: Pattern) -> np.ndarray:
    """A pattern's light as a part of the white screen's, and its moments to the right and downwards."""
    terms = np.zeros(3)
    for patch in pattern:
        x0, y0, x1, y1 = patch.rect
        strength = (x1 - x0) * (y1 - y0) * float(luminance(np.array(patch.rgb, np.float32)))
        terms += strength * np.array([1, x0 + x1 - 1, y0 + y1 - 1])
    return terms


class Trace:
    """A few numbers for each frame, in linear light with 1 at the sensor's full scale."""

    def __init__(self, face: Face, transfer: Transfer, timing: Timing) -> None:
        corners = np.percentile(face.mesh_px[:, :2], [1, 99], axis=0)
        (self._left, self._top), (self._right, self._bottom) = np.maximum(corners, 0).astype(int)
        self._transfer = transfer
        self._timing = timing
        self.times_s: list[float] = []
        self.face_levels: list[float] = []
        self.tilt: list[tuple[float, float]] = []  # how much brighter the picture's right is, and its bottom
        self._surround: list[float] = []  # the frame's edges, on the face's rows
        self.clipped: list[bool] = []

    @property
    def face_over_surround(self) -> np.ndarray:
        """Lamps that flicker, and an exposure that hunts, move the surround too; dividing removes them."""
        return np.asarray(self.face_levels / (np.array(self._surround) + 1e-3))

    def add(self, frame: Frame) -> None:
        rows = frame.pixels[self._top : self._bottom]
        edge = rows.shape[1] // 10
        face = self._sample(rows[:, self._left : self._right])
        weighted = luminance(face) * _WEIGHTS
        self.times_s.append(middle_s(frame))
        self.face_levels.append(float(weighted.sum()))
        self.tilt.append((float(weighted.sum(axis=0) @ _ACROSS), float(weighted.sum(axis=1) @ _ACROSS)))
        surround = self._sample(np.hstack([rows[:, :edge], rows[:, -edge:]]))
        self._surround.append(float((luminance(surround) * _WEIGHTS).sum()))
        self.clipped.append(bool(np.mean(face.max(axis=2) >= _CLIPPED) > _CLIPPED_AREA))

    def terms_seen(
        self, patterns: Sequence[Pattern], flips_s: Sequence[float], lags_s: np.ndarray
    ) -> np.ndarray:
        """(lags, frames, 4): the `light_terms` that each frame saw, if the lag was so.

        The fourth is how much it saw of the picture that came before the patterns.
        """
        terms = np.zeros((len(patterns) + 2, 4))
        terms[0, 3], terms[1:-1, :3] = 1, [light_terms(pattern) for pattern in patterns]
        seen_s = np.array(self.times_s) - lags_s[:, None] - self._timing.refresh_s / 2
        moments_s = seen_s[..., None] + _MOMENTS_IN_FRAME * 1.5 * self._timing.guard_s
        seen: np.ndarray = terms[np.searchsorted(flips_s, moments_s)].mean(axis=2)
        return seen

    def drift(self, degree: int) -> np.ndarray:
        """(frames, degree + 1): slow changes, such as a moving head makes."""
        times_s = np.array(self.times_s)
        return np.polynomial.legendre.legvander(2 * (times_s - times_s[0]) / np.ptp(times_s) - 1, degree)

    def find_lag(self, patterns: Sequence[Pattern], flips_s: Sequence[float], drift_degree: int) -> Lag:
        """The lag at which the patterns best explain the face.

        It looks at the pictures, so it must never pair the challenge that it was found from: a recording
        would get to choose its own alignment.
        """
        if len(self.times_s) < _MIN_FRAMES + drift_degree:
            return Lag(0.0, 0.0)
        signals = np.stack([self.face_levels, self.face_over_surround], axis=1)
        slow, _ = np.linalg.qr(self.drift(drift_degree))
        signals -= slow @ (slow.T @ signals)
        terms = self.terms_seen(patterns, flips_s, _LAGS_S)
        terms -= slow @ (slow.T @ terms)
        across = terms.transpose(0, 2, 1)
        gains = np.linalg.solve(across @ terms + 1e-6 * np.eye(4), across @ signals)
        fits = ((terms @ gains) ** 2).sum(axis=1) / ((signals**2).sum(axis=0) + 1e-12)
        # More light makes a face brighter, wherever on the screen it comes from.
        fits = np.where(gains[:, 0] > np.abs(gains[:, 1:]).max(axis=1) / 2, fits, 0).max(axis=1)
        # Between two frames all lags fit alike; the middle of that stretch is the safest.
        close = np.abs(_LAGS_S - _LAGS_S[fits.argmax()]) <= self._timing.frame_period_s
        return Lag(float(_LAGS_S[close & (fits >= fits.max() - 0.002)].mean()), float(fits.max()))

    def _sample(self, pixels: np.ndarray) -> np.ndarray:
        small = cv2.resize(pixels, (4 * _SIDE, 4 * _SIDE), interpolation=cv2.INTER_NEAREST)
        return cv2.resize(to_linear(small, self._transfer), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
