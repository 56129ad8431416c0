"""From measures to a reason. An attack is named only on a clear signal; a weak one is never a grant."""

from models.photometry.budget import MIN_SHARE
from models.photometry.measure import Measures
from models.photometry.solidity import judge_relief, judge_zones, zones_are_clear

MAX_GLOSSY, _FEW_GLINTS = 0.15, 0.05
_CLEAR_MARKINGS = 0.25  # a veiled replay reaches 0.2
MAX_BETTER_ORDER = 11.0  # chi-square
_CLEARLY_BETTER_ORDER = 22.0
_MAX_STRAY = 0.2  # of the share
_CLEAR_SHARE = 0.016  # below it, a fault in the sequence is not called an attack
_DRIFT_PROOF_SHARE = 0.15
_CALM = 0.006  # the room's unrest, below which it is only noise


def judge(measures: Measures) -> str:
    """A key of REASONS."""
    fault = _brightness_fault(measures) if measures.code_matches is None else _colour_fault(measures)
    return fault or _judge_shape(measures)


def _judge_shape(measures: Measures) -> str:
    if measures.glossy > MAX_GLOSSY:
        return "glass" if measures.share > _CLEAR_SHARE else "weak_signal"
    if _is_beyond_doubt(measures):
        return "live"
    of_relief = judge_relief(measures.relief, measures.glossy)
    of_shape = judge_zones(measures.zones) if of_relief == "live" else of_relief
    if _follows_the_patterns(measures):
        return of_shape
    proof = MAX_BETTER_ORDER if measures.share > 3 * _CLEAR_SHARE else _CLEARLY_BETTER_ORDER
    if measures.better_order > proof and measures.share > _CLEAR_SHARE and not measures.code_matches:
        return _wrong_unless(_is_unsteady(measures))
    return "weak_signal" if of_shape == "live" else of_shape


def _is_beyond_doubt(measures: Measures) -> bool:
    """Matt, marked and clearly solid. The slopes, which swaying beside a lamp blurs, need not agree."""
    return (
        bool(measures.code_matches)
        and zones_are_clear(measures.zones)
        and measures.glossy < _FEW_GLINTS
        and measures.markings >= _CLEAR_MARKINGS
        and not _flashes_by_itself(measures)
        and measures.better_order <= _CLEARLY_BETTER_ORDER
        and measures.bulges
    )


def _follows_the_patterns(measures: Measures) -> bool:
    return measures.better_order <= MAX_BETTER_ORDER and measures.bulges and _has_markings(measures)


def _has_markings(measures: Measures) -> bool:
    if _flashes_by_itself(measures):
        return measures.markings >= _CLEAR_MARKINGS
    # The brighter the room, the more of a face's contrast is shadow, which the screen's light lacks.
    return measures.markings >= min(max(3 * measures.share, 0.07), 0.14)


def _flashes_by_itself(measures: Measures) -> bool:
    """As a replay under tracing paper does."""
    return measures.stray > 0.1 * measures.share


def _colour_fault(measures: Measures) -> str | None:
    """For a challenge with a colour code."""
    share, colour_share = measures.share, measures.colour_share
    if share > _CLEAR_SHARE and measures.stray < 0.15 * share and colour_share < 0.25 * share:
        return "no_colour"
    if measures.code_matches:
        return "too_bright" if share < MIN_SHARE else None
    if colour_share < _CLEAR_SHARE:
        return "too_bright"
    # Where the screen's part is small, white balance that drifts unseen can spoil all that rests on colour.
    all_else_fits = (
        share < _DRIFT_PROOF_SHARE
        and measures.stray < 0.05 * share
        and measures.glossy <= MAX_GLOSSY
        and _follows_the_patterns(measures)
        and judge_relief(measures.relief, measures.glossy) == "live"
    )
    return _wrong_unless(all_else_fits or measures.colour_unrest > max(0.1 * colour_share, _CALM / 2))


def _brightness_fault(measures: Measures) -> str | None:
    """For patterns without one."""
    if measures.share >= MIN_SHARE and measures.stray < _MAX_STRAY * measures.share:
        return None
    # A recording's flashes are as strong as real ones, but come at other times.
    if max(measures.share, 2 * measures.stray) < _CLEAR_SHARE:
        return "too_bright"
    return _wrong_unless(_is_unsteady(measures))


def _is_unsteady(measures: Measures) -> bool:
    return measures.unrest > max(0.25 * max(measures.share, measures.stray), _CALM)


def _wrong_unless(unsteady: bool) -> str:
    return "unsteady_light" if unsteady else "wrong_sequence"
