"""The papers' matchers, on the few people that the search has left."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from models.contourlet.subspace import Subspace
from models.errors import Refusal
from models.matching.comparison import Enrolled, papers_scores
from models.matching.papers import Papers
from models.matching.probe import Probe
from models.shape.pose import Query
from models.sighting import Sighting

COHORT_PEOPLE = 8
_POSE_FITTING_GAIN = 0.03  # what a stranger's correlation gains from a pose that is fitted to the scan
_PREPARED_PEOPLE = 64  # about 600 kB each

Weigh = Callable[[float, Sequence[float]], float]  # a correlation and the cohort's, to evidence


class Rescorer:
    """Loads people's papers on demand, and keeps the latest prepared."""

    def __init__(self, load_papers: Callable[[str], bytes | None], weigh: Weigh) -> None:
        self._load_papers, self._weigh = load_papers, weigh
        self._subspace = Subspace()
        self._prepared: OrderedDict[str, Enrolled] = OrderedDict()

    def forget(self, person: str) -> None:
        self._prepared.pop(person, None)

    def use_subspace(self, subspace: Subspace) -> None:
        self._subspace = subspace
        self._prepared.clear()

    def papers(self, person: str) -> Papers | None:
        packed = self._load_papers(person)
        try:
            return Papers.unpack(packed) if packed else None
        except Refusal:
            return None  # unreadable papers are no evidence, and must not stop everyone else

    def evidence(self, probe: Probe, people: Sequence[str], cohort: Sequence[str]) -> dict[str, float]:
        """For each of `people` who has papers, measured against the `cohort`."""
        known = {person: enrolled for person in people if (enrolled := self._enrolled(person))}
        found: dict[str, float] = {}
        query = None
        for person, enrolled in known.items():
            if enrolled.relief and isinstance(probe.seen, Sighting):  # the face can be turned to the front
                query = query or Query(probe.seen)
                frontal = query.fitted(enrolled.relief, enrolled.basis)
                found |= self._by_face(frontal.face, [person], cohort, _POSE_FITTING_GAIN)
        if others := [person for person in known if person not in found]:
            found |= self._by_face(probe.face, others, cohort)
        return found

    def _by_face(
        self, face: np.ndarray, people: list[str], cohort: Sequence[str], less: float = 0
    ) -> dict[str, float]:
        enrolled = {person: found for person in (*people, *cohort) if (found := self._enrolled(person))}
        correlations = papers_scores(face, list(enrolled.values()), self._subspace).tolist()
        scores = dict(zip(enrolled, correlations, strict=True))
        likeliest = max(people, key=scores.__getitem__)
        others = [scores[person] for person in cohort if person != likeliest and person in scores]
        return {person: self._weigh(scores[person] - less, others) for person in people}

    def _enrolled(self, person: str) -> Enrolled | None:
        if person in self._prepared:
            self._prepared.move_to_end(person)
            return self._prepared[person]
        if (papers := self.papers(person)) is None:
            return None
        self._prepared[person] = Enrolled.of(papers, self._subspace)
        if len(self._prepared) > _PREPARED_PEOPLE:
            self._prepared.popitem(last=False)
        return self._prepared[person]
