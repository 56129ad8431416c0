"""Who is this? One answer from all the matchers, under a bound on false accepts."""

from collections.abc import Sequence

import numpy as np

from models.contourlet.subspace import Subspace
from models.matching.calibration import threshold
from models.matching.crops import unpack_crops, unpack_outlines
from models.matching.embedder import Embedder, tail_of
from models.matching.normalise import SIZE
from models.matching.papers import Papers
from models.matching.probe import Probe, make_probe, pairings_of
from models.matching.ranking import Candidate, Pictures, Ranker
from models.matching.template import Template
from models.sighting import Sighting
from models.verdicts import Match

_CLEAR_LEAD = 1.5  # in evidence
_LEAD_OVER_CARD = 3.0  # plainly someone else, with the claimed person's card; a twin's lead is smaller
_NEAR_MISS_RATE = 0.01  # the share of strangers' attempts that count as near misses
_SAME_FACE_RATE = 1e-4  # the chance that a new face is refused as someone else's


class Recogniser:
    """Not thread-safe: call it from one thread, or under a lock.

    A match's `score` and `threshold` are evidence, in standard deviations above strangers.
    """

    def __init__(self, embedder: Embedder | None, false_accept_rate: float, pictures: Pictures) -> None:
        self._embedder = embedder
        self._false_accept_rate = false_accept_rate
        self._ranker = Ranker(tail_of(embedder) if embedder else None, pictures)

    def put(self, person: str, embeddings: np.ndarray, has_papers: bool) -> None:
        self._ranker.put(person, embeddings, has_papers)

    def extend(self, people: Sequence[str], embeddings: np.ndarray, has_papers: bool) -> None:
        """Many people who are not here yet, with (N, K, D) embeddings."""
        self._ranker.extend(people, embeddings, has_papers)

    def remove(self, person: str) -> None:
        self._ranker.remove(person)

    def use_basis(self, onnx: bytes | None) -> None:
        self._ranker.use_subspace(Subspace(onnx))

    def identify(self, sighting: Sighting, claimed: str | None = None) -> Match:
        """With `claimed`, as after a card, only that person can match."""
        if self._embedder is None and sighting.screen_light is None:
            return Match(None, "needs_screen_light")
        return self.decide(make_probe(sighting, self._embedder), claimed)

    def decide(self, probe: Probe, claimed: str | None = None) -> Match:
        comparisons = self._ranker.comparisons(claimed)
        if not comparisons:
            return Match(None, "unknown")
        needed = threshold(self._false_accept_rate, comparisons)
        near = min(threshold(_NEAR_MISS_RATE, comparisons), needed - 0.5)
        ranked = self._ranker.rank(probe, needed - threshold(self._false_accept_rate, 1), claimed, near)
        return _verdict(ranked, claimed, needed, near)

    def shortlist(self, probe: Probe) -> list[Candidate]:
        """The likeliest people, best first, whether or not any of them is likely enough."""
        needed = threshold(self._false_accept_rate, self._ranker.comparisons())
        return self._ranker.rank(probe, needed - threshold(self._false_accept_rate, 1))

    def same_face(self, template: Template) -> list[str]:
        """The enrolled people who look like this enrolment, the likeliest first."""
        needed = threshold(_SAME_FACE_RATE, self._ranker.comparisons() * len(template.embeddings))
        face = Papers.unpack(template.papers).views[0] if template.papers else np.zeros((SIZE, SIZE), "f4")
        crops, outlines = unpack_crops(template.crops), unpack_outlines(template.crops)
        assert outlines is not None
        probes = [
            Probe(vector, outlines, pairings_of(crop, template.papers is not None), face)
            for vector, crop in zip(template.embeddings, crops, strict=False)
        ]
        allowance = needed - threshold(_SAME_FACE_RATE, 1)
        found = [one for probe in probes for one in self._ranker.rank(probe, allowance, least=needed)]
        found.sort(key=lambda one: -one.evidence)
        return list(dict.fromkeys(one.person for one in found if one.evidence >= needed))


def _verdict(ranked: Sequence[Candidate], claimed: str | None, needed: float, near: float) -> Match:
    chosen = next((one for one in ranked if claimed in (None, one.person)), None)
    if chosen is None:
        return Match(None, "unknown", threshold=needed)
    score = chosen.evidence
    if score < needed:
        return Match(None, "unknown", score, needed, near_miss=chosen.person if score >= near else None)
    if ranked[0].evidence - score >= _LEAD_OVER_CARD:
        return Match(None, "unknown", score, needed, near_miss=chosen.person)
    rival_from = min(max(near, score - _CLEAR_LEAD), needed)  # whoever would match alone is a rival
    close = tuple(one.person for one in ranked if one.evidence >= rival_from)
    if claimed is None and len(close) > 1:
        return Match(None, "too_close_to_call", score, needed, close)
    return Match(chosen.person, "match", score, needed)
