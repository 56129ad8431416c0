"""What is kept of a person's face. Nothing in it depends on a trained basis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from models.contourlet.subspace import Subspace
from models.errors import Refusal
from models.face.align import embedding_crop
from models.matching.calibration import Tail, papers_evidence
from models.matching.comparison import Enrolled, papers_scores
from models.matching.crops import pack_crops, unpack_crops, unpack_outlines
from models.matching.embedder import Embedder, tail_of
from models.matching.outline import likeness, outline_of, outlines_of
from models.matching.papers import Papers, papers_of, papers_of_scan
from models.matching.probe import pairings_of
from models.matching.texture import signature
from models.sighting import Sighting
from models.vectors import unit

MAX_VIEWS = 16
NO_MODEL = "none"

_SAME_PERSON_EVIDENCE = 2.7  # 1 pair of strangers in 300


@dataclass(frozen=True, eq=False)
class Template:
    model: str  # the embedder's name, or NO_MODEL
    embeddings: np.ndarray  # (K, D) float32 unit vectors; under NO_MODEL, the papers' signature or nothing
    crops: bytes  # the aligned pictures that the embeddings came from
    papers: bytes | None  # what the papers' matchers need; only from screen-lit or scanned enrolment


def model_name(embedder: Embedder | None) -> str:
    return NO_MODEL if embedder is None else embedder.name


def make_template(
    sightings: Sequence[Sighting], embedder: Embedder | None, earlier: Template | None = None
) -> Template:
    """A template from sightings of one person, added to `earlier` if given. The newest views are kept."""
    if not sightings:
        raise Refusal("no_face", "There is nothing to enrol. Give a photo or a capture.")
    if embedder is None and not all(seen.screen_light or seen.scan for seen in sightings):
        raise Refusal(
            "needs_screen_light",
            "Photos cannot be enrolled without the SFace model. "
            "Run `gatelight models fetch`, or enrol from a capture made at the terminal.",
        )
    crops = unpack_crops(earlier.crops) if earlier else []
    looks = [Papers.unpack(earlier.papers)] if earlier and earlier.papers else []
    known = len(crops if embedder else looks)
    crops += [embedding_crop(sighting.portrait, sighting.face) for sighting in sightings]
    outlines = _outlines(earlier, sightings, crops[-len(sightings) :])
    looks += [papers_of(seen, seen.screen_light) for seen in sightings if seen.screen_light]
    looks += [papers_of_scan(scan) for scan in dict.fromkeys(seen.scan for seen in sightings) if scan]
    papers = reduce(lambda old, new: new.joined(old), looks).pack() if looks else None
    kept = _newest(crops, MAX_VIEWS)

    if embedder is None:
        embeddings = _signature(papers)
        _require_one_person(_alike_by_papers(looks), known)
    else:
        embeddings = _embed(crops, embedder)
        screen_lit = all(seen.screen_light for seen in sightings) and not (earlier and not earlier.papers)
        _require_one_person(_alike_by_embeddings(crops, embeddings, tail_of(embedder), screen_lit), known)
        embeddings = embeddings[kept]
    packed = pack_crops([crops[place] for place in kept], outlines)
    return Template(model_name(embedder), embeddings, packed, papers)


def rebuild(template: Template, embedder: Embedder | None) -> Template:
    """The same enrolment for another model."""
    embeddings = _embed(unpack_crops(template.crops), embedder) if embedder else _signature(template.papers)
    return Template(model_name(embedder), embeddings, template.crops, template.papers)


def _outlines(earlier: Template | None, sightings: Sequence[Sighting], crops: list[np.ndarray]) -> np.ndarray:
    """The newest, and enough for every view that is kept. A capture's cannot be made again from its crop."""
    stored = unpack_outlines(earlier.crops) if earlier else None
    outlines = np.concatenate([*([] if stored is None else [stored]), *map(outlines_of, sightings, crops)])
    return outlines[_newest(outlines, 2 * MAX_VIEWS)]


def _newest(pictures: Iterable[np.ndarray], most: int) -> list[int]:
    """The places of the last ones, with each counted once."""
    return sorted({picture.tobytes(): place for place, picture in enumerate(pictures)}.values())[-most:]


def _embed(crops: Sequence[np.ndarray], embedder: Embedder) -> np.ndarray:
    """Each with its mirror image, which steadies the template and costs an attempt nothing."""
    return unit(np.stack([embedder.embed(crop) + embedder.embed(crop[:, ::-1].copy()) for crop in crops]))


def _signature(papers: bytes | None) -> np.ndarray:
    return signature(Papers.unpack(papers).views)[None] if papers else np.empty((0, 0), np.float32)


def _alike_by_embeddings(
    crops: Sequence[np.ndarray], embeddings: np.ndarray, tail: Tail, screen_lit: bool
) -> np.ndarray:
    outlines, evidence = np.stack([outline_of(crop) for crop in crops]), embeddings @ embeddings.T
    pairings = [pairings_of(crop, screen_lit) for crop in crops]
    for one, other in np.ndindex(evidence.shape):
        pairing = pairings[one].at(likeness(outlines[one], outlines[other]))
        evidence[one, other] = tail.evidence(float(evidence[one, other]), tail.prior(pairing))
    return np.asarray(np.maximum(evidence, evidence.T))


def _alike_by_papers(looks: Sequence[Papers]) -> np.ndarray:
    plain = Subspace()
    people = [Enrolled.of(look, plain) for look in looks]
    scores = np.stack([papers_scores(look.views[0], people, plain) for look in looks])
    return np.asarray(np.vectorize(papers_evidence)(np.maximum(scores, scores.T)))


def _require_one_person(evidence: np.ndarray, known: int) -> None:
    """Every view must be linked, perhaps through others, to the `known` first ones, or else to the first."""
    linked = np.arange(len(evidence)) < max(known, 1)
    for _ in evidence:
        linked |= (evidence[linked] >= _SAME_PERSON_EVIDENCE).any(axis=0)
    if not linked.all():
        which = "This picture" if len(linked) - known == 1 else f"Picture {linked.argmin() - known + 1}"
        other = "the earlier pictures of this ID" if known else "picture 1"
        raise Refusal(
            "different_people",
            f"{which} does not look like {other}. Use clear pictures of one person, or check the ID.",
        )
