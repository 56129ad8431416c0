"""The weights of the slots that split a pixel's light into the room's and its answers to the screen."""

from dataclasses import dataclass

import numpy as np

_MIN_SIDEWAYS = 0.025  # radians over all slots, beyond what other terms could explain; a challenge has 0.2
_MIN_STRENGTH_RANGE = 0.2


@dataclass(frozen=True, eq=False)
class Design:
    """A pixel is `room + strength * frontal + rightwards * across + downwards * down + time * drift`.

    Each field is (N,): the slots' strengths, and the weights of the slots whose sum gives each term.
    """

    strengths: np.ndarray
    frontal: np.ndarray
    across: np.ndarray
    down: np.ndarray  # all zero if the light does not move up and down


def design_for(lights: np.ndarray, times_s: np.ndarray) -> Design | None:
    """`lights` is (N, 3): strength, rightwards and downwards, with 1 for a typical lit slot's strength.

    None if the light does not come from both sides and in more than one strength.
    """
    terms = np.column_stack([np.ones(len(lights)), lights[:, :2]])
    if _own_part(terms, 2) < _MIN_SIDEWAYS or _own_part(terms, 1) < _MIN_STRENGTH_RANGE:
        return None
    down_term = None
    for is_down, extra in ((True, lights[:, 2]), (False, times_s - times_s.mean())):
        wider = np.column_stack([terms, extra])
        is_new = _own_part(wider, -1) > 0.05 * np.linalg.norm(extra) + 1e-3
        if (
            is_new
            and len(wider) > wider.shape[1]
            and all(_own_part(wider, term) > 0.6 * _own_part(terms, term) for term in (1, 2))
        ):
            terms, down_term = wider, 3 if is_down else down_term
    weights = np.linalg.pinv(terms)
    return Design(lights[:, 0], weights[1], weights[2], weights[down_term] if down_term else 0 * weights[0])


def _own_part(terms: np.ndarray, column: int) -> float:
    """The length of what the other columns cannot explain of this one."""
    others = np.delete(terms, column, axis=1)
    return float(np.linalg.norm(terms[:, column] - others @ np.linalg.lstsq(others, terms[:, column])[0]))
