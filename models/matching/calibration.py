"""From raw scores to evidence: how many standard deviations above strangers a score stands.

Evidence is on the scale of a standard normal, so one threshold serves every matcher.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np

from models.matching.pairing import ONE_HEAD, Pairing

_NORMAL = NormalDist()
# How many enrolled people it takes for their scores to count as much as the constants do.
_PEOPLE_FOR_MEAN = 5
_PEOPLE_FOR_DEVIATION = 20
_KNEE = 0.5  # of the way from the strangers' mean to 1; LFW's tail is normal as far as that
_LOOKALIKE = 3.5  # someone above this evidence is no sample of strangers
_STANDS_OUT = 0.1  # the chance that anyone in a uniform crowd would score so high
_ALIKE_PER_STANDOUT = 2  # the rest of the visitor's kind score within the crowd

# Strangers' correlations by the papers' methods, on the bench's relit faces with no basis.
_PAPERS_MEAN = 0.19
_PAPERS_ONE_IN_100 = 0.325
_PAPERS_PER_DECADE = 0.045
_PAPERS_FLOOR = 0.15  # their spread goes as their mean plus this
_CLEAN_PICTURES_GAIN = 0.065  # the worst case: little noise, and no basis or one trained on other faces

# The papers' methods fail with pose and expression, so beside an embedding only their agreement counts.
_AGREEMENT_FROM = 2.5
_AGREEMENT_WEIGHT = 0.7
MAX_AGREEMENT = 3.0


@dataclass(frozen=True)
class Strangers:
    """The cosines of different people: nearly normal, even at one pair in ten million."""

    mean: float
    deviation: float


@dataclass(frozen=True)
class Tail:
    """An embedder's strangers in unrelated photos. `stretch` widens the normal curve to cover its tail."""

    mean: float
    deviation: float
    stretch: float = 1.0

    def prior(self, pairing: Pairing) -> Strangers:
        """What to assume of a site with few people."""
        return Strangers(self.mean + pairing.shift * self.deviation, self.deviation * pairing.widening)

    def evidence(self, cosine: float, strangers: Strangers) -> float:
        room = max(1 - strangers.mean, 1e-3)
        way = (cosine - strangers.mean) / room
        if way > _KNEE:  # no cosine exceeds 1, so the tail must end there: it falls as on a sphere
            way = _KNEE + (math.atanh(min(way, 1 - 1e-6)) - math.atanh(_KNEE)) * (1 - _KNEE**2)
        return way * room / (strangers.deviation * self.stretch)

    def cosine_for(self, evidence: float, strangers: Strangers) -> float:
        room = max(1 - strangers.mean, 1e-3)
        way = evidence * strangers.deviation * self.stretch / room
        if way > _KNEE:
            way = math.tanh((way - _KNEE) / (1 - _KNEE**2) + math.atanh(_KNEE))
        return strangers.mean + way * room

    def lookalike_cosine(self, pairing: Pairing) -> float:
        return self.cosine_for(_LOOKALIKE, self.prior(pairing))

    def among(self, cohort: np.ndarray, people: int, pairing: Pairing) -> Strangers:
        """The prior, corrected by one visitor's cosines with this many other enrolled people."""
        prior = self.prior(pairing)
        cohort = cohort[cohort < self.lookalike_cosine(ONE_HEAD)]
        if not people or not len(cohort):
            return prior
        mean = _blend(prior.mean, float(cohort.sum()) / len(cohort), people, _PEOPLE_FOR_MEAN)
        offsets = cohort - mean
        seen = float(offsets @ offsets) / len(cohort)
        variance = _blend(prior.deviation**2, seen, people, _PEOPLE_FOR_DEVIATION)
        return Strangers(mean, max(math.sqrt(variance), self.deviation))


SFACE_TAIL = Tail(mean=0.10, deviation=0.0875, stretch=1.02)


def threshold(false_accept_rate: float, comparisons: int) -> float:
    """The evidence that a stranger reaches in any of so many comparisons with at most this chance."""
    return -_NORMAL.inv_cdf(false_accept_rate / max(comparisons, 1))


def alike_people(runners_up: Sequence[float], comparisons: int) -> int:
    """How many enrolled people share the visitor's camera or dress, by the evidence of the next best."""
    standing_out = threshold(_STANDS_OUT, comparisons)
    return 1 + _ALIKE_PER_STANDOUT * sum(evidence > standing_out for evidence in runners_up)


def papers_evidence(correlation: float, cohort: Sequence[float] = ()) -> float:
    """When the papers decide alone. `cohort` is the same visitor's correlations with some other people.

    A low cohort never lowers the bar: whatever their mean, a few others may share the visitor's look.
    """
    return _exponential_evidence(min(correlation - _CLEAN_PICTURES_GAIN, _against(correlation, cohort)))


def agreement(correlation: float, cohort: Sequence[float] = ()) -> float:
    """What the papers add to an embedding's evidence. Never negative, so fusion loses no match."""
    evidence = _exponential_evidence(_against(correlation, cohort))
    return min(max(_AGREEMENT_WEIGHT * (evidence - _AGREEMENT_FROM), 0), MAX_AGREEMENT)


def _against(correlation: float, cohort: Sequence[float]) -> float:
    """The correlation that it would be among the bench's strangers."""
    mean = _blend(_PAPERS_MEAN, max(median(cohort or [0]), 0), len(cohort), _PEOPLE_FOR_MEAN)
    return correlation * (_PAPERS_MEAN + _PAPERS_FLOOR) / (mean + _PAPERS_FLOOR)


def _exponential_evidence(correlation: float) -> float:
    decades = 2 + (correlation - _PAPERS_ONE_IN_100) / _PAPERS_PER_DECADE
    return -_NORMAL.inv_cdf(10 ** -max(decades, 1)) + min(decades - 1, 0)


def _blend(prior: float, seen: float, people: int, even_at: int) -> float:
    return prior + (seen - prior) * people / (people + even_at)
