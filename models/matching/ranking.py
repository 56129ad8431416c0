"""Weighs the evidence that a face is each of the likeliest enrolled people."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.contourlet.subspace import Subspace
from models.errors import Refusal
from models.matching.calibration import MAX_AGREEMENT, Pairing, Tail, agreement, alike_people, papers_evidence
from models.matching.comparison import Enrolled, papers_scores
from models.matching.gallery import Gallery
from models.matching.papers import Papers, is_scan_only
from models.matching.template import MAX_VIEWS
from models.matching.texture import SIGNATURE_SIZE, signature
from models.shape.pose import Query
from models.shape.views import TURNS_DEG
from models.sighting import Sighting

SHORTLIST = 6
_COHORT_ROWS = 2048
_PAPERS_COHORT = 8
_SCAN_PAIRINGS = (Pairing.ONE_SCREEN, Pairing.ONE_CAMERA)
_POSE_FITTING_GAIN = 0.03  # what a stranger's correlation gains from a pose that is fitted to the scan
_PREPARED_PEOPLE = 64  # about 600 kB each


@dataclass(frozen=True, eq=False)
class Probe:
    """What the matchers need of a sighting."""

    vector: np.ndarray  # its embedding; without an embedder, its signature
    face: np.ndarray  # normalised
    screen_lit: bool
    grey: bool
    sighting: Sighting | None = None  # None for a template


@dataclass(frozen=True)
class Candidate:
    person: str
    evidence: float


class Ranker:
    """Holds the enrolled people. `tail` is None when there is no embedder."""

    def __init__(self, tail: Tail | None, load_papers: Callable[[str], bytes | None]) -> None:
        self._tail = tail
        self._load_papers = load_papers
        # Apart, because people enrolled by the terminal's own camera have their own, closer, strangers.
        self._from_photos, self._from_screen = Gallery(), Gallery()
        self._from_scans = Gallery()
        self._galleries = (self._from_photos, self._from_screen, self._from_scans)
        self._subspace = Subspace()
        self._prepared: OrderedDict[str, Enrolled] = OrderedDict()

    def put(self, person: str, embeddings: np.ndarray, has_papers: bool) -> None:
        self.remove(person)
        if self._tail is None and embeddings.shape[1] != SIGNATURE_SIZE:  # made when there was an embedder
            papers = self._papers(person) if has_papers else None
            embeddings = signature(papers.views)[None] if papers else embeddings[:0]
        gallery = self._from_screen if has_papers else self._from_photos
        # Only a scan is sure to give so many views, so most people's papers can stay on the disk.
        may_be_scan = has_papers and self._tail is not None and len(embeddings) >= len(TURNS_DEG)
        if may_be_scan and is_scan_only(self._load_papers(person)):
            gallery = self._from_scans
        gallery.put(person, embeddings)

    def extend(self, people: Sequence[str], embeddings: np.ndarray, has_papers: bool) -> None:
        if self._tail is None or (has_papers and embeddings.shape[1] >= len(TURNS_DEG)):
            for person, own in zip(people, embeddings, strict=True):
                self.put(person, own, has_papers)
        else:
            (self._from_screen if has_papers else self._from_photos).extend(people, embeddings)

    def remove(self, person: str) -> None:
        for gallery in self._galleries:
            gallery.remove(person)
        self._prepared.pop(person, None)

    def use_subspace(self, subspace: Subspace) -> None:
        self._subspace = subspace
        self._prepared.clear()

    def comparisons(self, claimed: str | None = None) -> int:
        """A stranger has a chance against every stored vector."""
        galleries = self._galleries
        if claimed is None:
            return sum(len(gallery.vectors) for gallery in galleries)
        return sum(len(gallery.rows_of(claimed)) for gallery in galleries if claimed in gallery)

    def rank(
        self, probe: Probe, allowance: float, claimed: str | None = None, least: float = -math.inf
    ) -> list[Candidate]:
        """The shortlist, best first.

        Args:
            allowance: How much higher the threshold is than it would be for a single comparison.
            claimed: Someone who is on the shortlist in any case.
            least: The papers' matchers skip people who cannot reach this evidence.
        """
        if self._tail is None:
            gallery = self._from_screen
            people = list(_nearest(gallery, gallery.vectors @ probe.vector, claimed)) if gallery else []
            found = self._by_papers(probe, people)
        else:
            found = self._by_embedding(probe, self._tail, allowance, claimed)
            hopeful = [person for person, evidence in found.items() if evidence + MAX_AGREEMENT >= least]
            for person, evidence in self._by_papers(probe, hopeful).items():
                found[person] += agreement(evidence)
        return [Candidate(*item) for item in sorted(found.items(), key=lambda item: -item[1])]

    def _by_embedding(
        self, probe: Probe, tail: Tail, allowance: float, claimed: str | None
    ) -> dict[str, float]:
        """The nearest people of each gallery, each measured against that gallery's other people."""
        found: dict[str, float] = {}
        comparisons = max(self.comparisons(claimed), 1)
        for gallery in filter(None, self._galleries):
            cosines = gallery.vectors @ probe.vector
            nearest = _nearest(gallery, cosines, claimed)
            assumed = regardless = _pairing(probe, gallery is self._from_screen)
            if gallery is self._from_scans:  # one renderer made them all, and often without colour
                assumed, regardless = _SCAN_PAIRINGS
            likeliest, *runners_up = nearest
            own_rows = gallery.rows_of(likeliest)
            cosines[own_rows] = 1  # the likeliest person is no stranger, and nor is their twin
            if runners_up and tail.is_lookalike(nearest[runners_up[0]], assumed):
                cosines[gallery.rows_of(runners_up[0])] = 1
            strangers = tail.among(cosines[:: 1 + len(cosines) // _COHORT_ROWS], len(gallery) - 1, assumed)
            best = np.array(list(nearest.values()))
            by_cohort = tail.evidence(best, strangers)
            # A few who look alike are lost in a large cohort, so the constants hold for them in any case.
            alike = alike_people(by_cohort[1:], len(gallery.vectors)) * len(own_rows)
            spared = 1 - math.log(min(alike, comparisons)) / math.log(max(comparisons, 2))
            ceilings = tail.evidence(best, tail.prior(regardless)) + allowance * spared
            found.update(zip(nearest, np.minimum(by_cohort, ceilings).tolist(), strict=True))
        return found

    def _by_papers(self, probe: Probe, people: list[str]) -> dict[str, float]:
        known = {person: enrolled for person in people if (enrolled := self._enrolled(person))}
        found: dict[str, float] = {}
        query = None
        for person, enrolled in known.items():
            if enrolled.relief and probe.sighting:  # a scan lets the visitor's face be turned to the front
                query = query or Query(probe.sighting)
                frontal = query.fitted(enrolled.relief, enrolled.basis)
                found |= self._by_face(frontal.face, [person], _POSE_FITTING_GAIN)
        return found | self._by_face(probe.face, [person for person in known if person not in found])

    def _by_face(self, face: np.ndarray, people: list[str], less: float = 0) -> dict[str, float]:
        if not people:
            return {}
        # Always the same few, so that they stay prepared.
        cohort = (self._from_screen.first(_PAPERS_COHORT) + self._from_scans.first(_PAPERS_COHORT))[
            :_PAPERS_COHORT
        ]
        enrolled = {person: found for person in people + cohort if (found := self._enrolled(person))}
        correlations = papers_scores(face, list(enrolled.values()), self._subspace).tolist()
        scores = dict(zip(enrolled, correlations, strict=True))
        likeliest = max(people, key=scores.__getitem__)
        others = np.array([scores[person] for person in cohort if person != likeliest and person in scores])
        return {person: papers_evidence(scores[person] - less, others) for person in people}

    def _enrolled(self, person: str) -> Enrolled | None:
        if person in self._prepared:
            self._prepared.move_to_end(person)
            return self._prepared[person]
        has_papers = person in self._from_screen or person in self._from_scans
        if not has_papers or (papers := self._papers(person)) is None:
            return None
        self._prepared[person] = Enrolled.of(papers, self._subspace)
        if len(self._prepared) > _PREPARED_PEOPLE:
            self._prepared.popitem(last=False)
        return self._prepared[person]

    def _papers(self, person: str) -> Papers | None:
        packed = self._load_papers(person)
        try:
            return Papers.unpack(packed) if packed else None
        except Refusal:
            return None  # unreadable papers are no evidence, and must not stop everyone else


def _pairing(probe: Probe, enrolled_at_screen: bool) -> Pairing:
    if probe.screen_lit and enrolled_at_screen:
        return Pairing.ONE_SCREEN
    # A photo may well have been taken where the terminal hangs.
    return Pairing.ONE_CAMERA if probe.screen_lit or probe.grey else Pairing.UNRELATED


def _nearest(gallery: Gallery, scores: np.ndarray, claimed: str | None) -> dict[str, float]:
    nearest = gallery.best(scores, SHORTLIST, MAX_VIEWS)
    if claimed is not None and claimed in gallery:
        nearest.setdefault(claimed, float(scores[gallery.rows_of(claimed)].max()))
    return nearest
