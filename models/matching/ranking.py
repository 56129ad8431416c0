"""Weighs the evidence that a face is each of the likeliest enrolled people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from models.contourlet.subspace import Subspace
from models.matching.calibration import MAX_AGREEMENT, Tail, agreement, alike_people, papers_evidence
from models.matching.crops import unpack_outlines
from models.matching.gallery import Gallery
from models.matching.outline import likeness
from models.matching.pairing import ONE_HEAD, ONE_STUDIO, Pairing
from models.matching.papers import is_scan_only
from models.matching.probe import Probe
from models.matching.rescoring import COHORT_PEOPLE, Rescorer
from models.matching.template import MAX_VIEWS
from models.matching.texture import SIGNATURE_SIZE, signature
from models.shape.views import TURNS_DEG

SHORTLIST = 6
_COHORT_ROWS = 2048


class Pictures(Protocol):
    """The large parts of templates, which are read only for the likeliest people."""

    def crops(self, person: str, /) -> bytes: ...

    def papers(self, person: str, /) -> bytes | None: ...


@dataclass(frozen=True)
class Candidate:
    person: str
    evidence: float


class Ranker:
    """Holds the enrolled people. `tail` is None when there is no embedder."""

    def __init__(self, tail: Tail | None, pictures: Pictures) -> None:
        self._tail, self._pictures = tail, pictures
        # Apart, because people enrolled by the terminal's own camera have their own, closer, strangers.
        self._from_photos, self._from_screen, self._from_scans = Gallery(), Gallery(), Gallery()
        self._galleries = (self._from_photos, self._from_screen, self._from_scans)
        self._rescorer = Rescorer(pictures.papers, agreement if tail else papers_evidence)

    def put(self, person: str, embeddings: np.ndarray, has_papers: bool) -> None:
        self.remove(person)
        if self._tail is None and embeddings.shape[1] != SIGNATURE_SIZE:  # made when there was an embedder
            papers = self._rescorer.papers(person) if has_papers else None
            embeddings = signature(papers.views)[None] if papers else embeddings[:0]
        gallery = self._from_screen if has_papers else self._from_photos
        # Only a scan is sure to give so many views, so most people's papers can stay on the disk.
        may_be_scan = has_papers and self._tail is not None and len(embeddings) >= len(TURNS_DEG)
        if may_be_scan and is_scan_only(self._pictures.papers(person)):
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
        self._rescorer.forget(person)

    def use_subspace(self, subspace: Subspace) -> None:
        self._rescorer.use_subspace(subspace)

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
        found: dict[str, float] = {}
        if self._tail:
            for gallery in filter(None, self._galleries):
                found |= self._by_embedding(gallery, probe, self._tail, allowance, claimed)
            hopeful = [
                person
                for person, evidence in found.items()
                if evidence + MAX_AGREEMENT >= least and person not in self._from_photos
            ]
            for person, gain in self._by_papers(probe, hopeful).items():
                found[person] += gain
        elif gallery := self._from_screen:
            found = self._by_papers(probe, list(_nearest(gallery, gallery.vectors @ probe.vector, claimed)))
        return [Candidate(*item) for item in sorted(found.items(), key=lambda item: -item[1])]

    def _by_embedding(
        self, gallery: Gallery, probe: Probe, tail: Tail, allowance: float, claimed: str | None
    ) -> dict[str, float]:
        """The gallery's nearest people, each measured against its other people."""
        cosines = gallery.vectors @ probe.vector
        nearest = _nearest(gallery, cosines, claimed)
        likeliest, *runners_up = nearest
        if gallery is self._from_scans:  # one renderer made them all, and often without colour
            assumed, regardless = ONE_HEAD, ONE_STUDIO
        else:
            assumed = regardless = self._pairing(probe, {likeliest, claimed or likeliest} & nearest.keys())
        own_rows = gallery.rows_of(likeliest)
        cosines[own_rows] = 1  # the likeliest person is no stranger, and nor is their twin
        if runners_up and nearest[runners_up[0]] >= tail.lookalike_cosine(assumed):
            cosines[gallery.rows_of(runners_up[0])] = 1
        strangers = tail.among(cosines[:: 1 + len(cosines) // _COHORT_ROWS], len(gallery) - 1, assumed)
        by_cohort = [tail.evidence(cosine, strangers) for cosine in nearest.values()]
        # A few who look alike are lost in a large cohort, so the constants hold for them in any case.
        comparisons = max(self.comparisons(claimed), 1)
        alike = alike_people(by_cohort[1:], len(gallery.vectors)) * len(own_rows)
        spared = allowance * (1 - math.log(min(alike, comparisons)) / math.log(max(comparisons, 2)))
        prior = tail.prior(regardless)
        return {
            person: min(evidence, tail.evidence(cosine, prior) + spared)
            for (person, cosine), evidence in zip(nearest.items(), by_cohort, strict=True)
        }

    def _pairing(self, probe: Probe, people: set[str]) -> Pairing:
        """One for the whole shortlist, so that a shared outline never reorders it. Unknown is the worst."""
        stored = (unpack_outlines(self._pictures.crops(person)) for person in people)
        return probe.pairings.at(max(1 if own is None else likeness(probe.outlines, own) for own in stored))

    def _by_papers(self, probe: Probe, people: list[str]) -> dict[str, float]:
        # Always the same few, so that they stay prepared.
        cohort = self._from_screen.first(COHORT_PEOPLE) + self._from_scans.first(COHORT_PEOPLE)
        return self._rescorer.evidence(probe, people, cohort[:COHORT_PEOPLE])


def _nearest(gallery: Gallery, scores: np.ndarray, claimed: str | None) -> dict[str, float]:
    nearest = gallery.best(scores, SHORTLIST, MAX_VIEWS)
    if claimed is not None and claimed in gallery:
        nearest.setdefault(claimed, float(scores[gallery.rows_of(claimed)].max()))
    return nearest
