"""Is there relief wherever identity is taken from? A print with holes borrows its wearer's nose and eyes.

Paper bends one way at a time: it stays straight along one direction. A face is round from side to side,
and up and down it has a brow, eye sockets and cheekbones as well. Both are sought outside the largest
holes that would leave a print recognisable.

Those slopes are too gentle for the screen's small change of direction to show them in a lit room. There
the room helps: its light comes from elsewhere, so the screen's share of the light follows the slope of
skin, whereas paper has one share for all that is printed on it.
"""

from dataclasses import dataclass

import numpy as np

from models.photometry import sheets
from models.photometry.answers import Answers
from models.photometry.cues import depths, share_cue, slope_cue
from models.photometry.fitting import Depth, parts_of, pooled
from models.photometry.shading import Shading
from models.photometry.surface import Slopes

# Places are x + iy from between the eyes, in eye gaps. An oval is its centre, half width and half height.
_NOSE_AND_MOUTH, _EYE = (0.52j, 0.56, 0.72), (0.5, 0.34, 0.19)
_UPPER_ENDS_GAPS = 0.3
# Even flat paper answers as a slope of this many times the angle off the camera's axis: the light is near.
_NEAR_LIGHT_SLOPE = 4.0
# A small head is nearer than it seems, so its paper answers this much more. That adds up to roundness
# only with the lamps' cue, and so it is allowed for as far as the room lights the face.
_SMALL_HEAD_EXCESS = 0.28


@dataclass(frozen=True)
class Zones:
    """Relief that paper cannot have, as multiples of a typical face's."""

    outer: Depth  # of the brows, cheeks and chin, beyond what paper bent round a head gives
    upper: Depth  # the same for the brows and the bridge of the nose alone
    roundness: Depth  # of the outer zone, beyond what paper folded across the face gives


def measure_zones(
    answers: Answers, shading: Shading, slopes: Slopes, places_gaps: np.ndarray, gap_rad: float
) -> Zones:
    """`places_gaps` are the usable cells'; `gap_rad` is the angle between the eyes at the camera."""
    weights, share = answers.weights, answers.share
    near_light = _NEAR_LIGHT_SLOPE * gap_rad * places_gaps
    log_share, across = answers.log_share * weights, (answers.across - near_light.real) * weights
    room_weights = max(1 - share, 0.02) * weights
    by_lamps = _lamps_shading(log_share, slopes, places_gaps, shading, weights)

    # Each gives how much of its shading a typical face has, then how far paper may stray. Rooms are lit
    # from higher up than the screen, and where skin looks darker it is often only in their shadow.
    lamps = share_cue(log_share, 1.0 * by_lamps, 0.017, share)
    from_above = share_cue(log_share, 0.5 * slopes.down * room_weights, 0.025, share)
    shadows = share_cue(log_share, -0.5 * np.log(shading.level) * room_weights, 0.01, share)
    sideways = slope_cue(across, 1.2 * slopes.across * weights, 0.022, share)
    shape_cues = [sideways, lamps]
    if answers.down is not None:
        down = (answers.down - near_light.imag) * weights
        shape_cues.append(slope_cue(down, 0.3 * slopes.down * weights, 0.014, share))

    bent = np.vstack([sheets.bent_round(places_gaps), shading.shift_traces]) * weights
    folded = np.vstack([sheets.folded_across(places_gaps), shading.shift_traces]) * weights
    # A highlight adds the same light to every ink, so on dark brows it imitates the room's shadows.
    glossy = np.vstack([bent, sheets.highlights(places_gaps) * shading.darkness * weights])
    off_eyes = ~_within(np.abs(places_gaps.real) + 1j * places_gaps.imag, *_EYE)
    outer = off_eyes & ~_within(places_gaps, *_NOSE_AND_MOUTH)
    upper = off_eyes & (places_gaps.imag < _UPPER_ENDS_GAPS)

    sideways_depth, *other_depths = depths(shape_cues, bent, outer, weights)
    least_across = across - _SMALL_HEAD_EXCESS * near_light.real * room_weights
    # Gloss on paper that is straight from side to side answers much as a gentle curve does.
    curve_cues = [
        share_cue(log_share, 1.6 * by_lamps, 0.02, share),
        slope_cue(least_across, 0.85 * slopes.across * weights, 0.1, share),
    ]
    return Zones(
        outer=pooled([sideways_depth, *other_depths, *depths([from_above, shadows], glossy, outer, weights)]),
        upper=pooled(depths([*shape_cues, from_above, shadows], glossy, upper, weights)),
        roundness=pooled([sideways_depth, *depths(curve_cues, folded, outer, weights)]),
    )


def _lamps_shading(
    log_share: np.ndarray, slopes: Slopes, places_gaps: np.ndarray, shading: Shading, weights: np.ndarray
) -> np.ndarray:
    """The weighted log of the share on the mesh, under the lamps that fit the whole face best.

    Whoever wears a print lends it a real nose, which shows where the lamps are.
    """
    x, y = places_gaps.real, places_gaps.imag
    basis = np.vstack([*slopes, np.ones_like(x), x, x * x, y, x * y, shading.shift_traces]) * weights
    return np.asarray(parts_of(basis, log_share)[:3] @ basis[:3])


def _within(places: np.ndarray, centre: complex, half_width: float, half_height: float) -> np.ndarray:
    offsets = places - centre
    return np.asarray(np.hypot(offsets.real / half_width, offsets.imag / half_height) < 1)
