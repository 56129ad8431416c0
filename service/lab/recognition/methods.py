"""Every method on one split of a flash set into enrolment pictures and probes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from models.contourlet.coefficients import plain_bands
from models.contourlet.subspace import Subspace
from models.contourlet.training import export_plain, fit_subspaces
from models.illumination.subspace import subspace_distance
from models.matching.basis import train_basis
from models.matching.comparison import Enrolled, contourlet_scores, illumination_scores
from models.matching.embedder import Embedder
from models.matching.normalise import INSIDE, MASK
from models.matching.papers import Papers
from models.matching.probe import Probe, make_probe
from models.matching.template import make_template
from service.lab.recognition.flash_sets import FlashSet
from service.lab.recognition.progress import Progress
from service.lab.recognition.scores import Scores
from service.lab.recognition.terminal import enrolled, evidence_row


def probes_of(flash_set: FlashSet, embedder: Embedder | None, progress: Progress) -> list[Probe]:
    rows = progress(range(len(flash_set.owners)), "Embedding")
    return [make_probe(flash_set.photo(row), embedder) for row in rows]


def best_of_each(similarities: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """From (probes, gallery pictures) to (probes, people). Someone without a picture scores -inf."""
    people = range(owners.max() + 1)
    columns = [similarities[:, owners == person].max(axis=1, initial=-np.inf) for person in people]
    return np.stack(columns, axis=1)


def score_methods(
    flash_set: FlashSet,
    probes: Sequence[Probe],
    flashes: Sequence[int],
    embedder: Embedder | None,
    false_accept_rate: float,
    progress: Progress,
) -> tuple[dict[str, Scores], np.ndarray]:
    """Enrol on these flashes. Gives each method's scores for the other pictures, and their subsets."""
    tried = ~np.isin(flash_set.flashes, flashes)
    people = range(flash_set.people)
    templates = {one: make_template([flash_set.enrolment(one, flashes)], embedder) for one in people}
    packed = [template.papers for template in templates.values() if template.papers]
    subspace = Subspace(train_basis(packed))
    gallery = [Enrolled.of(Papers.unpack(papers), subspace) for papers in packed]
    fused = enrolled(templates, embedder, false_accept_rate)
    faces = np.stack([probe.face for probe in probes])

    def each(method: str, row_of: Callable[[Probe], np.ndarray]) -> np.ndarray:
        return np.stack([row_of(probes[row]) for row in progress(np.flatnonzero(tried).tolist(), method)])

    plain = Subspace(export_plain(fit_subspaces(plain_bands(faces[~tried] * MASK))))
    features = plain.features(plain_bands(faces * MASK))
    inside = faces[tried] * INSIDE
    values = {
        "contourlet-paper": best_of_each(features[tried] @ features[~tried].T, flash_set.owners[~tried]),
        "contourlet": each("contourlet", lambda probe: contourlet_scores(probe.face, gallery, subspace)),
        "illumination-paper": -np.stack([subspace_distance(one.basis, inside) for one in gallery], axis=1),
        "illumination": each("illumination", lambda probe: illumination_scores(probe.face, gallery)),
    }
    if embedder:
        photos = {one: replace(template, papers=None) for one, template in templates.items()}
        alone = enrolled(photos, embedder, false_accept_rate)
        values["embedding"] = each("embedding", lambda probe: evidence_row(alone, probe, len(people)))
    values["fused"] = each("fused", lambda probe: evidence_row(fused, probe, len(people)))
    owners = flash_set.owners[tried]
    return {method: Scores(table, owners) for method, table in values.items()}, flash_set.subsets[tried]
