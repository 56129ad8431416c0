"""The time of day, and whether to believe it. A Pi has no clock of its own unless one is fitted."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

EARLIEST_S = datetime(2027, 1, 1, tzinfo=UTC).timestamp()  # this software is no older
AGREEMENT_S = 120.0
# After the clock is set back, the time for expiries runs on at this rate until the clock overtakes it.
CATCH_UP_RATE = 0.9


@dataclass(frozen=True)
class Moment:
    time: datetime  # the best estimate
    latest: datetime  # the furthest that trusted time has reached; expiries go by it
    trusted: bool = True
    boot: str = ""
    uptime_s: float = 0.0

    @property
    def was_set_back(self) -> bool:
        return (self.latest - self.time).total_seconds() > AGREEMENT_S


@dataclass(frozen=True)
class Reading:
    """What the machine says."""

    boot: str
    uptime_s: float
    system_s: float
    synchronised: bool = False  # a time server, the hub or an administrator vouches for `system_s`
    battery_clock_s: float | None = None


@dataclass(frozen=True)
class WallClock:
    """Once trusted, it counts on from the uptime, whatever is done to the system's clock."""

    boot: str = ""
    uptime_s: float = 0.0
    time_s: float = EARLIEST_S
    latest_s: float = EARLIEST_S
    trusted: bool = False

    def at(self, uptime_s: float) -> "WallClock":
        elapsed_s = max(uptime_s - self.uptime_s, 0.0)
        time_s = self.time_s + elapsed_s
        latest_s = max(self.latest_s + CATCH_UP_RATE * elapsed_s, time_s if self.trusted else EARLIEST_S)
        return replace(self, uptime_s=self.uptime_s + elapsed_s, time_s=time_s, latest_s=latest_s)

    @property
    def moment(self) -> Moment:
        time, latest = (datetime.fromtimestamp(round(s, 3), UTC) for s in (self.time_s, self.latest_s))
        return Moment(time, latest, self.trusted, self.boot, round(self.uptime_s, 3))


def step(clock: WallClock, reading: Reading) -> WallClock:
    if reading.boot != clock.boot:
        clock = WallClock(reading.boot, reading.uptime_s, clock.latest_s, clock.latest_s)
    clock = clock.at(reading.uptime_s)
    battery_agrees = (
        reading.battery_clock_s is not None
        and abs(reading.battery_clock_s - reading.system_s) <= AGREEMENT_S
        and reading.system_s >= clock.latest_s - AGREEMENT_S
    )
    if reading.system_s >= EARLIEST_S and (reading.synchronised or battery_agrees):
        return replace(clock, time_s=reading.system_s, trusted=True).at(reading.uptime_s)
    return clock if clock.trusted else replace(clock, time_s=max(clock.time_s, reading.system_s))
