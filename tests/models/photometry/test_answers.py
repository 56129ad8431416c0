"""Made-up cells, whose true slopes are known."""

from random import Random

import numpy as np
import pytest

from device.attempt.challenge import draw_challenge
from models.capture import Screen
from models.photometry.answers import separate_answers
from models.photometry.crop import grey
from models.photometry.cues import depths, slope_cue
from models.photometry.lighting import light_lux
from models.photometry.shading import Shading
from models.photometry.showing import showing_of

SHAPE, SKIN, SHARE = (42, 36), np.array([0.3, 0.2, 0.15]), 0.1


@pytest.mark.parametrize("seed", range(4))
def test_slopes_are_recovered_through_flicker_that_spoils_plain_least_squares(seed):
    rng, patterns = np.random.default_rng(seed), draw_challenge(Random(seed))
    lux = [light_lux(p, Screen(217, 136, 400), (0, -78), np.array([0, 0, 400])) for p in patterns]
    showing = showing_of(patterns, np.arange(6) * 0.05, np.array(lux), SKIN)
    slopes = rng.normal(0, 0.3, SHAPE)
    strength, rightwards, _ = showing.colour_lights.transpose(2, 0, 1)[:, :, None, None]
    bands = np.sin(np.arange(SHAPE[0]) / 2 + rng.uniform(0, 7, (6, 1)))[..., None, None]
    cells = SKIN * (1 + 0.03 * bands + SHARE * (strength + rightwards * slopes[..., None]))
    cells = (cells + rng.normal(0, 5e-5, cells.shape)).astype(np.float32)
    shading = Shading(grey(cells), np.full(SHAPE, SHARE), np.ones(SHAPE, bool), showing.design)

    plain = np.tensordot(showing.design.across, grey(cells), 1) / grey(SKIN) / SHARE
    answers = separate_answers(cells, shading, showing)
    assert np.std(plain - slopes) > 0.3
    assert np.std(answers.across - slopes.ravel()) < np.std(plain - slopes) / 3
    assert answers.share == pytest.approx(5 / 6 * SHARE / (1 + 5 / 6 * SHARE), rel=0.15)


def test_a_zone_that_is_nearly_all_hidden_proves_nothing():
    shading = np.random.default_rng(0).normal(0, 0.3, 500)
    cue, flat, weights = slope_cue(shading, shading, 0.02, SHARE), np.ones((1, 500)), np.ones(500)
    (seen,), (hidden,) = (depths([cue], flat, np.arange(500) < cells, weights) for cells in (400, 40))
    assert seen.value == pytest.approx(1) and seen.sigmas > 5
    assert hidden.sigmas == 0
