from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import Refusal
from models.face.face import Face
from models.matching.crops import (
    crop_files,
    has_pictures,
    pack_crops,
    unpack_crops,
    unpack_outlines,
    without_pictures,
)
from models.matching.normalise import ANCHORS_PX, MASK, normalise, normalise_lights
from models.matching.papers import Papers
from models.matching.template import MAX_VIEWS, make_template, rebuild


def photo_of(sighting, darker=0):
    return replace(sighting, screen_light=None, portrait=np.maximum(sighting.portrait, darker) - darker)


def test_eyes_and_lips_land_on_their_anchors_and_lower_corners_are_masked():
    anchors = np.array([[110, 90], [200, 110], [135, 200]], np.float32)
    down, across = np.indices((300, 300))
    picture = sum(np.exp(-((across - x) ** 2 + (down - y) ** 2) / 20) for x, y in anchors).astype(np.float32)
    face = normalise(picture, anchors)
    for x, y in ANCHORS_PX:
        spot = face * (np.hypot(across - x, down - y)[:64, :64] < 8)
        centre = [(spot * axis[:64, :64]).sum() / spot.sum() for axis in (across, down)]
        assert centre == pytest.approx([x, y], abs=0.05)
    assert (MASK[-6, 6], MASK[-6, -7], MASK[6, 8], MASK[-6, 32]) == pytest.approx((0, 0, 1, 1), abs=0.3)


def test_lights_turn_with_a_tilted_head():
    mesh = np.zeros((468, 3), np.float32)
    mesh[[362, 263], 1] = 50  # the second eye lies straight below the first
    np.testing.assert_allclose(normalise_lights(np.array([[0, 1, -2.0]]), Face(mesh, 1)), [[1, 0, -2]])


def test_only_screen_light_gives_papers_and_a_photo_can_gain_them(visits, networks):
    scan, attempt = visits["hopper"]
    by_photo = make_template([photo_of(attempt)], networks.embedder)
    both = make_template([scan], networks.embedder, by_photo)
    assert (by_photo.papers, len(both.embeddings)) == (None, 2)
    assert make_template([photo_of(scan, 9)], networks.embedder, both).papers == both.papers is not None


def test_a_template_stays_bounded_and_keeps_no_picture_twice(visits, networks):
    template = make_template([*visits["hopper"]] * 3, networks.embedder)
    assert len(template.embeddings) == 2
    assert 60_000 < len(template.papers) <= 64_000
    photos = [photo_of(visits["hopper"][0], darker) for darker in range(1, MAX_VIEWS + 1)]
    grown = make_template(photos, networks.embedder, template)
    assert len(grown.embeddings) == len(unpack_crops(grown.crops)) == MAX_VIEWS


def test_two_people_are_refused_together_or_in_turn(visits, embedder):
    one, other = visits["hopper"][0], visits["astronaut"][0]
    with pytest.raises(Refusal, match="Picture 3 does not look like picture 1"):
        make_template([*visits["hopper"], other], embedder)
    with pytest.raises(Refusal, match="This picture does not look like the earlier"):
        make_template([other], embedder, make_template([one], embedder))


def test_photos_need_an_embedder(visits):
    with pytest.raises(Refusal, match="models fetch"):
        make_template([photo_of(visits["hopper"][0])], None)


def test_a_rebuilt_template_equals_a_fresh_one(visits, networks):
    with_sface, without = (make_template(visits["hopper"], one) for one in (networks.embedder, None))
    for old, fresh, embedder in ((without, with_sface, networks.embedder), (with_sface, without, None)):
        rebuilt = rebuild(old, embedder)
        assert rebuilt.model == fresh.model != old.model
        np.testing.assert_array_equal(rebuilt.embeddings, fresh.embeddings)


def test_version_1_of_the_papers_is_read_as_documented():
    view, basis = bytes([188]) * 4096, np.eye(5, 4096, dtype=np.int8) * -127
    papers = Papers.unpack(b"GLP\x01\x01" + view + basis.tobytes())
    np.testing.assert_allclose(papers.views, np.full((1, 64, 64), 0.503), atol=1e-3)
    np.testing.assert_allclose(papers.basis.reshape(5, -1), -np.eye(5, 4096), atol=1e-6)


@given(st.sampled_from([b"", b"GLP\x01", b"GLC\x01", b"GLP\x02"]), st.binary(max_size=60))
def test_damaged_bytes_are_refused(version, rest):
    for unpack in (Papers.unpack, unpack_crops):
        with pytest.raises(Refusal, match="damaged"):
            unpack(version + rest)


def test_crops_of_either_version_give_the_same_outlines_and_a_door_gets_only_those():
    crops = list(np.random.default_rng(0).integers(256, size=(3, 112, 112, 3), dtype=np.uint8))
    packed = pack_crops(crops)
    first = b"GLC\x01" + b"".join(len(file).to_bytes(4, "little") + file for file in crop_files(packed))
    np.testing.assert_array_equal(unpack_crops(first), crops)
    for_doors = without_pictures(packed)
    assert without_pictures(first) == for_doors and len(for_doors) == 5 + 3 * 98
    np.testing.assert_array_equal(unpack_outlines(for_doors), unpack_outlines(first))
    assert [has_pictures(one) for one in (packed, first, for_doors, b"")] == [True, True, False, False]
    assert unpack_outlines(for_doors[:-1]) is None


def test_crops_come_back_exactly_unless_cut_off():
    crops = np.random.default_rng(0).integers(256, size=(2, 112, 112, 3), dtype=np.uint8)
    np.testing.assert_array_equal(unpack_crops(pack_crops(list(crops))), crops)
    with pytest.raises(Refusal):
        unpack_crops(pack_crops(list(crops))[:-500])
