"""What one Gaussian cannot hold: how much a cue says of shape depends on the rest of the face.

Gloss steepens the slopes that are measured, and dark brows hide what pale ones show. So each of a few
conditions, read off the cues themselves, has a linear map of its own, and their answers are added.
"""

from dataclasses import dataclass

import numpy as np

from models.shape.components import Components

_CONDITIONS = 6
_COEFFICIENTS = 24  # the later ones are too small to be worth their bytes
_SOFTNESS = 2.0  # standard deviations at which a condition levels off, so that a strange face stays a face
_RIDGE = 6.0


@dataclass(frozen=True, eq=False)
class Correction:
    scales: np.ndarray  # (C,) that make the cues' coefficients comparable
    conditions: np.ndarray  # (J, C)
    maps: np.ndarray  # ((J + 1) * (C + 1), M) float32; each value is exact in float16
    axes: np.ndarray  # (M, K) from what the maps answer to the shape's coefficients

    @classmethod
    def of(cls, cues: np.ndarray, scales: np.ndarray, misses: np.ndarray) -> "Correction":
        """From (N, C) cues less their mean, and (N, K) what the Gaussian's answers to them lack."""
        from scipy.linalg import solve  # only training needs it

        even = (cues * scales).astype(np.float32)
        directions = Components.of(even, _CONDITIONS).axes
        conditions = directions / (_SOFTNESS * (even @ directions.T).std(axis=0)[:, None])
        terms = _terms(even, conditions)
        products = (terms.T @ terms).astype(np.float64) + _RIDGE * np.eye(terms.shape[1])
        axes = np.eye(misses.shape[1], dtype=np.float32)[:_COEFFICIENTS]
        maps = solve(products, terms.T @ (misses @ axes.T), assume_a="pos")
        return cls(scales, conditions, maps.astype(np.float16).astype(np.float32), axes)

    def to(self, cues: np.ndarray) -> np.ndarray:
        """(K,) to add to the Gaussian's answer to these (C,) cues."""
        even = (cues * self.scales).astype(np.float32)
        return np.asarray(_terms(even[None], self.conditions)[0] @ self.maps @ self.axes)


def _terms(cues: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    ones = np.ones((len(cues), 1), np.float32)
    states = np.hstack([ones, np.tanh(cues @ conditions.T)])
    return np.asarray(states[:, :, None] * np.hstack([ones, cues])[:, None]).reshape(len(cues), -1)
