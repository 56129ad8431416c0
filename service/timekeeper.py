"""Feeds the wall clock with the machine's readings, and carries it across restarts and reboots."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from device import wall_clock
from device.events import ClockEvent
from device.wall_clock import AGREEMENT_S, Moment, Reading, WallClock
from drivers import time_of_day
from drivers.clock import Clock, SystemClock
from service.config.site import ClockConfig
from service.files import write_atomically

SAVE_EVERY_S = 600.0
_SAVED = TypeAdapter(WallClock)

log = logging.getLogger(__name__)


def read_machine(config: ClockConfig) -> Reading:
    vouched = config.trust == "system" or time_of_day.synchronised()
    battery_s = None if vouched else time_of_day.battery_clock_s()
    return Reading(time_of_day.boot_id(), time.monotonic(), time.time(), vouched, battery_s)


def load_clock(file: Path) -> WallClock:
    try:
        return _SAVED.validate_json(file.read_bytes())
    except (OSError, ValueError):
        return WallClock()


def restore_system_clock(
    file: Path, system_s: float, set_clock: Callable[[float], None] = time_of_day.set_system_clock
) -> bool:
    """Move a clock that booted in the past up to the last trusted time, or no certificate would be valid."""
    saved = load_clock(file)
    floor_s = min(saved.time_s, saved.latest_s)
    if behind := system_s < floor_s - AGREEMENT_S:
        set_clock(floor_s)
    return behind


class Timekeeper:
    def __init__(self, file: Path, read: Callable[[], Reading], clock: Clock | None = None) -> None:
        self._file, self._read, self._clock = file, read, clock or SystemClock()
        self._wall = wall_clock.step(load_clock(file), read())
        self._announced: bool | None = None
        self._boot_time_s: float | None = None  # by the hub's clock
        self._saved_at_s = float("-inf")

    def moment(self) -> Moment:
        return self._wall.at(self._clock.now_s()).moment

    def step(self) -> ClockEvent | None:
        """Take a reading. Returns an event at the start, when trust is gained and when the time jumps."""
        reading = self._read()
        if self._boot_time_s is not None and not reading.synchronised:
            reading = replace(reading, system_s=self._boot_time_s + reading.uptime_s, synchronised=True)
        before, self._wall = self._wall.at(reading.uptime_s), wall_clock.step(self._wall, reading)
        step_s = self._wall.time_s - before.time_s
        news = self._announced != self._wall.trusted or abs(step_s) > AGREEMENT_S
        self._announced = self._wall.trusted
        if news or reading.uptime_s - self._saved_at_s >= SAVE_EVERY_S:
            self.save()
        return ClockEvent(step_s=round(step_s, 3)) if news else None

    def offer(self, time_s: float, uptime_s: float) -> None:
        """The hub's time, which counts from the next step unless a time server vouches for the machine's."""
        self._boot_time_s = time_s - uptime_s

    def vouch(self) -> None:
        """Take the system's time as right, even if an earlier trusted time was later."""
        reading = replace(self._read(), synchronised=True)
        self._wall, self._announced = wall_clock.step(WallClock(), reading), None

    def save(self) -> None:
        self._saved_at_s = self._clock.now_s()
        try:
            write_atomically(self._file, _SAVED.dump_json(self._wall.at(self._saved_at_s)))
        except OSError as error:
            log.warning("Cannot save the time to %s: %s", self._file, error.strerror)


def verdict(moment: Moment) -> str:
    """The clock's standing in plain words, with the remedy if it needs one."""
    if not moment.trusted:
        return (
            "Nothing vouches for the clock, so events are flagged and access that depends on the time "
            "is denied. Let it reach a time server, fit a clock battery, "
            "or check `date` and run `gatelight clock confirm`."
        )
    if moment.was_set_back:
        return (
            f"The clock was set back, and expiries still go by {moment.latest:%F %R} UTC. "
            "If the clock is right now, run `gatelight clock confirm`."
        )
    return "The clock is trusted."
