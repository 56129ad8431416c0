"""Did the face answer the patterns in the order in which they were shown?"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from models.capture import Pattern
from models.photometry import sheets
from models.photometry.fitting import without
from models.photometry.relief import Bearings, Relief
from models.photometry.showing import Showing
from models.photometry.surface import Surface

# What the simple model of the light gets wrong about a real face, as a fraction of each signal's range.
_STRENGTH_DOUBT, _SIDEWAYS_DOUBT, _DOWNWARDS_DOUBT = 0.03, 0.06, 0.09
_GAIN_JITTER = 0.0015


def better_order(brightness: np.ndarray | None, relief: Relief, showing: Showing, unrest: float) -> float:
    """By how much, in chi-square, exchanging two slots explains the face better than the order shown.

    Args:
        brightness: (N,) the face's light over its mean in the lit slots; None to judge by shading alone.
        unrest: how much the room's light seemed to change.
    """
    lights, times_s = showing.lights, showing.times_s
    slots = np.arange(len(lights))
    pairs = np.array(
        list(combinations(np.linspace(0, slots[-1], min(len(slots), 24)).round().astype(int), 2))
    )
    orders = np.tile(slots, (len(pairs) + 1, 1))
    np.put_along_axis(orders[1:], pairs, pairs[:, ::-1], axis=1)
    strength, rightwards, downwards = np.moveaxis(lights[orders], -1, 0)
    drift = np.broadcast_to(times_s - times_s.mean(), strength.shape)

    misfit = _misfit(_in_errors(relief.sideways, _SIDEWAYS_DOUBT), rightwards, [strength, drift])
    if brightness is not None:
        misfit += _misfit(_in_errors(relief.downwards, _DOWNWARDS_DOUBT), downwards, [strength, drift])
        error = np.linalg.norm([_GAIN_JITTER, 0.2 * unrest, _STRENGTH_DOUBT * np.ptp(brightness)])
        misfit += _misfit(brightness / error, strength, [drift])
    # A long scan has more pairs to fit by chance, and gives the head time to sway.
    return float(misfit[0] - misfit[1:].min()) / max(len(slots) / 8, 1)


def bulges(cells: np.ndarray, usable: np.ndarray, patterns: Sequence[Pattern], surface: Surface) -> bool:
    """Whether the face stands out rather than in, taking the patterns' left and right at their word.

    Nothing else about the patterns enters, so of an order and its mirror image at most one passes.
    """
    rightwards = [sum(1 - patch.rect[0] - patch.rect[2] for patch in pattern) for pattern in patterns]
    light = cells[:, usable]
    level = np.abs(light.mean(axis=0)) + 1e-9
    pair = np.array([rightwards @ light / level, surface.normals[usable, 0]])
    measured, expected = without(np.vstack([sheets.bands(usable), sheets.bends(usable)]), pair)
    return bool((measured * expected) @ np.minimum(level, np.median(level)) > 0)


def _in_errors(bearings: Bearings, doubt: float) -> np.ndarray:
    scaled: np.ndarray = bearings.values / np.hypot(bearings.error, doubt * np.ptp(bearings.values))
    return scaled


def _misfit(seen: np.ndarray, cause: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """(orders,) the squares left of (N,) `seen` by a positive multiple of `cause` and any of `others`."""
    basis = np.linalg.qr(np.stack([np.ones_like(cause), *others], axis=-1)).Q
    both = np.stack([np.broadcast_to(seen, cause.shape), cause], axis=-1)
    rest, cause = np.moveaxis(both - basis @ (basis.mT @ both), -1, 0)
    explained = np.maximum((rest * cause).sum(axis=1), 0) ** 2 / ((cause**2).sum(axis=1) + 1e-9)
    squares: np.ndarray = (rest**2).sum(axis=1) - explained
    return squares
