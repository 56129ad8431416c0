"""Real reflectance, which owes nothing to the face mesh."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PIL import Image

from drivers.sim.attacks import behind_cut_out, with_hole
from drivers.sim.heads import closed_eyes
from models.capture import Capture, Optics, Patch, Screen, Shot
from models.face.align import embedding_crop
from models.photometry.analysis import analyse
from models.srgb import to_srgb
from service.capture_folder import read_capture
from service.lab.liveness.trials import ATTACKS, NOSE_HOLE, attempt, draw_conditions
from service.lab.yaleb import relit_visitor
from tests.models.photometry.scenes import conditions, judged, visit


@pytest.mark.parametrize(
    ("name", "liveness", "reason"),
    [
        ("b01-enrol", "live", "live"),
        ("b01-office", "live", "live"),
        ("b02-office", "live", "live"),
        ("b01-print", "spoof", "flat"),
        ("b01-replay", "spoof", "wrong_sequence"),
        ("b01-daylight", "unmeasurable", "too_bright"),
    ],
)
def test_the_sample_captures(data, finder, name, liveness, reason):
    analysis = analyse(read_capture(data / "captures" / name), finder)
    assert (analysis.liveness, analysis.reason) == (liveness, reason)
    assert (analysis.sighting is not None) == (liveness == "live")


@pytest.mark.parametrize(
    ("person", "why"),
    [
        ("yaleB05", "a low bridge to the nose"),
        ("yaleB13", "narrow eyes"),
        ("yaleB09", "a beard"),
        ("yaleB08", "none of those"),
    ],
)
def test_faces_unlike_the_mesh_are_live(data, finder, person, why):
    head = relit_visitor(data / "yaleb" / person)
    assert [analyse(visit(head, lux=lux), finder).reason for lux in (0, 150)] == ["live"] * 2, why


def test_a_face_filmed_by_a_real_laptop_stands_out_and_its_mirror_image_does_not(data, finder):
    """The set's patterns were not recorded; its first and third frames are lit from opposite sides."""
    frames = [np.array(Image.open(file).convert("RGB")) for file in sorted(data.glob("screen-lit/*.jpg"))]
    left, right, top, bottom = (0, 0, 0.5, 1), (0.5, 0, 1, 1), (0, 0, 1, 0.5), (0, 0.5, 1, 1)

    def liveness(rects):
        shots = [Shot(frames[index], index / 10, (Patch(rect),)) for index, rect in enumerate(rects)]
        shots.append(Shot(np.zeros_like(frames[0]), 0.4, ()))
        return analyse(
            Capture(Screen(286, 179, 300), Optics(600, (0, -98), "srgb"), tuple(shots)), finder
        ).liveness

    assert liveness([right, bottom, left, top]) == "live"
    assert liveness([left, bottom, right, top]) == "spoof"


def test_the_portrait_undoes_harsh_side_light(data, networks):
    head = relit_visitor(data / "yaleb" / "yaleB03")

    def embedding(picture, face):
        return networks.embedder.embed(embedding_crop(picture, face))

    enrolled = analyse(visit(head, lux=0), networks.finder).sighting
    harsh = visit(head, lux=80, directed=0.9, azimuth_deg=75)
    seen = analyse(harsh, networks.finder).sighting
    frame = to_srgb(harsh.shots[0].pixels / 255)
    wanted = embedding(enrolled.portrait, enrolled.face)
    plain = wanted @ embedding(frame, networks.finder.near_faces(frame)[0])
    assert wanted @ embedding(seen.portrait, seen.face) > plain + 0.03


@pytest.mark.parametrize(("lux", "bend_mm", "glossy"), [(0, 30, True), (300, 25, True), (500, 20, False)])
def test_a_print_cannot_borrow_its_wearers_nose(data, finder, lux, bend_mm, glossy):
    victim, wearer = (relit_visitor(data / "yaleb" / name) for name in ("yaleB02", "yaleB01"))
    at = conditions(lux)
    live, sheet = behind_cut_out(victim, at.actor(wearer), bend_mm, glossy)
    cut = with_hole(sheet.surface, NOSE_HOLE)
    analysis = judged(finder, (live, replace(sheet, surface=cut)), at)
    assert analysis.measures.relief.whole.value > 0.3  # the nose is real
    assert analysis.liveness != "live"


@pytest.mark.parametrize(
    ("name", "lux", "seed", "lacking"),
    [
        ("eyes, nose and mouth cut out", 300, 5, "outer"),
        ("eyes and a wide nose cut out", 0, 2, "outer"),
        ("eyes and a wide nose cut out", 300, 3, "outer"),
        ("eyes and nose cut out, folded across", 300, 1, "roundness"),
        ("eyes and nose cut out, folded across", 300, 7, "roundness"),
        ("upper half of a print", 300, 1, "upper"),
    ],
)
def test_a_worn_print_lacks_the_relief_that_its_wearer_has(data, finder, name, lux, seed, lacking):
    victim, wearer = (relit_visitor(data / "yaleb" / person, 0.3) for person in ("yaleB02", "yaleB01"))
    rng = Random(seed)
    at = draw_conditions(rng, lux)
    worn = analyse(attempt(ATTACKS[name](victim, wearer, at, rng), at, rng), finder)
    bare = judged(finder, (at.actor(wearer),), at)
    assert worn.liveness != "live" == bare.liveness
    assert getattr(worn.measures.zones, lacking).sigmas < 2.8
    assert getattr(bare.measures.zones, lacking).sigmas > 4


@pytest.mark.parametrize("person", ["yaleB02", "yaleB13"])
def test_sagging_lashes_are_no_iris(data, finder, person):
    asleep = closed_eyes(relit_visitor(data / "yaleb" / person, 0.3))
    assert {analyse(visit(asleep, distance_mm=mm), finder).reason for mm in (320, 360, 450)} == {
        "eyes_closed"
    }


def folded_print_on_a_small_head(victim, wearer, seed, size=0.87):
    rng = Random(seed)
    at = draw_conditions(rng, 300)

    def shrunk(actor):
        surface = actor.surface
        small = replace(
            surface, mm_per_px=surface.mm_per_px * size, depth_mm=surface.depth_mm * np.float32(size)
        )
        return replace(actor, surface=small, distance_mm=actor.distance_mm * size)

    actors = ATTACKS["eyes and nose cut out, folded across"](victim, wearer, at, rng)
    return attempt(tuple(map(shrunk, actors)), replace(at, distance_mm=at.distance_mm * size), rng)


@pytest.mark.parametrize(("people", "seed"), [(("yaleB01", "yaleB02"), 124), (("yaleB08", "yaleB05"), 50)])
def test_a_small_heads_nearness_is_not_taken_for_roundness(data, finder, people, seed):
    victim, wearer = (relit_visitor(data / "yaleb" / person, 0.3) for person in people)
    assert analyse(folded_print_on_a_small_head(victim, wearer, seed), finder).liveness != "live"
