from dataclasses import replace
from random import Random

import numpy as np
import pytest

from drivers.sim.attacks import paper_print, photo_beside, swapped, tablet
from drivers.sim.scene import Actor
from drivers.sim.surface import HEIGHT, X_PX
from models.capture import Patch
from models.photometry.analysis import analyse
from models.photometry.colour_code import TINTS, bits_shown
from service.lab.liveness.trials import ATTACKS, PHOTO_BESIDE
from tests.models.photometry.scenes import conditions, head, judged, visit, with_shots


def attacked(finder, name, lux, seed=0):
    at = conditions(lux)
    return judged(finder, ATTACKS[name](head(finder), head(finder, "hopper"), at, Random(seed)), at, seed + 1)


@pytest.mark.parametrize("lux", [0, 300, 10_000])
@pytest.mark.parametrize("name", [name for name in ATTACKS if name != PHOTO_BESIDE])
def test_no_attack_is_live_or_reaches_recognition(finder, name, lux):
    analysis = attacked(finder, name, lux)
    assert analysis.liveness != "live"
    assert analysis.sighting is None


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("flat print", "flat"),
        ("bent print", "flat"),
        ("eyes cut out", "flat"),
        ("eyes and nose cut out", "partly_flat"),
        ("photo on a tablet", "glass"),
        ("replay on a tablet", "wrong_sequence"),
    ],
)
def test_a_clear_attack_is_named(finder, name, reason):
    analysis = attacked(finder, name, 100)
    assert (analysis.liveness, analysis.reason) == ("spoof", reason)


@pytest.mark.parametrize("slope", [0.2, 0.6])
def test_a_crease_down_the_nose_is_no_nose(finder, slope):
    ridge_mm = np.repeat(slope * np.minimum(np.abs(X_PX), 30) * 2 / 3, HEIGHT, axis=0)
    folded = replace(paper_print(head(finder)), depth_mm=ridge_mm)
    assert analyse(visit(folded, lux=50), finder).liveness != "live"


@pytest.mark.parametrize("mirror", [0.001, 0.002, 0.004, 0.04])
def test_the_screens_reflection_is_no_nose(finder, mirror):
    """Glass also gives back the true colour code."""
    for surface in (paper_print(head(finder)), tablet(head(finder))):
        capture = visit(replace(surface, mirror=mirror), drift_mm_s=0)
        assert analyse(capture, finder).liveness != "live"


def test_a_photo_cannot_borrow_the_life_of_the_face_beside_it(finder):
    at = conditions(distance_mm=450)
    stranger, photo = photo_beside(head(finder), at.actor(head(finder, "hopper")))
    of_photo = judged(finder, (stranger, replace(photo, distance_mm=390)), at)
    assert (of_photo.reason, of_photo.position_mm[0] > 0) == ("flat", True)
    of_stranger = judged(finder, (stranger, replace(photo, distance_mm=540)), at)
    assert (of_stranger.reason, of_stranger.position_mm[0] < 0) == ("live", True)


@pytest.mark.parametrize("at_s", [0.06, 0.16, 0.24])
@pytest.mark.parametrize("tone", [0.1, 0.75])
def test_faces_that_swap_are_refused(finder, at_s, tone):
    actors = swapped(Actor(head(finder)), head(finder, "hopper", tone), at_s)
    assert judged(finder, actors, conditions()).reason == "moved"


def relabelled(capture, change):
    """The same perfect recording, held up to another challenge."""
    return with_shots(capture, lambda _, shot: replace(shot, lit=tuple(map(change, shot.lit))))


def test_a_perfect_recording_fails_if_one_bit_of_the_code_differs(finder):
    capture = visit(head(finder), lux=50)
    assert analyse(capture, finder).reason == "live"
    for pattern in {shot.lit for shot in capture.shots if shot.lit}:
        red, blue = bits_shown(pattern)
        for bits in ((not red, blue), (red, not blue)):
            other = {pattern[0]: Patch(pattern[0].rect, TINTS[bits])}
            challenged = relabelled(capture, lambda patch, other=other: other.get(patch, patch))
            assert analyse(challenged, finder).reason == "wrong_sequence"


def test_a_perfect_recording_with_the_right_code_fails_the_mirrored_order(finder):
    capture = visit(head(finder), offset_mm=(40, 0))
    mirrored = relabelled(
        capture, lambda p: Patch((1 - p.rect[2], p.rect[1], 1 - p.rect[0], p.rect[3]), p.rgb)
    )
    analysis = analyse(mirrored, finder)
    assert analysis.measures.code_matches
    assert not analysis.measures.bulges
    assert analysis.liveness == "spoof"


def test_tracing_paper_returns_the_true_code_but_none_of_the_faces_markings(finder):
    veiled = attacked(finder, "replay under tracing paper", 100).measures
    assert veiled.code_matches
    assert veiled.markings < 0.1 < 0.5 < analyse(visit(head(finder), lux=100), finder).measures.markings


def test_a_recording_in_grey_does_not_escape_the_code(finder):
    grey = with_shots(visit(head(finder)), lambda _, shot: replace(shot, pixels=shot.pixels[..., [1, 1, 1]]))
    assert analyse(grey, finder).liveness != "live"
