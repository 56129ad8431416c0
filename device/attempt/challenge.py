"""What the screen shows: a fresh challenge for each attempt, or the full scan for an enrolment."""

from functools import cache
from itertools import pairwise, permutations
from random import Random, SystemRandom

from models.capture import DARK, Patch, Pattern
from models.photometry.colour_code import CODED_PATTERNS, TINTS

# One flash of the three allowed in a second is left for the kiosk's own picture going and coming back.
CHALLENGE_FLASHES = 2

HALVES = {
    "L": (0.0, 0.0, 0.5, 1.0),
    "R": (0.5, 0.0, 1.0, 1.0),
    "T": (0.0, 0.0, 1.0, 0.5),
    "B": (0.0, 0.5, 1.0, 1.0),
}
_QUADRANTS = ("LT", "RT", "LB", "RB")
_SIDE = {"L": -1, "R": 1}
_SCAN_ROWS, _SCAN_COLUMNS = 8, 15
_STRIPE = 1 / 3  # of the screen; wider than the paper's, since a terminal's screen is small and dim


def draw_challenge(rng: Random | None = None) -> tuple[Pattern, ...]:
    """Six patterns: the left and right halves twice each, the top or the bottom, and one dark.

    The order and the tints are drawn independently and uniformly. Pass `rng` only to repeat a test:
    by default they come from the operating system's cryptographic source.
    """
    rng = rng or SystemRandom()
    tints = (TINTS[bits] for bits in zip(_mixed_bits(rng), _mixed_bits(rng), strict=True))
    return tuple(
        (Patch(HALVES[half], next(tints)),) if half in HALVES else DARK for half in rng.choice(orders())
    )


def full_scan() -> tuple[Pattern, ...]:
    """Mian's scan: a white stripe goes down in 8 steps and across in 15; the room's light comes last."""
    down = [(Patch((0.0, start, 1.0, end)),) for start, end in _sweep(_SCAN_ROWS)]
    across = [(Patch((start, 0.0, end, 1.0)),) for start, end in _sweep(_SCAN_COLUMNS)]
    return (*down, *across, DARK)


@cache
def orders() -> tuple[str, ...]:
    """Every order that a challenge may have, as letters for the halves and a dash for dark."""
    every = {"".join(order) for halves in ("LLRRT-", "LLRRB-") for order in permutations(halves)}
    return tuple(sorted(filter(_is_usable, every)))


def _is_usable(order: str) -> bool:
    flashes = max(
        sum(before not in quadrant and now in quadrant for before, now in pairwise("-" + order))
        for quadrant in _QUADRANTS
    )
    # A head that turns steadily is shaded like a light that moves steadily from one side to the other.
    sideways_trend = sum(slot * _SIDE.get(half, 0) for slot, half in enumerate(order))
    return (
        flashes <= CHALLENGE_FLASHES
        and abs(sideways_trend) <= 3
        and "-" not in (order[0], order[-1])  # edges in the middle let a camera's lag be found
        and all(before != now for before, now in pairwise(order))
    )


def _mixed_bits(rng: Random) -> list[bool]:
    number = rng.randrange(1, 2**CODED_PATTERNS - 1)
    return [bool(number >> place & 1) for place in range(CODED_PATTERNS)]


def _sweep(steps: int) -> list[tuple[float, float]]:
    starts = [step / (steps - 1) * (1 - _STRIPE) for step in range(steps)]
    return [(round(start, 4), round(start + _STRIPE, 4)) for start in starts]
