"""Getting the visitor, the camera and the screen ready for the patterns."""

import math
from dataclasses import dataclass, replace

from device.attempt.booth import Booth, Script
from device.attempt.challenge import CHALLENGE_FLASHES
from device.attempt.pairing import Timing
from device.attempt.trace import Trace
from device.kiosk.view import Hint, Mode, View
from drivers.camera.protocol import Frame
from models.capture import DARK, Patch
from models.face.face import Face

BLINK_S = 0.5  # a face that is lost for less has not gone
_FRESH_S = 0.5  # an older look no longer says where the face is
_ADAPTING_S = 0.7  # the longest wait for the automatic exposure
_RESTLESS_S = 1.3  # a preview that keeps using up the flash allowance gives way to black
_METERING_LIGHT = (Patch((0.0, 0.0, 1.0, 1.0), (0.6, 0.6, 0.6)),)
_METERING_S = 1.0


@dataclass(frozen=True)
class Pose:
    face: Face
    frame: Frame
    distance_mm: float
    timing: Timing


def await_pose(booth: Booth, page: View, patience_s: float) -> Script[Pose | None]:
    """Guide the visitor on `page` until the patterns can start. None once they are gone that long."""
    feed, screen = booth.feed, booth.screen
    seen_s, posed_s, held_up_s = booth.now_s, math.inf, math.inf
    while True:
        booth.watch(eager=True)
        look = booth.watcher.latest
        if look and look.face:
            seen_s = booth.now_s
        elif booth.now_s > seen_s + BLINK_S:
            feed.release_exposure()
            posed_s = math.inf
            if booth.now_s > seen_s + patience_s:
                return None
        if look and look.posed:
            feed.period_s, posed_s = 0.0, min(posed_s, booth.now_s)
            if not booth.watcher.exposure_is_adapting or booth.now_s > posed_s + _ADAPTING_S:
                feed.hold_exposure()
        period_s = feed.frame_period_s
        if look and look.face and look.ready and booth.now_s - look.frame.time_s < _FRESH_S:
            if not screen.has_room_for(CHALLENGE_FLASHES):
                held_up_s = min(held_up_s, booth.now_s)
            elif feed.holding and period_s:
                timing = Timing.of(look.frame, period_s, screen.refresh_s)
                booth.watcher.forget()
                return Pose(look.face, look.frame, look.distance_mm, timing)
        if booth.now_s > held_up_s + _RESTLESS_S:
            screen.show_pattern(DARK)
            while not screen.has_room_for(CHALLENGE_FLASHES):
                yield
                booth.watch(eager=True)
            held_up_s = math.inf
        elif look:
            hint = look.hint if look.face else Hint.LOOK
            hint = (page.hint or Hint.HOLD_STILL) if look.posed else hint
            preview, transfer = look.frame.pixels, feed.optics.transfer
            booth.show(replace(page, hint=hint, preview=preview, transfer=transfer, face=look.face))
        yield


def await_tap(booth: Booth) -> Script[None]:
    while not booth.touches:
        booth.watch()
        booth.show(View(Mode.IDLE, touch_to_start=True))
        yield


def meter_again(booth: Booth, overexposed: Trace) -> Script[None]:
    """Let the camera choose its exposure afresh; with the screen lit, if that is what blew the face out."""
    booth.feed.release_exposure()
    if all(overexposed.clipped):
        return
    while not booth.screen.has_room_for(1):
        yield
    booth.screen.show_pattern(_METERING_LIGHT)
    yield from booth.pause(_METERING_S)
    booth.feed.hold_exposure()
    while not booth.feed.holding:
        yield
