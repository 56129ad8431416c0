"""What can change from slot to slot without any face. Each is a (P, usable cells) basis."""

import numpy as np
from numpy.polynomial.legendre import legvander

_SEAM_REACH_CELLS = 4
_FACE_MIDDLE_GAPS, _FACE_REACH_GAPS = 0.5j, 1.1
_BEND_DEGREE, _FOLD_DEGREE, _HIGHLIGHT_DEGREE = 6, 8, 3


def bands(usable: np.ndarray) -> np.ndarray:
    """Any function of the row: flicker under a rolling shutter."""
    return _hats(np.nonzero(usable)[0])


def creases(usable: np.ndarray) -> np.ndarray:
    """Any function of the column: paper that is folded or rolled about upright lines."""
    return _hats(np.nonzero(usable)[1])


def bends(usable: np.ndarray) -> np.ndarray:
    """Cubic slopes: paper that is tilted or smoothly bent, and the fall-off of a near light."""
    y, x = 2 * np.array(np.nonzero(usable)) / np.array(usable.shape)[:, None] - 1
    return np.array([x**i * y**j for i in range(4) for j in range(4 - i)])


def sideways_waves(usable: np.ndarray) -> np.ndarray:
    """Cubics in the column."""
    return legvander(2 * np.nonzero(usable)[1] / usable.shape[1] - 1, 3).T


def bent_round(places_gaps: np.ndarray) -> np.ndarray:
    """Paper bent round a head, about lines that are nearly upright."""
    x, y = _centred(places_gaps)
    return np.vstack([legvander(x, _BEND_DEGREE).T, y, x * y])


def folded_across(places_gaps: np.ndarray) -> np.ndarray:
    """Paper folded about level lines, as over the brow."""
    return legvander(_centred(places_gaps)[1], _FOLD_DEGREE).T


def highlights(places_gaps: np.ndarray) -> np.ndarray:
    """The light that the gloss of paper bent round a head adds."""
    return legvander(_centred(places_gaps)[0], _HIGHLIGHT_DEGREE).T


def reflections(usable: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The screen's two halves mirrored in any rows, meeting where the (rows, columns) slopes suggest."""
    from_seam = np.arange(usable.shape[1]) - np.arange(0, usable.shape[1], 0.5)[:, None]
    sides = np.clip(from_seam, -0.5, 0.5)
    edges = sides * (np.abs(from_seam) < _SEAM_REACH_CELLS)
    side = sides[((edges @ np.nan_to_num(slopes).T) ** 2).sum(axis=1).argmax()]
    basis: np.ndarray = bands(usable) * side[np.nonzero(usable)[1]]
    return basis


def _centred(places_gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x and y, from about -1 to 1 over the face."""
    places = (places_gaps - _FACE_MIDDLE_GAPS) / _FACE_REACH_GAPS
    return places.real, places.imag


def _hats(places: np.ndarray) -> np.ndarray:
    """The functions of `places` that are straight between every other one."""
    hats: np.ndarray = np.maximum(1 - np.abs(places / 2 - np.arange(places.max() / 2 + 1)[:, None]), 0)
    return hats
