"""What the face process's scripts work with: the devices, the worker, and this turn's inputs.

A script is a generator. It runs a little at each turn and yields, so that it reads from top to bottom,
and the loop cancels it by dropping it.
"""

import math
from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol, TypeVar

from device.attempt.feed import Feed
from device.attempt.look import Look
from device.attempt.screen import SafeScreen
from device.attempt.visit import Visit
from device.attempt.watcher import LOOK_PERIOD_S, Watcher
from device.kiosk.view import View
from device.link import Orders, Report
from drivers.camera.protocol import Frame
from drivers.display.protocol import Touch
from models.capture import Screen
from models.face.finder import FaceFinder
from models.sighting import Sighting
from models.verdicts import Match

Result = TypeVar("Result")
Script = Generator[None, None, Result]
Identify = Callable[[Sighting, str | None], Match]

IDLE_PERIOD_S = 0.1


class Calibration(Protocol):
    """What is known of this screen and camera together, and outlasts the process."""

    @property
    def lag_s(self) -> float | None: ...
    @property
    def mirrored(self) -> bool: ...
    def keep(self, lag_s: float, mirrored: bool | None = None) -> None: ...


@dataclass(frozen=True)
class Fittings:
    panel: Screen
    touch_to_start: bool
    calibration: Calibration
    finder: FaceFinder
    identify: Identify
    local_time: Callable[[], datetime]


class Booth:
    def __init__(self, fittings: Fittings, screen: SafeScreen, feed: Feed, worker: Executor) -> None:
        self.fittings = fittings
        self.screen = screen
        self.feed = feed
        self.worker = worker
        self.visit = Visit()
        self.watcher = Watcher(fittings.finder, feed.optics, worker)
        self.room_lux: float | None = None
        self.orders = Orders()
        self.now_s = 0.0
        self.frames: list[Frame] = []
        self.touches: list[Touch] = []
        self.reports: list[Report] = []
        self.after_reporting: list[Callable[[], None]] = []  # chores that must not delay the door
        self.wake_s = math.inf  # when the script needs its next turn, if no frame brings one sooner

    def watch(self, *, eager: bool = False) -> Look | None:
        """Keep an eye on the visitor; closely if `eager` and a face is there. Returns a new look, if any."""
        if look := self.watcher.update(self.frames):
            self.visit.observe(look.face is not None, look.frame.time_s)
        latest = self.watcher.latest
        self.feed.period_s = LOOK_PERIOD_S if eager and latest and latest.face else IDLE_PERIOD_S
        return look

    def show(self, view: View) -> None:
        orders, wall_time = self.orders, self.fittings.local_time()
        clocking = None if orders.job else orders.clocking
        self.screen.show_view(
            replace(
                view, offline=orders.offline, lockdown=orders.lockdown, wall_time=wall_time, clocking=clocking
            )
        )

    def pause(self, duration_s: float) -> Script[None]:
        until_s = self.now_s + duration_s
        while self.now_s < until_s:
            yield

    def within(self, duration_s: float, script: Script[Result]) -> Script[Result | None]:
        """The script's result, or None if it takes longer."""
        until_s = self.now_s + duration_s
        while self.now_s < until_s:
            try:
                next(script)
            except StopIteration as end:
                result: Result = end.value
                return result
            yield
        return None

    def result_of(self, work: Future[Result]) -> Script[Result]:
        while not work.done():
            yield
        return work.result()
