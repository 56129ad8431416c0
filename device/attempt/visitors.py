"""The scripts for people at the door: attempts, results and the PIN pad."""

import secrets
from typing import get_args

from device.attempt.booth import Booth, Script
from device.attempt.challenge import draw_challenge
from device.attempt.look import Look, as_srgb
from device.attempt.measuring import keep_lag, measure
from device.attempt.posing import await_tap
from device.kiosk.view import Action, Hint, Mode, View
from device.link import Choice, Chosen, Claim, Evidence, Outcome, PinEntered
from device.pins import MAX_DIGITS
from models.sighting import Sighting
from models.verdicts import Liveness

EVIDENCE_LIFE_S = 2.0
_TAP_LASTS_S = 10.0
_DECISION_S = 0.2  # the screen waits this long for the door's answer before it shows anything else
_QUEUE_CHECK_S = 1.0
_CHOICES: dict[str, Chosen] = {choice: Chosen(choice) for choice in get_args(Choice)}


def rest(booth: Booth, hint: Hint | None) -> Script[None]:
    while True:
        booth.watch()
        booth.show(View(Mode.IDLE, hint))
        yield


def serve_faces(booth: Booth) -> Script[None]:
    while True:
        if booth.fittings.touch_to_start:
            yield from await_tap(booth)
            yield from booth.within(_TAP_LASTS_S, _await_face(booth, View(Mode.IDLE, Hint.LOOK)))
        else:
            yield from _await_next_visitor(booth)
            yield from _await_face(booth, View(Mode.IDLE))
        yield from _attempt(booth, None)


def serve_punch(booth: Booth) -> Script[None]:
    """The touch that chose a direction was a request, even from someone who has just had a result."""
    booth.visit.reopen()
    yield from serve_faces(booth)


def take_choices(booth: Booth) -> None:
    """Report the touches on attendance mode's buttons, and leave the script the others."""
    for touch in list(booth.touches) if booth.orders.clocking else ():
        action = booth.screen.button_at(Mode.IDLE, touch) or booth.screen.button_at(Mode.GUIDE, touch)
        if choice := _CHOICES.get(action or ""):
            booth.reports.append(choice)
            booth.touches.remove(touch)


def confirm_claim(booth: Booth, claim: Claim) -> Script[None]:
    if booth.fittings.touch_to_start:
        yield from await_tap(booth)
    while not (yield from _attempt(booth, claim)):
        yield


def show_outcome(booth: Booth, outcome: Outcome) -> Script[None]:
    if outcome.granted:
        booth.visit.parting_hint = None  # there is nothing to try again
    for _ in _attend(booth):
        booth.show(View(Mode.RESULT, outcome=outcome))
        yield


def take_pin(booth: Booth) -> Script[None]:
    digits = ""
    for _ in _attend(booth):
        for touch in booth.touches:
            key = booth.screen.button_at(Mode.PIN, touch) or ""
            if key.isdigit():
                digits = (digits + key)[:MAX_DIGITS]
            elif key == Action.ERASE:
                digits = digits[:-1]
            elif key == Action.CANCEL or (key == Action.ENTER and digits):
                booth.reports.append(PinEntered(digits if key == Action.ENTER else ""))
                digits = ""
        is_id = booth.orders.clocking and booth.orders.clocking.asks_id
        booth.show(View(Mode.PIN, pin_length=len(digits), typed_id=digits if is_id else ""))
        yield


def _attend(booth: Booth) -> Script[None]:
    """Someone who came by card is at the door all along, seen or not, and must not be flashed afterwards."""
    by_face = booth.visit.served and booth.visit.by_face
    while True:
        booth.watch()
        if not by_face:
            booth.visit.serve(by_face=False)
        yield


def _attempt(booth: Booth, claim: Claim | None) -> Script[bool]:
    """False if the visitor left before there was anything to report."""
    result = yield from measure(booth, draw_challenge, View(Mode.GUIDE))
    if result is None:
        return False
    claim_id, claimed = (claim.id, claim.person) if claim else (None, None)
    match = None
    if result.liveness is Liveness.LIVE and result.sighting:
        naming = booth.worker.submit(booth.fittings.identify, result.sighting, claimed)
        match = yield from booth.result_of(naming)
        booth.visit.people.add(match.person)
    deadline_s = result.trial.flips_s[-1] + EVIDENCE_LIFE_S
    booth.reports.append(
        Evidence(secrets.token_hex(8), deadline_s, result.liveness, result.reason, match, claim_id)
    )
    unsure = result.liveness is Liveness.UNMEASURABLE
    booth.visit.serve(by_face=True, parting_hint=Hint.USE_CARD if unsure else Hint.STEP_AWAY)
    booth.feed.release_exposure()
    booth.after_reporting.append(lambda: keep_lag(booth, result))
    yield from booth.pause(_DECISION_S)
    return True


def _await_face(booth: Booth, view: View) -> Script[None]:
    while not ((look := booth.watch()) and look.face):
        booth.show(view)
        yield


def _await_next_visitor(booth: Booth) -> Script[None]:
    """Until whoever had the last result has left, taps the screen, or gives way to someone enrolled."""
    visit, check_s = booth.visit, booth.now_s
    while visit.served and not booth.touches:
        look = booth.watch()
        if look and look.posed and visit.by_face and visit.people and booth.now_s >= check_s:
            person = yield from booth.result_of(booth.worker.submit(_name, booth, look))
            check_s = booth.now_s + _QUEUE_CHECK_S
            if person and person not in visit.people:
                visit.people.add(person)
                break
        booth.show(View(Mode.IDLE, visit.parting_hint))
        yield
    visit.reopen()


def _name(booth: Booth, look: Look) -> str | None:
    """Who this seems to be, with no proof of life: enough to start an attempt, and never reported."""
    sighting = look.face and Sighting(as_srgb(look.frame, booth.feed.optics), look.face)
    return booth.fittings.identify(sighting, None).person if sighting else None
