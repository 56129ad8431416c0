"""Does the surface have a face's relief?

When light moves sideways, a pixel brightens in proportion to the surface's slope there. Those slopes are
compared with the face mesh's, after removing from both whatever a sheet could give.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.photometry import sheets
from models.photometry.fitting import TINY, Depth, fit_depth, without
from models.photometry.shading import Shading
from models.photometry.surface import Slopes


class Bearings(NamedTuple):
    """Where each slot's light came from along one axis, judged by the shading alone."""

    values: np.ndarray  # (N,)
    error: float


@dataclass(frozen=True, eq=False)
class Relief:
    whole: Depth  # by what no bend could imitate
    uncreased: Depth  # nor any upright crease
    unmirrored: Depth  # nor a faint reflection of the screen
    mirror_fit: float  # how much of the slopes that reflection explains, over how much a face does
    sideways: Bearings
    downwards: Bearings
    measured: np.ndarray  # (rows, columns) slopes, NaN off the skin
    expected: np.ndarray


def measure_relief(shading: Shading, slopes: Slopes) -> Relief:
    usable, weights, evenness = shading.usable, shading.weights, shading.evenness
    share = evenness * shading.typical_share
    slots = shading.cells[:, usable] / shading.level * weights
    across, down = slopes.across * share * weights, slopes.down * share * weights
    pair = np.array([shading.design.across @ slots, across])

    traces = np.vstack([shading.shift_traces, shading.blur_traces])
    flicker = sheets.bands(usable) * (1 - np.minimum(share, 0.5))
    bent = np.vstack([flicker, sheets.bends(usable) * evenness, traces]) * weights
    cleaned = without(bent, np.vstack([pair, slots]))
    whole, energy = fit_depth(cleaned[:2], usable), float(cleaned[1] @ cleaned[1]) + TINY
    maps = np.full((2, *usable.shape), np.nan, np.float32)
    maps[:, usable] = cleaned[:2] / share

    creased = np.vstack([bent, sheets.creases(usable) * evenness * weights])
    glare = sheets.reflections(usable, maps[0]) * weights * shading.darkness
    unmirrored = without(np.vstack([bent, glare]), pair)
    by_chance = len(glare) * np.mean(np.diff(unmirrored[0]) ** 2) / 2
    by_glare = cleaned[0] @ cleaned[0] - unmirrored[0] @ unmirrored[0] - by_chance

    # Most of a face's up-and-down relief runs along rows. It only checks the order, so the rows may stay.
    even = np.vstack([np.ones_like(share), evenness, traces]) * weights
    slot_noise = whole.error * energy**0.5 / float(np.linalg.norm(shading.design.across))
    return Relief(
        whole=whole,
        uncreased=fit_depth(without(creased, pair), usable),
        unmirrored=fit_depth(unmirrored, usable),
        mirror_fit=float(by_glare) / (whole.value**2 * energy + TINY),
        sideways=_bearings(cleaned[1:], slot_noise),
        downwards=_bearings(without(even, np.vstack([down, slots])), slot_noise),
        measured=maps[0],
        expected=maps[1],
    )


def _bearings(series: np.ndarray, slot_noise: float) -> Bearings:
    """From (1 + N, cells): the expected slopes, then each slot's light."""
    energy = float(series[0] @ series[0]) + TINY
    return Bearings(series[1:] @ series[0] / energy, slot_noise / energy**0.5)
