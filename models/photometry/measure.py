"""Turns registered frames into the few numbers that the verdict rests on."""

from dataclasses import dataclass, replace

import numpy as np

from models.photometry.answers import separate_answers
from models.photometry.colour_code import Bits, bits_shown, read_code, screen_share
from models.photometry.crop import blur, grey
from models.photometry.order import better_order, bulges
from models.photometry.relief import Relief, measure_relief
from models.photometry.shading import Shading
from models.photometry.showing import Showing
from models.photometry.steady import Steadied
from models.photometry.surface import Surface
from models.photometry.zones import Zones, measure_zones

_SHARE_BLUR_CELLS = 2.0
_FULL_SWING = 0.75  # of the log of red or blue over green, between the tints


@dataclass(frozen=True, eq=False)
class Measures:
    share: float  # of the face's light in a lit slot, the part that follows the screen
    stray: float  # the spread of the brightness that neither the screen nor a steady drift explains
    unrest: float  # how much the room's brightness seemed to change, as a fraction
    colour_unrest: float  # and its colour
    code_matches: bool | None  # None if the patterns carry no colour code
    colour_share: float  # the same part, from how far the face's colour swings, whatever code it spells
    markings: float  # how much of the face's markings is in its answer to the code; 1 if there is no code
    glossy: float  # the part of the skin that mirrors the screen
    better_order: float  # by how much, in chi-square, another order of the patterns would fit better
    bulges: bool  # always, if there is no code
    relief: Relief
    zones: Zones


def measure(
    steadied: Steadied, showing: Showing, surface: Surface, usable: np.ndarray, gap_rad: float
) -> Measures:
    """`usable` marks the cells of unclipped skin; `gap_rad` is the angle between the eyes at the camera."""
    cells = np.array([surface.cells(picture) for picture in steadied.pictures])
    colours = np.maximum(cells[:, usable].mean(axis=1, dtype=np.float64), 1e-9)
    brightness = grey(colours) / np.average(grey(colours), weights=showing.design.strengths)
    stray = _stray(brightness, showing)
    code = {slot: bits for slot, pattern in enumerate(showing.patterns) if (bits := bits_shown(pattern))}
    coded, shown = list(code), list(code.values())
    seen, swing = read_code(colours[coded]) if code else ([], 0.0)

    share = float(showing.design.frontal @ brightness)
    by_colour = float(screen_share(colours[coded], shown)) if code and seen == shown else None
    if by_colour is None or (stray < 0.1 * by_colour and 0.6 * by_colour < share < 2 * by_colour):
        shares = _shares(cells, usable, showing, {})
    else:  # the brightness is unsteady, but the tints still tell
        share, shares = by_colour, _shares(cells, usable, showing, code)
    shading = Shading(grey(cells), shares, usable, showing.design)
    glints = shading.glints()
    glossy = float(glints.sum() / usable.sum())
    if 0 < glossy < 0.5:
        shading = replace(shading, usable=usable & ~glints)

    slopes, places_gaps = surface.slopes(shading.usable, showing.axes), surface.places_gaps(shading.usable)
    answers = separate_answers(cells, shading, showing)
    relief = measure_relief(shading, slopes)
    return Measures(
        share=share,
        stray=stray,
        unrest=steadied.unrest,
        colour_unrest=steadied.colour_unrest,
        code_matches=seen == shown if code else None,
        colour_share=swing / _FULL_SWING,
        markings=shading.markings_in(screen_share(cells[coded][:, shading.usable], shown)) if code else 1.0,
        glossy=glossy,
        better_order=better_order(None if code else brightness, relief, showing, steadied.unrest),
        bulges=not code or bulges(shading.cells, usable, showing.patterns, surface),
        relief=relief,
        zones=measure_zones(answers, shading, slopes, places_gaps, gap_rad),
    )


def _stray(brightness: np.ndarray, showing: Showing) -> float:
    times_s = showing.times_s
    plain = np.column_stack([np.ones(len(times_s)), showing.design.strengths, times_s - times_s.mean()])
    return float(np.std(brightness - plain @ np.linalg.lstsq(plain, brightness)[0]))


def _shares(cells: np.ndarray, usable: np.ndarray, showing: Showing, code: dict[int, Bits]) -> np.ndarray:
    """(rows, columns) the screen's part in the light, smoothed: by the slots' `code`, else by brightness."""
    smooth = np.array([blur(slot * usable[..., None], _SHARE_BLUR_CELLS) for slot in cells]) + 1e-12
    if code:
        return screen_share(smooth[list(code)], list(code.values()))
    light, design = grey(smooth), showing.design
    return np.asarray(np.tensordot(design.frontal, light, 1) / np.average(light, 0, design.strengths))
