"""From cues to shape: one Gaussian over both, conditioned on what a capture shows, as far as it shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.shape.components import Components
from models.shape.correction import Correction
from models.shape.cues import NAMES, Cues

CUE_COMPONENTS = {"across": 80, "down": 80, "shading": 160, "landmarks": 40}
# Each cue's further error on real faces, which the bench cannot teach: a share of each component's own
# variance, and a variance that all its components have.
DOUBTS = {"across": (0.04, 0.0), "down": (0.04, 0.0), "shading": (0.15, 0.0), "landmarks": (0.15, 0.008**2)}
_SAY = {"across": 1.0, "down": 1.0, "shading": 1.0, "landmarks": 0.5}  # of each cue in the correction
_SLOPE_NOISE_LEFT = 0.6  # of its variance, once dim, slanted and outlying cells are played down
_USUAL_STRAY = 1.2  # a cue's mean square, in its own variances
# What each cue's variance gains from each cue's excess over that. Shadows in the shading spoil slopes too,
# and under strange landmarks the fine shading is not where the bench had it.
_SPOILT_BY = {
    "across": {"across": 1.0, "shading": 0.05, "landmarks": 0.15},
    "down": {"down": 1.0, "shading": 0.05, "landmarks": 0.15},
    "shading": {"shading": 1.0, "landmarks": 8.0},
    "landmarks": {"landmarks": 2.0},
}
_CORRECTION_FADE = 0.5  # for each unit of the shading's excess
_STRANGEST = 4.0  # standard deviations; a cue beyond this is a hand, hair or glasses rather than shape
_KNOWN_LOG_ODDS = -5.0  # that a visitor is a known person; low, so that no newcomer gets another's face


@dataclass(frozen=True, eq=False)
class Estimator:
    normals: np.ndarray  # those that the cues are measured from
    components: Mapping[str, Components]  # by NAMES
    mean: np.ndarray  # (C + K,) the cues' coefficients, and then the shape's
    covariance: np.ndarray  # (C + K, C + K)
    known: np.ndarray | None = None  # (people, K) the scanned shapes of a site's own people
    correction: Correction | None = None

    def coefficients(self, cues: Cues) -> np.ndarray:
        """(K,) the likeliest shape. Noisy slopes count for less, and unmeasured ones for nothing."""
        count = len(self._steady)
        departure, noisy, strangeness = self._weighed(cues)
        clean, likeliest = self._conditioned(departure, noisy)
        if self.correction:  # it knows the bench's faces only
            likeliest += self.correction.to(clean) / (1 + _CORRECTION_FADE * strangeness)
        if self.known is None:
            return likeliest
        prior, link = self.covariance[count:, count:], self.covariance[:count, count:]
        gains = np.linalg.solve(noisy, link).T
        # The visitor is either one of the known people or someone new, each as far as the cues bear it out.
        support = _log_density(self.known - likeliest, prior - gains @ link)
        log_odds = support - _log_density(self.known - self.mean[count:], prior)
        log_odds = np.append(log_odds + _KNOWN_LOG_ODDS - np.log(len(self.known)), 0)
        weights = np.exp(log_odds - log_odds.max())
        return np.asarray(np.average(np.vstack([self.known, likeliest]), 0, weights))

    def fitted_correction(self, cues: Sequence[Cues], shapes: np.ndarray) -> Correction:
        """For what the Gaussian misses of these (N, K) shapes."""
        answers = [self._conditioned(departure, noisy) for departure, noisy, _ in map(self._weighed, cues)]
        clean, likeliest = map(np.array, zip(*answers, strict=True))
        scales = np.empty(len(self._steady), np.float32)
        for name, place in self._places.items():
            scales[place] = _SAY[name] / np.sqrt(self._steady.diagonal()[place].sum())
        return Correction.of(clean, scales, shapes - likeliest)

    def without_noise(self, cues: Sequence[Cues], shapes: np.ndarray) -> np.ndarray:
        """(N, C) cues to learn from: what is noisy or unmeasured gives way to what the (N, K) scans imply."""
        count = len(self._steady)
        prior, link = self.covariance[count:, count:], self.covariance[:count, count:]
        gains = np.linalg.solve(prior, link.T)
        expected, scatter = (
            self.mean[:count] + (shapes - self.mean[count:]) @ gains,
            self._steady - link @ gains,
        )
        rows = np.stack([reduced(self.components, each) for each in cues])
        for row, usual, noise in zip(rows, expected, map(self._noise, cues), strict=True):
            row -= noise @ np.linalg.solve(scatter + noise, row - usual)
        return rows

    def _weighed(self, cues: Cues) -> tuple[np.ndarray, np.ndarray, float]:
        """(C,) the cues less their mean, (C, C) their covariance here, and the shading's excess."""
        count = len(self._steady)
        limit = _STRANGEST * np.sqrt(self._steady.diagonal())
        departure = np.clip(reduced(self.components, cues) - self.mean[:count], -limit, limit)
        noisy = self._steady + self._noise(cues)
        # A cue that strays further than any shape explains, as under a beard or make-up, is that much noise.
        strays = departure**2 / noisy.diagonal()
        excesses = {name: max(strays[place].mean() - _USUAL_STRAY, 0) for name, place in self._places.items()}
        for name, place in self._places.items():
            own = np.arange(count)[place]
            noisy[own, own] *= 1 + sum(share * excesses[cause] for cause, share in _SPOILT_BY[name].items())
        return departure, noisy, float(excesses["shading"])

    def _noise(self, cues: Cues) -> np.ndarray:
        """(C, C) the covariance of this capture's own errors."""
        noise = np.zeros_like(self._steady)
        for row, column in np.ndindex(2, 2):
            block = self._places[NAMES[row]], self._places[NAMES[column]]
            noise[block] = _SLOPE_NOISE_LEFT * cues.slope_noise[row, column] * self._overlaps[row][column]
        shading = np.arange(len(noise))[self._places["shading"]]
        noise[shading, shading] = cues.shading_noise
        return noise

    def _conditioned(self, departure: np.ndarray, noisy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(C,) the cues' likeliest departure without their noise, and (K,) the likeliest shape."""
        count = len(departure)
        clean, shape = np.split(np.linalg.solve(noisy, departure) @ self.covariance[:count], [count])
        return clean, self.mean[count:] + shape

    @cached_property
    def _places(self) -> dict[str, slice]:
        ends = np.cumsum([0, *(len(self.components[name].axes) for name in NAMES)]).tolist()
        return dict(zip(NAMES, map(slice, ends, ends[1:]), strict=False))

    @cached_property
    def _steady(self) -> np.ndarray:
        """The cues' covariance, with the errors that every capture has."""
        count = self._places[NAMES[-1]].stop
        covariance = self.covariance[:count, :count].astype(np.float64)
        for name, (share, variance) in DOUBTS.items():
            own = np.arange(count)[self._places[name]]
            covariance[own, own] += share * covariance[own, own] + variance + 1e-9
        return covariance

    @cached_property
    def _overlaps(self) -> list[list[np.ndarray]]:
        slopes = [self.components[name].axes.astype(np.float64) for name in NAMES[:2]]
        return [[first @ second.T for second in slopes] for first in slopes]


def _log_density(rows: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Of a Gaussian about zero, but for a constant."""
    distances = (rows * np.linalg.solve(covariance, rows.T).T).sum(axis=1)
    return np.asarray(-(distances + np.linalg.slogdet(covariance)[1]) / 2)


def reduced(components: Mapping[str, Components], cues: Cues) -> np.ndarray:
    """(C,) every cue's coefficients. What the pictures do not show is taken to be as usual."""
    parts = ((components[name], cues.values[name]) for name in NAMES)
    return np.concatenate([part.project(np.where(np.isnan(row), part.mean, row)) for part, row in parts])
