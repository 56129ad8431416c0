"""Measures the cosines that an embedder gives strangers."""

from statistics import NormalDist

import numpy as np

from models.errors import Refusal
from models.matching.calibration import Strangers, Tail

MIN_PEOPLE = 30
MAX_PHOTOS = 5000

_FEWEST_BEYOND = 20  # pairs beyond the furthest point that is fitted; a few may be one person twice
_TRUSTED_PAIRS = 1e6
_CAUTION_PER_DECADE = 0.04


def fit_tail(vectors: np.ndarray, owners: np.ndarray) -> tuple[Tail, np.ndarray]:
    """From (N, D) unit vectors and each one's person. Also gives the cosines of the true pairs."""
    people = len(np.unique(owners))
    if people < MIN_PEOPLE:
        raise Refusal(
            "too_few_people",
            f"Only {people} people had usable photos. Thresholds need {MIN_PEOPLE}, and 1,000 are better.",
        )
    cosines, same = vectors @ vectors.T, owners[:, None] == owners
    strangers, mates = np.sort(cosines[np.triu(~same)]), cosines[np.triu(same, 1)]
    mean, deviation = float(strangers.mean()), float(strangers.std())
    if not deviation > 1e-4:
        raise Refusal(
            "useless_embedder", "Every face got the same vector. Check the manifest's mean and scale."
        )
    beyond = np.geomspace(_FEWEST_BEYOND, len(strangers) / 20, 12).astype(int)
    plain, usual = Tail(mean, deviation), Strangers(mean, deviation)
    excess = (
        plain.evidence(float(strangers[-count]), usual) / -NormalDist().inv_cdf(count / len(strangers))
        for count in beyond
    )
    stretch = max(1, *excess)
    # Few people leave most of the tail unseen, and more photos of the same people show little more of it.
    unseen_decades = max(float(np.log10(_TRUSTED_PAIRS / (people * (people - 1) / 2))), 0)
    return Tail(mean, deviation, stretch * (1 + _CAUTION_PER_DECADE * unseen_decades)), mates
