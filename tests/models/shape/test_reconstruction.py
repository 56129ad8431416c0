import random
from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np
import pytest

from device.attempt.challenge import draw_challenge, full_scan
from models.errors import Refusal
from models.export.runtime import open_session
from models.shape.aligned import align
from models.shape.correction import Correction
from models.shape.cues import cues_of, measured_directions
from models.shape.model import Method
from models.shape.pictures import pictures_of, pictures_of_capture
from models.shape.range_image import FACE, SIZE, RangeImage
from models.shape.support_vectors import first_eigenvector, train_support_vectors
from models.shape.training import Pair, train_shape
from service.lab.shape.captures import capture_of, stripes
from service.lab.shape.errors import Errors
from service.lab.shape.mian import other_lights
from service.lab.shape.real import on_scans
from service.shape.model_file import read_model, write_model
from tests.models.shape.sitters import apart_mm, photograph


def aligned(head, patterns, finder):
    return align(pictures_of_capture(capture_of(head, patterns, np.random.default_rng(0), 30), finder))


def mixed(first, second, share):
    return RangeImage.of_vector((1 - share) * first.shape.vector() + share * second.shape.vector())


@pytest.fixture(scope="module")
def pairs(heads, scans, networks):
    patterns = draw_challenge(random.Random(0))
    return [Pair(s.shape, aligned(h, patterns, networks.finder)) for h, s in zip(heads, scans, strict=True)]


@pytest.fixture(scope="module")
def photos(heads):
    return [photograph(heads[0], 0, 0, *light, 0.95) for light in ((25, -5), (-25, -5), (0, 20))]


def test_the_first_eigenvector_is_the_first_singular_vector():
    images = np.random.default_rng(0).random((3, SIZE, SIZE))
    expected = np.linalg.svd(images[:, FACE], full_matrices=False)[2][0]
    np.testing.assert_allclose(first_eigenvector(images), np.abs(expected), atol=1e-6)


def test_the_exported_regression_learns_a_known_function():
    rng = np.random.default_rng(0)
    causes = rng.uniform(-1, 1, (260, 45))
    pixels = (causes @ rng.normal(size=(45, 300))).astype(np.float32)
    model = train_support_vectors(pixels[:200], causes[:200, :13])
    answers = open_session(model).run(None, {"image": pixels[200:]})[0]
    assert np.abs(answers - causes[200:, :13]).mean() < 0.2  # a guess of 0 misses by 0.5


def test_the_correction_learns_a_gain_that_depends_on_another_cue():
    rng = np.random.default_rng(0)
    cues = rng.normal(size=(900, 12)) * np.geomspace(3, 0.5, 12)
    misses = np.column_stack([cues[:, 0] * cues[:, 8], cues[:, 10]])
    correction = Correction.of(cues[:800], np.ones(12), misses[:800])
    answers = np.array([correction.to(row) for row in cues[800:]])
    assert ((answers - misses[800:]).std(axis=0) < 0.3 * misses.std(axis=0)).all()


def test_a_site_does_not_learn_from_slopes_that_were_not_measured(shipped, pairs):
    estimator, scan = shipped.estimator, shipped.space.project(pairs[0].shape.vector()[None])
    cues = cues_of(pairs[0].pictures, estimator.normals)
    flipped = replace(cues, values=cues.values | {"across": -cues.values["across"]})

    def moved(variance):
        both = [replace(each, slope_noise=variance * np.eye(2)) for each in (cues, flipped)]
        return np.linalg.norm(np.diff(estimator.without_noise(both, np.vstack([scan, scan])), axis=0))

    assert moved(100) < 0.05 * moved(1e-4)


def test_training_afresh_gives_a_model_that_fits_its_pairs_and_can_be_saved(pairs, tmp_path):
    many = [Pair(mixed(*two, share), two[0].pictures) for two in permutations(pairs, 2) for share in (0, 0.1)]
    write_model(train_shape(many), tmp_path / "own.npz")
    model = read_model(tmp_path / "own.npz")
    assert model.estimator.correction is not None
    assert all(apart_mm(model.reconstruct(pair.pictures), pair.shape) < 1 for pair in pairs)


def test_both_methods_beat_the_mean_face_on_unseen_heads(shipped, pairs):
    full, paper, mean = (Errors.of(shipped, method, pairs).rms_mm.mean() for method in Method)
    assert full < 0.6 * mean
    assert full < paper < mean


def test_the_full_scan_gives_the_same_face_as_a_challenge(shipped, pairs, heads, networks):
    scanned = shipped.reconstruct(aligned(heads[0], full_scan(), networks.finder))
    distances = [apart_mm(scanned, shipped.reconstruct(pair.pictures)) for pair in pairs]
    assert distances[0] < min(1.8, *distances[1:])


def test_three_pictures_of_a_head_that_shifts_give_the_same_shape(shipped, photos, scans, networks):
    shifted = [photos[0], np.roll(photos[1], (2, 3), (0, 1)), cv2.resize(photos[2], None, fx=1.5, fy=1.5)]
    still, moved = (shipped.reconstruct(align(pictures_of(p, networks.finder))) for p in (photos, shifted))
    assert apart_mm(still, moved) < 1
    assert np.argmin([apart_mm(still, scan.shape) for scan in scans]) == 0


def test_pictures_in_one_light_measure_no_slope_and_still_give_a_face(shipped, photos, scans, networks):
    same = align(pictures_of([photos[2]] * 3, networks.finder))
    assert measured_directions(same, shipped.estimator.normals) == 0
    assert apart_mm(shipped.reconstruct(same), scans[0].shape) < 6


def test_a_capture_that_a_door_gives_up_on_still_gives_a_shape(shipped, heads, scans, networks):
    downwards = capture_of(heads[0], stripes([1, 4, 8]), np.random.default_rng(0))
    pictures = pictures_of_capture(downwards, networks.finder)
    assert pictures.analysis.reason == "too_few_directions"
    shape = shipped.reconstruct(align(pictures))
    assert np.argmin([apart_mm(shape, scan.shape) for scan in scans]) == 0


def test_a_turned_head_or_a_blank_picture_is_refused(heads, photos, networks):
    for third, reason in ((photograph(heads[0], 35), "moved"), (np.zeros_like(photos[0]), "no_face")):
        with pytest.raises(Refusal) as refusal:
            pictures_of([*photos[:2], third], networks.finder)
        assert refusal.value.reason == reason


def test_a_site_model_fits_its_own_people_and_still_serves_others(shipped, pairs):
    site = train_shape(pairs[:3], shipped)
    for method in (Method.FULL, Method.PAPER):
        assert (
            Errors.of(site, method, pairs[:3]).rms_mm.mean()
            < Errors.of(shipped, method, pairs[:3]).rms_mm.mean()
        )
    assert apart_mm(site.reconstruct(pairs[3].pictures), shipped.reconstruct(pairs[3].pictures)) < 1


def test_a_site_model_keeps_the_correction_in_its_own_space(shipped, pairs):
    site = train_shape(pairs[:3], shipped)
    cues = np.sqrt(shipped.estimator.covariance.diagonal()[: -len(shipped.space.axes)])
    ours, theirs = (model.estimator.correction.to(cues) @ model.space.axes for model in (site, shipped))
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


def test_errors_are_measured_in_the_papers_units(shipped):
    coefficients = np.zeros(13)
    coefficients[2] = 0.25 * np.ptp(shipped.limits[:, 2])
    truth = Pair(RangeImage.of_vector(shipped.space.restore(coefficients)), None)
    errors = Errors.of(replace(shipped, widest=2.0), Method.MEAN, [truth])
    np.testing.assert_allclose(errors.coefficients[0], 0.25 * np.eye(13)[2], atol=1e-3)
    np.testing.assert_allclose([errors.of_widest[0], errors.of_range[0]], [0.25, 0.25 / 13**0.5], atol=1e-3)


def test_training_and_test_lights_share_no_frame():
    assert all(len({*taught, *tested}) == 6 for taught, tested in other_lights(20))


def test_a_real_head_comes_out_nearer_than_the_mean_face(data, shipped, networks, tmp_path):
    (tmp_path / "one").symlink_to(data / "scans/lee_perry_smith")
    (record,) = on_scans(tmp_path, shipped, networks.finder)
    assert record["full_rms_mm"] < record["mean_rms_mm"]


def test_a_saved_site_model_gives_a_known_person_their_scan_and_no_one_else(shipped, pairs, tmp_path):
    write_model(train_shape(pairs[:3], shipped), tmp_path / "site.npz")
    site = read_model(tmp_path / "site.npz")
    scans = site.space.project(np.array([pair.shape.vector() for pair in pairs[:3]]))
    known, newcomer = (site.coefficients(pairs[place].pictures, Method.FULL) for place in (0, 3))
    gap = np.linalg.norm(scans[0] - scans[1])
    assert np.linalg.norm(known - scans[0]) < 0.02 * gap
    assert np.linalg.norm(newcomer - scans, axis=1).min() > 0.2 * gap
