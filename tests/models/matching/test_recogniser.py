from dataclasses import replace

import numpy as np
import pytest

from models.matching.basis import MIN_TRAINING_PEOPLE, train_basis
from models.matching.crops import unpack_outlines
from models.matching.held import holding
from models.matching.outline import likeness
from models.matching.probe import make_probe
from models.matching.template import make_template
from models.photometry.analysis import analyse
from service.capture_folder import read_capture
from service.lab import yaleb
from service.lab.recognition.relit import visit


def door_with(templates, embedder):
    return holding(templates, embedder, 1e-4)


def test_one_person_is_known_in_another_light_and_a_stranger_is_not(visits, embedder):
    door = door_with({"hopper": make_template(visits["hopper"][:1], embedder)}, embedder)
    assert door.identify(visits["hopper"][1]).person == "hopper"
    stranger = door.identify(visits["astronaut"][1])
    assert (stranger.reason, stranger.near_miss) == ("unknown", None)


def test_one_face_under_two_ids_is_noticed(visits, embedder):
    templates = {name: make_template(seen[:1], embedder) for name, seen in visits.items()}
    again = make_template(visits["hopper"][1:], embedder)
    assert door_with(templates, embedder).same_face(again) == ["hopper"]
    assert door_with({"astronaut": templates["astronaut"]}, embedder).same_face(again) == []
    twice = door_with({**templates, "twin": templates["hopper"]}, embedder).identify(visits["hopper"][1])
    assert (twice.reason, set(twice.candidates)) == ("too_close_to_call", {"hopper", "twin"})


def test_losing_sface_loses_no_screen_lit_person_but_refuses_photos(visits, networks):
    scan, attempt = visits["hopper"]
    by_photo = make_template([replace(visits["astronaut"][0], screen_light=None)], networks.embedder)
    door = door_with({"hopper": make_template([scan], networks.embedder), "astronaut": by_photo}, None)
    assert door.identify(attempt).person == "hopper"
    assert door.identify(replace(attempt, screen_light=None)).reason == "needs_screen_light"


def test_damaged_papers_are_no_evidence(visits, embedder):
    template = make_template(visits["hopper"][:1], embedder)
    door = door_with({"hopper": replace(template, papers=template.papers[:-1])}, embedder)
    assert door.identify(visits["hopper"][1]).person == ("hopper" if embedder else None)


def test_too_few_readable_people_give_no_basis(visits):
    papers = make_template(visits["hopper"][:1], None).papers
    assert train_basis([papers, *[b"damaged"] * MIN_TRAINING_PEOPLE]) == b""


def test_a_basis_from_one_face_many_times_lets_no_stranger_in(visits):
    template = make_template(visits["hopper"][:1], None)
    door = door_with({"hopper": template}, None)
    door.use_basis(train_basis([template.papers] * MIN_TRAINING_PEOPLE))
    assert door.identify(visits["astronaut"][1]).person is None


def test_the_sample_captures(data, networks, embedder):
    enrolment, own, stranger = (
        analyse(read_capture(data / "captures" / name), networks.finder).sighting
        for name in ("b01-enrol", "b01-office", "b02-office")
    )
    door = door_with({"b01": make_template([enrolment], embedder)}, embedder)
    assert (door.identify(own).person, door.identify(stranger).reason) == ("b01", "unknown")


@pytest.fixture(scope="module")
def relit(data, networks):
    surfaces = [yaleb.relit_visitor(folder) for folder in yaleb.people(data / "yaleb")[26:]]

    def first_live(surface, lux, enrolling=False):
        """As at a door, someone whom liveness cannot measure tries again."""
        tries = (visit(surface, networks.finder, lux, lux + turn, enrolling=enrolling) for turn in range(5))
        return next(filter(None, tries))

    return [[first_live(one, 30, enrolling=True), first_live(one, 200)] for one in surfaces]


def before_blinds(sighting, axis):
    """The screen's light does not reach them."""
    lit = sighting.screen_light.images.sum(axis=0)
    slats = np.indices(lit.shape)[axis] // round(sighting.face.eye_gap_px / 5) % 2
    behind = lit < 0.1 * np.quantile(lit, 0.9)
    portrait = np.where(behind[..., None], 40 + 120 * slats[..., None], sighting.portrait).astype(np.uint8)
    return replace(sighting, portrait=portrait)


def test_a_busy_background_does_not_hide_a_shared_outline(data, networks):
    enrolment, stranger = (
        analyse(read_capture(data / "captures" / name), networks.finder).sighting
        for name in ("b01-enrol", "b02-office")
    )
    embedder, photo = networks.embedder, replace(enrolment, screen_light=None)
    captured = make_template([before_blinds(enrolment, 0)], embedder)
    added_to = make_template([replace(before_blinds(enrolment, 0), screen_light=None)], embedder, captured)
    as_seen, _ = outlines = make_probe(before_blinds(stranger, 1), embedder).outlines
    for template in (make_template([photo], embedder), captured, added_to):
        stored = unpack_outlines(template.crops)
        assert likeness(as_seen, stored) < 0.6 < 0.8 < likeness(outlines, stored)


def test_newcomers_and_strangers_before_and_after_training(relit, embedder):
    templates = {str(number): make_template(seen[:1], embedder) for number, seen in enumerate(relit[:10])}
    door = door_with(templates, embedder)
    trained = train_basis([template.papers for template in templates.values()][:MIN_TRAINING_PEOPLE])
    assert trained
    truth = [*templates, None, None]
    for basis, may_miss in ((None, 0 if embedder else 2), (trained, 0)):
        door.use_basis(basis)
        found = [door.identify(seen[1]).person for seen in relit]
        wrong = [person for person, right in zip(found, truth, strict=True) if person != right]
        assert wrong == [None] * len(wrong) and len(wrong) <= may_miss
