from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.attempt.challenge import CHALLENGE_FLASHES, draw_challenge, full_scan, orders
from models.photometry.colour_code import CODES, bits_shown

PLACES = [(x, y) for x in np.linspace(0.01, 0.99, 12) for y in np.linspace(0.01, 0.99, 12)]


def flashes(patterns, x, y):
    """Pairs of opposite changes of 10% or more, from black and back to it."""
    levels = [0.0]
    for pattern in patterns:
        here = [p.rgb for p in pattern if p.rect[0] <= x < p.rect[2] and p.rect[1] <= y < p.rect[3]]
        levels.append(np.dot(here[0], (0.2126, 0.7152, 0.0722)) if here else 0.0)
    signs = [np.sign(step) for step in np.diff([*levels, 0.0]) if abs(step) >= 0.1]
    return (1 + np.count_nonzero(np.diff(signs))) // 2


@given(st.integers())
def test_a_challenge_keeps_within_the_flash_limits(seed):
    challenge = draw_challenge(Random(seed))
    assert len(challenge) == 6
    assert max(flashes(challenge, x, y) for x in (0.2, 0.8) for y in (0.2, 0.8)) <= CHALLENGE_FLASHES < 3
    assert all(patch.rgb[0] / sum(patch.rgb) < 0.5 for pattern in challenge for patch in pattern)


def test_no_code_is_likelier_than_the_odds_assume():
    rng = Random(0)
    codes = Counter(tuple(map(bits_shown, filter(None, draw_challenge(rng)))) for _ in range(20 * CODES))
    assert len(codes) == CODES
    chi_square = sum((count - 20) ** 2 / 20 for count in codes.values())
    assert chi_square == pytest.approx(CODES, abs=4 * (2 * CODES) ** 0.5)
    assert 2 * CODES >= 1000  # a recording spells one code, and is convex for an order or its mirror image


def test_every_order_is_as_likely_as_its_mirror_image():
    assert {order.translate(str.maketrans("LR", "RL")) for order in orders()} == set(orders())


def test_seeding_the_global_generator_does_not_predict_a_challenge():
    import random

    drawn = set()
    for _ in range(4):
        random.seed(0)
        drawn.add(draw_challenge())
    assert len(drawn) > 1


def test_the_full_scan_is_the_papers():
    scan = full_scan()
    rects = np.array([pattern[0].rect for pattern in scan[:-1]])
    down, across = rects[:8], rects[8:]
    assert len(across) == 15
    assert scan[-1] == ()
    assert (down[:, [0, 2]] == (0, 1)).all() and (np.diff(down[:, 1]) > 0).all()
    assert (across[:, [1, 3]] == (0, 1)).all() and (np.diff(across[:, 0]) > 0).all()
    assert {flashes(scan, x, y) for x, y in PLACES} <= {1, 2}
