"""Visitors at the door: the whole face loop, on the bench."""

from dataclasses import replace

import pytest

from device.attempt import measuring
from device.attempt.challenge import draw_challenge
from device.kiosk.view import Hint
from device.link import Claim, Evidence, Orders, Outcome
from drivers.sim.attacks import paper_print, photo_beside, swapped, tablet
from drivers.sim.heads import closed_eyes
from drivers.sim.record import record
from drivers.sim.scene import Actor, Motion, Scene
from drivers.sim.specs import WEBCAM
from models.photometry.analysis import Analyser, Analysis
from models.verdicts import Liveness
from service.terminal.screen_calibration import StoredCalibration
from tests.device.attempt.doorway import PI, SMALL_SCREEN, USB, visitor
from tests.device.attempt.flash_checker import has_saturated_red, most_flashes_in_a_second

LIT = 5  # patterns in a challenge
GRANTED = Orders(watch=True, outcome=Outcome(True, "granted", "Ada"))


def kept_lag_s(door):
    return StoredCalibration(door.state.folder, door.config.screen, door.config.camera).lag_s


@pytest.mark.parametrize(("camera", "within_s"), [(PI, 0.6), (USB, 1.2)])
def test_a_live_face_is_named_after_one_challenge(doorway, camera, within_s):
    door = doorway(camera)
    door.step_up()
    evidence = door.evidence(within_s)
    assert (evidence.liveness, evidence.match.person, evidence.claim_id) == (Liveness.LIVE, "ada", None)
    assert len(door.lit_patterns) == LIT


def test_the_deadline_counts_from_the_capture_however_long_the_analysis_takes(doorway):
    door = doorway(USB)
    door.thinking_s = 2.5
    door.step_up()
    assert door.evidence().deadline_s < door.clock.now_s()


def test_an_unknown_lag_costs_one_fresh_challenge_and_is_then_remembered(doorway):
    late = replace(USB, lag_s=0.33)
    door = doorway(late)
    door.step_up()
    assert door.evidence().liveness is Liveness.LIVE
    assert len(door.lit_patterns) == 2 * LIT
    door.run(0.1)
    assert kept_lag_s(door) == pytest.approx(0.33 + 0.027, abs=0.015)  # and half a readout and an exposure

    restarted = doorway(late)
    restarted.step_up()
    assert restarted.evidence().liveness is Liveness.LIVE
    assert len(restarted.lit_patterns) == LIT


def test_a_challenge_is_never_judged_at_a_lag_that_its_own_frames_suggest(doorway, monkeypatch):
    """These frames answer the first challenge perfectly, but late, as a lucky recording might."""
    drawn = []
    door = doorway(replace(USB, lag_s=0.33), lag_ms=70)
    monkeypatch.setattr("device.attempt.visitors.draw_challenge", lambda: drawn.append(1) or draw_challenge())
    door.step_up()
    while len(drawn) < 2:
        assert door.evidence(0.05) is None
    assert door.asked == []


def test_a_slow_panel_before_a_camera_with_timestamps_is_found_too(doorway):
    door = doorway(PI, replace(SMALL_SCREEN, lag_s=0.06))
    door.step_up()
    assert door.evidence().liveness is Liveness.LIVE


@pytest.mark.parametrize("attack", ["print", "replay"])
def test_an_attack_names_nobody_and_teaches_no_lag(doorway, networks, attack):
    face = visitor("astronaut", networks.finder)
    film = record(Scene((Actor(face),)), draw_challenge(), period_s=0.083)
    door = doorway(USB)
    door.stage(Actor(paper_print(face) if attack == "print" else tablet(film)))
    evidence = door.evidence(10)
    door.run(0.1)
    assert evidence.liveness is not Liveness.LIVE
    assert (evidence.match, door.asked, kept_lag_s(door)) == (None, [], None)


def test_faces_that_swap_in_mid_challenge_do_not_pass_on_it(doorway, networks):
    first, second = (visitor(name, networks.finder) for name in ("astronaut", "hopper"))
    door = doorway(USB)
    door.stage(*swapped(Actor(first), second, 0.25))
    evidence = door.evidence()
    assert evidence.liveness is not Liveness.LIVE or len(door.lit_patterns) > LIT


@pytest.mark.parametrize(
    ("camera", "lux"),
    [
        (replace(PI, drop_rate=0.2), 300),
        (replace(USB, fixes_exposure=False, wander_per_s=0.2), 300),
        (PI, 0),
        (USB, 1000),
    ],
    ids=["dropped frames", "exposure not fixed", "dark", "bright"],
)
def test_a_live_face_passes_in_spite_of(doorway, camera, lux):
    door = doorway(camera)
    door.step_up(lux)
    assert door.evidence().liveness is Liveness.LIVE


def test_patterns_are_held_longer_once_the_room_is_known_to_be_bright(doorway):
    door = doorway(PI)
    for _ in range(2):
        door.step_up(1000, distance_mm=450)
        assert door.evidence().liveness is Liveness.LIVE
        door.stage(lux=1000)
        door.run(1.5)
    times_s = [time_s for time_s, _ in door.lit_patterns]
    assert times_s[-1] - times_s[-LIT] > 1.5 * (times_s[LIT - 1] - times_s[0])


def test_a_sensitive_camera_in_the_dark_is_metered_under_the_screens_light(doorway):
    door = doorway(replace(USB, max_gain=200))
    door.step_up(lux=0)
    assert door.evidence(10).liveness is Liveness.LIVE
    assert len(door.lit_patterns) > LIT


def test_daylight_gets_a_bounded_number_of_tries_within_the_flash_limit_and_then_a_card(doorway):
    door = doorway(USB, lag_ms=60)
    door.step_up(lux=20_000)
    evidence = door.evidence(12)
    assert (evidence.liveness, evidence.match) == (Liveness.UNMEASURABLE, None)
    assert door.evidence(2) is None
    assert (1 + measuring.RETRIES) * LIT <= len(door.lit_patterns) <= (2 + measuring.RETRIES) * LIT
    assert door.view.hint == Hint.USE_CARD
    shown = [(time_s, pixels[::3, ::3]) for time_s, pixels in door.shown]
    assert 2 <= most_flashes_in_a_second(shown) <= 3
    assert not any(has_saturated_red(pixels) for _, pixels in shown[::5])


def test_someone_who_stays_is_served_once_until_they_leave_tap_or_give_way(doorway):
    door = doorway(USB)
    door.step_up()
    assert door.evidence()
    door.run(1, GRANTED)
    assert door.evidence(4) is None
    assert len(door.lit_patterns) == LIT

    door.person = "grace"
    assert door.evidence(3).match.person == "grace"
    door.person = "ada"
    assert door.evidence(2.5) is None

    door.bench.display.tap(0.5, 0.5)
    assert door.evidence(2)

    door.stage()
    door.run(1.6)
    door.step_up()
    assert door.evidence(2)


def test_a_card_never_flashes_even_if_its_holder_looks_up_late(doorway):
    door = doorway(USB)
    door.run(2, GRANTED)
    door.step_up()
    assert door.evidence(3) is None
    assert door.lit_patterns == []


def test_a_card_stops_a_challenge_at_once(doorway):
    door = doorway(USB)
    door.step_up()
    while not door.lit_patterns:
        door.run(0.01)
    door.run(1, GRANTED)
    assert (len(door.lit_patterns), door.of_type(Evidence)) == (1, [])


@pytest.mark.parametrize("orders", [Orders(watch=True), Orders(claim=Claim("7", "ada"))])
def test_touch_to_start_flashes_only_after_a_tap(doorway, orders):
    door = doorway(USB, touch_to_start=True)
    door.step_up()
    assert door.evidence(1.5, orders) is None
    assert door.lit_patterns == []
    door.bench.display.tap(0.5, 0.8)
    assert door.evidence(2, orders).liveness is Liveness.LIVE
    assert door.evidence(2, orders) is None


def test_each_claim_gets_one_attempt_of_its_own(doorway):
    door = doorway(USB)
    door.step_up()
    assert door.evidence(1, Orders()) is None
    for number in "12":
        orders = Orders(claim=Claim(number, "grace"))
        assert door.evidence(2, orders).claim_id == number
        assert door.evidence(1.5, orders) is None
    assert door.asked == ["grace", "grace"]


@pytest.mark.parametrize(
    ("place", "hint"),
    [
        ({"distance_mm": 720}, Hint.CLOSER),
        ({"offset_mm": (75, 0)}, Hint.CENTRE),
        ({"motion": Motion(drift_mm_s=100)}, Hint.HOLD_STILL),
    ],
)
def test_a_face_that_is_not_ready_gets_a_hint_and_no_flash(doorway, place, hint):
    door = doorway(USB)
    door.step_up(**place)
    door.run(1)
    assert (door.view.hint, door.lit_patterns) == (hint, [])


def test_closed_eyes_and_a_photo_beside_a_face_get_a_hint_and_no_flash(doorway, networks):
    face, other = (visitor(name, networks.finder) for name in ("astronaut", "hopper"))
    door = doorway(WEBCAM)
    for actors, hint in [
        ([Actor(closed_eyes(other))], Hint.OPEN_EYES),
        (photo_beside(other, Actor(face)), Hint.ONE_AT_A_TIME),
    ]:
        door.stage(*actors)
        door.run(0.8)
        assert (door.view.hint, door.lit_patterns) == (hint, [])


def test_someone_who_leaves_in_mid_challenge_is_reported_and_is_no_attack(doorway):
    door = doorway(USB)
    door.step_up(leaves_s=0.2)
    assert door.evidence().liveness is Liveness.UNMEASURABLE
    assert len(door.lit_patterns) == LIT


@pytest.mark.parametrize(("fixes", "reason"), [(False, "exposure_not_fixed"), (True, "unsteady_light")])
def test_unsteady_light_is_blamed_on_a_camera_that_will_not_fix_its_exposure(
    doorway, monkeypatch, fixes, reason
):
    monkeypatch.setattr(Analyser, "conclude", lambda _: Analysis(Liveness.UNMEASURABLE, "unsteady_light", ""))
    door = doorway(replace(USB, fixes_exposure=fixes))
    door.step_up()
    assert door.evidence().liveness_reason == reason
