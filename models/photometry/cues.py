"""Signs of relief in one zone of the face, and how far each may be believed."""

from typing import NamedTuple

import numpy as np

from models.photometry.fitting import TINY, Depth, without

_MIN_CELLS = 60
_MOST_DEPTH = 1.5  # more is a disturbance, and must not outweigh the other cues
# Where the screen's part in the light is this small, motion leaves as much stray shading again.
_FAINT_SCREEN_FOR_SHARES, _FAINT_SCREEN_FOR_SLOPES = 0.008, 0.02
_FAINT_ROOM = 0.16  # and where the room's part is this small, its shading is mostly stray


class Cue(NamedTuple):
    """Shading over the usable cells, already weighted."""

    measured: np.ndarray
    expected: np.ndarray  # on a typical face
    stray: float  # how much shading like the expected one paper may show, however little the noise


def share_cue(measured: np.ndarray, expected: np.ndarray, stray: float, share: float) -> Cue:
    """A cue in the log of the screen's share, which the room's light shapes."""
    room = 1 - share
    scale = np.linalg.norm([room, _FAINT_ROOM, room * _FAINT_SCREEN_FOR_SHARES / share])
    return Cue(measured, expected, stray * float(scale))


def slope_cue(measured: np.ndarray, expected: np.ndarray, stray: float, share: float) -> Cue:
    """A cue in the answer to the screen's direction."""
    return Cue(measured, expected, stray * float(np.hypot(1, _FAINT_SCREEN_FOR_SLOPES / share)))


def depths(cues: list[Cue], sheet: np.ndarray, zone: np.ndarray, weights: np.ndarray) -> list[Depth]:
    """Each cue's depth within the zone, by what the (P, cells) basis of a sheet cannot explain."""
    if zone.sum() < _MIN_CELLS:
        return [Depth(0.0, 1 / TINY)] * len(cues)
    series = np.array([shading[zone] for cue in cues for shading in (cue.measured, cue.expected)])
    pairs = without(sheet[:, zone], series).reshape(len(cues), 2, -1)
    count = float(weights[zone] @ weights[zone])
    found = []
    for cue, (measured, expected) in zip(cues, pairs, strict=True):
        energy = float(expected @ expected) + TINY
        variance = (measured @ measured / count + cue.stray**2 * count) / energy
        depth = np.clip(measured @ expected / energy, -_MOST_DEPTH, _MOST_DEPTH)
        found.append(Depth(float(depth), float(variance**0.5)))
    return found
