"""Whether the measured shape is a face's. Each judgement is a key of REASONS."""

from models.photometry.fitting import Depth
from models.photometry.relief import Relief
from models.photometry.zones import Zones

# Depths are multiples of the mesh's relief. Faces have 0.3 to 1.6, and sheets under 0.1.
MIN_DEPTH, _MIN_UNCREASED_DEPTH = 0.25, 0.15
_MIN_SIGMAS, _SUPPORTING_SIGMAS = 4.5, 3.0  # for the clearer of those two depths, and for the other
_MARGIN_SIGMAS = 1.5  # by which the depth must clear its least value
_SURE_SIGMAS = 2.5  # before anything is called flat
_SHALLOWEST_FACE, _SHALLOWEST_ZONE = 0.35, 0.4
_MAX_DEPTH = 2.5
_MAX_MIRRORING = 1.4

_MIN_OUTER_SIGMAS, _MIN_UPPER_SIGMAS, _MIN_ROUNDNESS_SIGMAS = 3.3, 3.3, 2.85
_CLEAR_OUTER_SIGMAS, _CLEAR_ROUNDNESS_SIGMAS = 4.4, 3.5


def judge_zones(zones: Zones) -> str:
    needs = (
        (zones.outer, _MIN_OUTER_SIGMAS),
        (zones.upper, _MIN_UPPER_SIGMAS),
        (zones.roundness, _MIN_ROUNDNESS_SIGMAS),
    )
    doubtful = [depth for depth, sigmas in needs if depth.sigmas < sigmas]
    if any(_falls_short(depth, _SHALLOWEST_ZONE) for depth in doubtful):
        return "partly_flat"
    return "weak_signal" if doubtful or zones.outer.value < least_outer_depth(zones) else "live"


def least_outer_depth(zones: Zones) -> float:
    return max(_SHALLOWEST_ZONE, _MIN_OUTER_SIGMAS * zones.outer.error)


def zones_are_clear(zones: Zones) -> bool:
    return (
        judge_zones(zones) == "live"
        and zones.outer.sigmas >= _CLEAR_OUTER_SIGMAS
        and zones.roundness.sigmas >= _CLEAR_ROUNDNESS_SIGMAS
    )


def judge_relief(relief: Relief, glossy: float) -> str:
    """`glossy` is the part of the skin that mirrors the screen."""
    whole = relief.whole
    if not _reaches(whole, MIN_DEPTH):
        return "flat" if _falls_short(whole, _SHALLOWEST_FACE) else "weak_signal"
    if doubt := _crease_doubt(whole, relief.uncreased):
        return doubt
    # A faint reflection fits the slopes well, takes the relief with it when removed, and may glint.
    mirroring = relief.mirror_fit * max(1 - relief.unmirrored.value / whole.value, 0) * (1 + 10 * glossy)
    too_deep = whole.value - _MARGIN_SIGMAS * whole.error > _MAX_DEPTH
    return "weak_signal" if mirroring > _MAX_MIRRORING or too_deep else "live"


def _crease_doubt(whole: Depth, uncreased: Depth) -> str | None:
    if not _reaches(uncreased, _MIN_UNCREASED_DEPTH):
        return "flat" if _falls_short(uncreased, _MIN_UNCREASED_DEPTH) else "weak_signal"
    is_clear = max(whole.sigmas, uncreased.sigmas) >= _MIN_SIGMAS
    return None if is_clear and whole.value - _MARGIN_SIGMAS * whole.error >= MIN_DEPTH else "weak_signal"


def _reaches(depth: Depth, least: float) -> bool:
    return depth.value >= least and depth.sigmas >= _SUPPORTING_SIGMAS


def _falls_short(depth: Depth, of: float) -> bool:
    return depth.value + _SURE_SIGMAS * depth.error < of
