"""The outline round a face: which way the edges of hair, head and dress run, in a coarse grid.

An embedder counts the outline as identity, so strangers who share one score high.
"""

import cv2
import numpy as np

from models.face.align import CROP_SIZE, embedding_crop
from models.sighting import Sighting
from models.srgb import luminance, to_linear

_SIDE = 28
_CELLS = 7
OUTLINE_BYTES = 2 * _CELLS**2

_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 20)
_DOWN_PX, _ACROSS_PX = (np.indices((_SIDE, _SIDE)) + 0.5) * CROP_SIZE / _SIDE
_BEYOND_FEATURES = (np.hypot((_ACROSS_PX - 56.5) / 34, (_DOWN_PX - 68.5) / 38) > 1).astype(np.float32)
# Blurs along one axis, and pools into cells.
_POOL = cv2.resize(
    cv2.GaussianBlur(np.eye(_SIDE, dtype=np.float32), (1, 7), 1),
    (_SIDE, _CELLS),
    interpolation=cv2.INTER_AREA,
)
_CHANNELS = np.ones(3, np.float32)

_FEATURES = np.s_[40:96, 32:80]
_NEAR_SHARE = 0.25  # of the screen's part in lighting the face; what has less is far behind it
_STREAKS = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))  # that a sway leaves along distant edges


def outline_of(crop: np.ndarray) -> np.ndarray:
    """(OUTLINE_BYTES,) int8. Angles are doubled, so that dark on light is the same edge as light on dark."""
    logs = cv2.LUT(cv2.resize(crop, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), _LOG_LEVELS)
    across, down = cv2.Sobel(logs, -1, 1, 0), cv2.Sobel(logs, -1, 0, 1)
    edges = np.stack([across * across - down * down, 2 * across * down]) @ _CHANNELS * _BEYOND_FEATURES
    strength = np.sqrt(cv2.magnitude(*edges))
    usual = strength.sum() / _BEYOND_FEATURES.sum()
    cells = _POOL @ (edges / ((strength + 1e-6) * (strength + usual + 1e-3))) @ _POOL.T
    return np.asarray(np.rint(127 * cells), np.int8).ravel()


def outlines_of(sighting: Sighting, crop: np.ndarray) -> np.ndarray:
    """The crop's; and in the screen's light also the head's alone, as a busy background hides an outline."""
    if sighting.screen_light is None:
        return outline_of(crop)[None]
    lit = cv2.blur(embedding_crop(sighting.screen_light.images.sum(axis=0), sighting.face), (3, 3))
    seen = cv2.blur(luminance(to_linear(crop)), (3, 3))
    near = lit * seen[_FEATURES].mean() > _NEAR_SHARE * seen * lit[_FEATURES].mean()
    head = cv2.morphologyEx(near.astype(np.uint8), cv2.MORPH_OPEN, _STREAKS)
    return np.stack([outline_of(crop), outline_of(crop * head[..., None])])


def likeness(outlines: np.ndarray, others: np.ndarray) -> float:
    """The highest cosine between two sets of outlines: about 0.35 by chance, and 0.9 for one outline."""
    ours, theirs = (np.atleast_2d(each).astype(np.float32) for each in (outlines, others))
    lengths = np.sqrt(np.outer((ours * ours).sum(axis=1), (theirs * theirs).sum(axis=1)))
    return float((ours @ theirs.T / np.maximum(lengths, 1)).max())
