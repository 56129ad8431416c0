"""The decision's logic, on made-up vectors."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from models.matching.calibration import SFACE_TAIL, agreement, papers_evidence, threshold
from models.matching.crops import pack_crops
from models.matching.outline import outline_of
from models.matching.pairing import AT_THE_TERMINAL, COLOUR_PHOTO, GREY_PHOTO, ONE_CAMERA
from models.matching.probe import Probe
from models.matching.recogniser import Recogniser
from models.matching.tail_fit import fit_tail
from models.vectors import unit

SIZE = 128
AXES = np.eye(SIZE, dtype=np.float32)


HOOD = cv2.ellipse(np.full((112, 112, 3), 60, np.uint8), (56, 64), (42, 52), 0, 0, 360, (200, 160, 140), -1)
STRIPES = np.broadcast_to(np.arange(112, dtype=np.uint8)[:, None, None] * 16, HOOD.shape).copy()


class Unused:
    name = "unused"


class Pictures:
    def __init__(self, crops):
        self.crops, self.papers = lambda person: crops, lambda person: None


def recogniser(vectors, rate=1e-4, has_papers=False, crops=None):
    """Everyone was enrolled in the hood."""
    made = Recogniser(Unused(), rate, Pictures(crops or pack_crops([HOOD])))
    for person, vector in vectors.items():
        made.put(str(person), vector[None], has_papers)
    return made


def probe(vector, pairings=COLOUR_PHOTO, look=STRIPES):
    return Probe(vector, outline_of(look), pairings, np.ones((64, 64), np.float32))


def near(cosine, axis=0):
    return cosine * AXES[axis] + np.sqrt(1 - cosine**2) * AXES[-1]


def crowd(count, mean_cosine, seed):
    own = unit(np.random.default_rng(seed).normal(size=(count, SIZE)))
    return unit(np.sqrt(mean_cosine) * AXES[5] + np.sqrt(1 - mean_cosine) * own).astype(np.float32)


def test_thresholds_are_normal_quantiles():
    assert threshold(1e-4, 1) == pytest.approx(3.719, abs=1e-3)
    assert threshold(1e-4, 1000) == pytest.approx(5.199, abs=1e-3)


def test_nobody_matches_an_empty_gallery_or_after_removal():
    door = recogniser({"ann": AXES[0]})
    assert door.decide(probe(AXES[0])).person == "ann"
    door.remove("ann")
    assert door.decide(probe(AXES[0])).reason == "unknown"


def test_the_nearest_is_no_match_but_may_be_a_near_miss():
    door = recogniser({"ann": AXES[0]})
    far, close = door.decide(probe(near(0.2))), door.decide(probe(near(0.44)))
    assert (far.person, far.near_miss, close.person, close.near_miss) == (None, None, None, "ann")


@pytest.mark.parametrize("has_papers", [False, True])
@pytest.mark.parametrize(
    ("pairings", "look", "too_low", "enough"),
    [
        (COLOUR_PHOTO, STRIPES, 0.48, 0.5),
        (GREY_PHOTO, STRIPES, 0.54, 0.57),
        (GREY_PHOTO, HOOD, 0.58, 0.61),
        (AT_THE_TERMINAL, STRIPES, 0.58, 0.6),
        (AT_THE_TERMINAL, HOOD, 0.74, 0.77),
        (AT_THE_TERMINAL, 255 - HOOD, 0.74, 0.77),
        (COLOUR_PHOTO, HOOD // 2, 0.74, 0.77),
    ],
)
def test_the_more_two_pictures_share_the_higher_the_bar(has_papers, pairings, look, too_low, enough):
    door = recogniser({"ann": AXES[0]}, has_papers=has_papers)
    assert door.decide(probe(near(too_low), pairings, look)).person is None
    assert door.decide(probe(near(enough), pairings, look)).person == "ann"


def test_an_unreadable_outline_counts_as_the_same_one():
    door = recogniser({"ann": AXES[0]}, crops=b"damaged")
    assert door.decide(probe(near(0.7), AT_THE_TERMINAL)).person is None
    assert door.decide(probe(near(0.8), AT_THE_TERMINAL)).person == "ann"


@pytest.mark.parametrize("cosine", [-0.5, 0.1, 0.55, 0.7, 0.99])
def test_evidence_and_cosine_are_inverses(cosine):
    strangers = SFACE_TAIL.prior(ONE_CAMERA)
    assert SFACE_TAIL.cosine_for(SFACE_TAIL.evidence(cosine, strangers), strangers) == pytest.approx(cosine)


def test_a_crowd_of_photos_does_not_lower_the_bar_for_one_screen_lit_person():
    door = recogniser(dict(enumerate(crowd(500, 0.1, 0))))
    door.put("ann", AXES[:1], True)
    assert door.decide(probe(near(0.7), AT_THE_TERMINAL, HOOD)).person is None


def test_a_crowd_at_the_same_screen_does_not_lower_the_bar_for_one_who_dresses_differently():
    door = recogniser({"ann": AXES[0], **dict(enumerate(crowd(500, 0.1, 0)))}, has_papers=True)
    assert door.decide(probe(near(0.7), AT_THE_TERMINAL, HOOD)).person is None
    assert door.decide(probe(near(0.7), AT_THE_TERMINAL, HOOD), claimed="ann").person is None
    assert door.decide(probe(near(0.8), AT_THE_TERMINAL, HOOD)).person == "ann"


def test_a_crowd_of_photos_does_not_lower_the_bar_at_the_terminal():
    door = recogniser({"ann": AXES[0], **dict(enumerate(crowd(50, 0.1, 0)))})
    assert door.decide(probe(near(0.54))).person == "ann"
    assert door.decide(probe(near(0.54), AT_THE_TERMINAL)).person is None


def test_the_bar_rises_with_the_number_who_dress_alike():
    others = dict(enumerate(crowd(500, 0.1, 0)))
    visitor = probe(near(0.77), AT_THE_TERMINAL, HOOD)
    assert recogniser({"ann": AXES[0], **others}, has_papers=True).decide(visitor).person == "ann"
    alike = {f"cook {axis}": 0.47 * visitor.vector + 0.88 * AXES[axis] for axis in (1, 2, 3)}
    assert recogniser({"ann": AXES[0], **alike, **others}, has_papers=True).decide(visitor).person is None


def test_twins_are_too_close_to_call_and_a_card_settles_it():
    door = recogniser({"ann": AXES[0], "amy": near(0.93), "bob": AXES[1]})
    match = door.decide(probe(AXES[0]))
    assert (match.person, match.reason, match.candidates) == (None, "too_close_to_call", ("ann", "amy"))
    assert door.decide(probe(unit(AXES[0] + 0.5 * AXES[9])), claimed="amy").person == "amy"


@pytest.mark.parametrize("cosine", [0.62, 0.7, 0.8])
def test_a_twin_enrolled_from_a_photo_is_not_taken_for_the_crowd(cosine):
    door, visitor = recogniser({"ann": AXES[0], "amy": AXES[0]}), probe(near(cosine), AT_THE_TERMINAL)
    assert door.decide(visitor).reason == "too_close_to_call"
    assert door.decide(visitor, claimed="amy").person == "amy"


@pytest.mark.parametrize("card", ["bob", "sister", "nobody"])
def test_a_card_opens_only_for_its_owner(card):
    door = recogniser({"ann": AXES[0], "sister": near(0.65), "bob": AXES[1]})
    assert door.decide(probe(AXES[0]), claimed=card).person is None


@pytest.mark.parametrize(("size", "mean_cosine"), [(1, 0.1), (5, 0.1), (100, 0.1), (100, 0.4), (2000, 0.1)])
def test_strangers_get_in_no_more_often_than_the_setting(size, mean_cosine):
    door = recogniser(dict(enumerate(crowd(size, mean_cosine, 0))), rate=0.01)
    accepted = sum(door.decide(probe(one)).person is not None for one in crowd(1000, mean_cosine, 1))
    assert accepted <= 15


def test_the_papers_never_take_away_and_cannot_decide_alone():
    gains = [agreement(correlation) for correlation in np.linspace(-1, 1, 41)]
    assert gains == sorted(gains)
    assert gains[0] == gains[24] == 0 < gains[-1] < threshold(1e-4, 1)


def test_without_an_embedder_a_cohort_can_raise_the_bar_but_not_lower_it():
    assert papers_evidence(0.43, [0.3] * 8) < papers_evidence(0.43, [0.05] * 8) == papers_evidence(0.43)


def test_the_closest_strangers_in_clean_captures_do_not_pass_by_the_papers_alone():
    assert papers_evidence(0.46) < threshold(1e-4, 1) < papers_evidence(0.5)


def test_a_heavy_tail_stretches_the_fit():
    plain = crowd(1500, 0.1, 0)
    families = unit(plain + 0.8 * crowd(300, 0, 1).repeat(5, axis=0))
    tail, _ = fit_tail(plain, np.arange(1500))
    assert (tail.mean, tail.deviation, tail.stretch) == pytest.approx((0.1, 0.088, 1), abs=0.01)
    assert fit_tail(families, np.arange(1500))[0].stretch > 1.15


def test_an_attempt_imports_no_training_library():
    code = "import sys, models.matching.recogniser, models.matching.basis; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "scipy", "onnx"} & set(loaded.split())
