"""Learns a shape model from pairs of a scan and a capture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from models.shape.aligned import Aligned
from models.shape.components import Components
from models.shape.cues import NAMES, Cues, cues_of, reference_normals
from models.shape.estimator import CUE_COMPONENTS, Estimator, reduced
from models.shape.model import ShapeModel, scaled
from models.shape.range_image import FACE, RangeImage
from models.shape.support_vectors import COEFFICIENTS, first_eigenvector, train_support_vectors
from models.vectors import unit

SHAPE_COMPONENTS = 60
BACKGROUND_PEOPLE = 350  # as many as the paper adds to its own 80
# In the full method the background weighs as one of these numbers of people: the fewer, the more a site's
# faces and cameras differ from it.
_BACKGROUND_TRUSTS = (BACKGROUND_PEOPLE, 1200, 4000)
_FOLDS = 4
_FOUNDERS = 1500  # enough for the space of faces and the paper's regression, whose file grows with each
_CONTRAST_SPREAD = 0.1  # cameras' curves and stray light change a picture's contrast by about this share


@dataclass(frozen=True, eq=False)
class Pair:
    shape: RangeImage
    pictures: Aligned


def train_shape(pairs: Sequence[Pair], background: ShapeModel | None = None) -> ShapeModel:
    """Without a background, it takes some thousands of pairs.

    With one, its faces join these in the shape space, as other people's scans do in the paper, and in the
    full method, which also keeps these people's shapes. The paper's regression learns from these pairs alone.
    """
    shapes = np.stack([pair.shape.vector() for pair in pairs])
    if background:
        space, estimator = _joined(background, pairs, shapes)
    else:
        space, estimator = _afresh(pairs, shapes)
        pairs, shapes = pairs[:_FOUNDERS], shapes[:_FOUNDERS]
    coefficients = space.project(shapes)[:, :COEFFICIENTS]
    limits = np.array([coefficients.min(axis=0) - 1e-3, coefficients.max(axis=0) + 1e-3])
    labels = scaled(coefficients, limits)
    machines = train_support_vectors(np.stack([first_eigenvector(p.pictures.flat) for p in pairs]), labels)
    return ShapeModel(space, limits, float(pdist(labels).max()), machines, estimator)


def _afresh(pairs: Sequence[Pair], shapes: np.ndarray) -> tuple[Components, Estimator]:
    space = Components.of(shapes[:_FOUNDERS], SHAPE_COMPONENTS)
    normals = reference_normals(RangeImage.of_vector(shapes[:_FOUNDERS].mean(axis=0)).slopes())
    cues = _with_other_contrasts([cues_of(pair.pictures, normals) for pair in pairs])
    components, truths = _cue_components(cues), space.project(shapes)
    joint = np.hstack([[reduced(components, each) for each in cues], truths])
    estimator = Estimator(normals, components, *_moments(joint, np.ones(len(joint))))
    rng = np.random.default_rng(0)
    weak = _with_other_contrasts([cues_of(_three_alike(pair.pictures, rng), normals) for pair in pairs])
    correction = estimator.fitted_correction(cues + weak, np.vstack([truths, truths]))
    return space, replace(estimator, correction=correction)


def _joined(
    background: ShapeModel, pairs: Sequence[Pair], shapes: np.ndarray
) -> tuple[Components, Estimator]:
    base = background.estimator
    cues = _with_other_contrasts([cues_of(pair.pictures, base.normals) for pair in pairs])
    seen = base.without_noise(cues, background.space.project(shapes))
    more_seen, more_shapes = _stand_ins(background)
    everyone = np.vstack([shapes, more_shapes])
    own = np.ones(len(shapes))

    def weights(learnt: np.ndarray, people: int) -> np.ndarray:
        return np.append(learnt, np.full(len(more_seen), people / len(more_seen)))

    space = Components.of(everyone, SHAPE_COMPONENTS, weights(own, BACKGROUND_PEOPLE))
    joint = np.hstack([np.vstack([seen, more_seen]), space.project(everyone)])
    truths = space.project(shapes).astype(np.float32)
    known, person = np.unique(truths, axis=0, return_inverse=True)
    correction = base.correction
    if correction:
        correction = replace(correction, axes=correction.axes @ background.space.axes @ space.axes.T)

    def estimator(learnt: np.ndarray, people: int) -> Estimator:
        moments = _moments(joint, weights(learnt, people))
        return Estimator(base.normals, base.components, *moments, correction=correction)

    def miss_on_newcomers(people: int) -> float:
        miss = 0.0
        for fold in range(_FOLDS):
            held_out = person % _FOLDS == fold
            trial = estimator(~held_out, people)
            for place in np.flatnonzero(held_out):
                miss += float(np.linalg.norm(trial.coefficients(cues[place]) - truths[place]))
        return miss

    return space, replace(estimator(own, min(_BACKGROUND_TRUSTS, key=miss_on_newcomers)), known=known)


def _moments(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, covariance = np.average(rows, 0, weights), np.cov(rows.T, aweights=weights, bias=True)
    return mean.astype(np.float32), covariance.astype(np.float32)


def _three_alike(pictures: Aligned, rng: np.random.Generator) -> Aligned:
    """One picture and the two most like it, so that the model learns what to do when lights hardly differ."""
    rows = unit(pictures.frontal[:, FACE & pictures.seen])
    return replace(pictures, frontal=pictures.frontal[np.argsort(-rows @ rng.choice(rows))[:3]])


def _with_other_contrasts(cues: list[Cues]) -> list[Cues]:
    """So that the model does not read a face's depth off the contrast of its picture."""
    for each, gain in zip(cues, np.random.default_rng(0).normal(1, _CONTRAST_SPREAD, len(cues)), strict=True):
        each.values["shading"] *= gain
    return cues


def _cue_components(cues: Sequence[Cues]) -> dict[str, Components]:
    rows = {name: np.nan_to_num([each.values[name] for each in cues]) for name in NAMES}
    return {name: Components.of(rows[name], CUE_COMPONENTS[name]) for name in NAMES}


def _stand_ins(model: ShapeModel) -> tuple[np.ndarray, np.ndarray]:
    """Cues and shapes of made-up people who have exactly the model's mean and covariance."""
    variances, directions = np.linalg.eigh(model.estimator.covariance.astype(np.float64))
    steps = (directions * np.sqrt(len(variances) * np.maximum(variances, 0))).T
    people = model.estimator.mean + np.vstack([steps, -steps])
    cues, coefficients = np.hsplit(people, [-len(model.space.axes)])
    return cues, model.space.restore(coefficients)
