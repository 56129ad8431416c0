import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.matching.gallery import Gallery


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.integers(0, 12)), max_size=30))
def test_behaves_like_a_dictionary(changes):
    gallery, expected, rng = Gallery(), {}, np.random.default_rng(0)
    for person, rows in changes:
        expected[person] = rng.normal(size=(rows, 4)).astype(np.float32)
        gallery.put(person, expected[person])
    best = {person: float(rows[:, 0].max()) for person, rows in expected.items() if len(rows)}
    assert len(gallery) == len(best)
    if best:
        ranked = sorted(best.items(), key=lambda item: -item[1])
        assert list(gallery.best(gallery.vectors[:, 0], 3, 12).items()) == ranked[:3]


@given(st.integers(1, 3), st.lists(st.sampled_from("abcde")))
def test_people_who_come_together_keep_their_own_rows(views, leavers):
    gallery, vectors = Gallery(), np.random.default_rng(0).random((5, views, 4), np.float32)
    gallery.extend("ab", vectors[:2])
    gallery.extend("cde", vectors[2:])
    for person in leavers:
        gallery.remove(person)
    for person, own in zip("abcde", vectors, strict=True):
        assert (person in gallery) == (person not in leavers)
        if person in gallery:
            np.testing.assert_array_equal(gallery.vectors[gallery.rows_of(person)], own)


@given(st.integers(0, 1000))
def test_a_large_search_finds_the_true_best(seed):
    gallery, scores = Gallery(), np.random.default_rng(seed).normal(size=1003).astype(np.float32)
    scores[-1] += seed % 2 * 9
    for person, score in enumerate(scores):
        gallery.put(str(person), np.array([[score]]))
    assert list(gallery.best(scores, 5, 1)) == [str(row) for row in np.argsort(-scores)[:5]]
