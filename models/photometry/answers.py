"""Each cell's answer to the screen, from every slot and colour, with as little noise as they allow.

Whatever changes out of step with the screen is a picture of a disturbance: flicker that was left over, a
turning head, a frame that is slightly out of place. The same disturbances have leaked into the answers,
so those pictures are fitted to the answers and taken away.
"""

from dataclasses import dataclass

import numpy as np

from models.photometry import sheets
from models.photometry.fitting import TINY, without
from models.photometry.shading import Shading
from models.photometry.showing import Showing

_SMOOTHING_CELLS = 1.5
_GAIN_STIFFNESS = 0.05  # how far a slot's brightness is believed, against its colour
# A disturbance is taken away only if it stands above the noise, and above what the linear model misses.
_NOISE_GUARD, _MODEL_GUARD = 3.0, 0.006


@dataclass(frozen=True, eq=False)
class Answers:
    """The arrays are over the usable cells."""

    log_share: np.ndarray  # the log of the screen's part in the light, over the face's mean
    across: np.ndarray  # the change for each radian by which the light moves right: a matt surface's slope
    down: np.ndarray | None  # None if the light does not move up and down
    weights: np.ndarray  # inverse to the noise in each
    share: float  # the screen's part in the face's light, over all slots


def separate_answers(colour_cells: np.ndarray, shading: Shading, showing: Showing) -> Answers:
    """From (N, rows, columns, 3) linear light."""
    light = colour_cells[:, shading.usable].transpose(0, 2, 1).astype(np.float64, order="C")
    level = light.mean(axis=0)
    skin_rgb = level.mean(axis=1) + TINY
    changes = (light - level) / np.maximum(level, 0.02 * skin_rgb[:, None])

    terms = showing.colour_lights.transpose(2, 0, 1)[: 3 if showing.design.down.any() else 2]
    mean_strength = terms[0].mean(axis=0)
    terms = terms - terms.mean(axis=1, keepdims=True)
    colour_shares = _colour_shares(changes.mean(axis=2), terms[0])
    colour_weights = np.sqrt(skin_rgb / skin_rgb.sum())  # shot noise
    shares, *slopes = _fit_undisturbed(
        (terms * colour_shares * colour_weights).reshape(len(terms), -1),
        (changes * colour_weights[:, None]).reshape(-1, changes.shape[2]),
        shading,
    )
    nearby = shading.smoothed(shares, _SMOOTHING_CELLS).clip(0.4, 4)
    return Answers(
        log_share=np.log(np.maximum(shares, 0.3 * nearby)),
        across=slopes[0] / nearby,
        down=slopes[1] / nearby if len(slopes) > 1 else None,
        weights=shading.weights * np.minimum(nearby, 2),
        share=max(float((colour_shares * mean_strength) @ colour_weights**2), 1e-4),
    )


def _colour_shares(changes: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """(3,) how far each colour of the whole face follows the screen, from two (N, 3). Gain may jump."""
    slots = len(changes)
    terms = np.hstack([(strengths[..., None] * np.eye(3)).reshape(-1, 3), np.eye(slots).repeat(3, axis=0)])
    stiffness = np.diag([1e-9] * 3 + [_GAIN_STIFFNESS] * slots)
    return np.maximum(np.linalg.solve(terms.T @ terms + stiffness, terms.T @ changes.ravel())[:3], 1e-3)


def _fit_undisturbed(terms: np.ndarray, changes: np.ndarray, shading: Shading) -> np.ndarray:
    """(T, cells): how much of each of (T, samples) `terms` is in (samples, cells) `changes`."""
    answers = np.linalg.pinv(terms.T) @ changes
    rests = changes - terms.T @ answers
    # Any face or sheet shades from side to side, so that part is left as it is.
    sideways = sheets.sideways_waves(shading.usable) * shading.weights
    answer_detail, rest_detail = (without(sideways, maps * shading.weights) for maps in (answers, rests))
    covariance = rest_detail @ rest_detail.T
    noise = np.median(np.linalg.eigvalsh(covariance)[len(terms) + 3 :])  # the fit has emptied the least
    signal = (terms**2).sum(axis=1) @ (answer_detail**2).sum(axis=1)
    guard = _NOISE_GUARD * noise + _MODEL_GUARD * signal + 1e-9
    leaks = np.linalg.solve(covariance + guard * np.eye(len(covariance)), rest_detail @ answer_detail.T)
    undisturbed: np.ndarray = answers - leaks.T @ rest_detail / shading.weights
    return undisturbed
