"""What a hub knows of the hours that its kiosks closed, and so paid, before they joined."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from pydantic import Field, NonNegativeInt, ValidationError

from device.record import Record
from models.errors import Refusal
from service.attendance.shifts import FOR_EVER_S, HOUR_S
from service.site import Site

ACTION = "closed_before_joining"  # of the event that carries one person's `ClosedHours` as its detail


class ClosedHours(Record):
    last: date
    """The last closed day."""
    first_s: int = Field(ge=0, le=FOR_EVER_S)
    end_s: int = Field(ge=0, le=FOR_EVER_S)
    """Their punches from `first_s` up to this stayed on the kiosk."""
    regular_s: dict[date, NonNegativeInt] = Field(max_length=7)
    """Paid time that was not overtime, on the days that may share a week with an open one."""


class ClosedElsewhere:
    def __init__(self, site: Site, among: Sequence[str] | None = None) -> None:
        self._database = site.journal.database
        self._longest_shift_s = round(site.config.attendance.longest_shift_hours * HOUR_S)
        self._hours: dict[str, dict[str, ClosedHours]] = defaultdict(dict)  # by person and kiosk
        if site.directory.role != "hub":
            return
        where = "" if among is None else "WHERE person IN (SELECT value FROM json_each(?))"
        values = () if among is None else (json.dumps(among),)
        for person, kiosk, text in self._database.rows(f"SELECT * FROM closed_elsewhere {where}", *values):
            with suppress(ValidationError):  # One door's nonsense must not stop every timesheet.
                self._hours[person][kiosk] = ClosedHours.model_validate_json(text)

    def by_kiosk(self, person: str) -> dict[str, ClosedHours]:
        return self._hours.get(person, {})

    def regular_s(self, person: str) -> dict[date, int]:
        return sum((Counter(hours.regular_s) for hours in self.by_kiosk(person).values()), Counter())

    def remarks(self, first: date, end_s: int) -> list[str]:
        """For a timesheet that lacks such hours."""
        closed = {
            kiosk: hours.last
            for by_kiosk in self._hours.values()
            for kiosk, hours in by_kiosk.items()
            if first <= hours.last and hours.first_s < end_s
        }
        return [
            f"Hours up to {last} were closed on {kiosk} before it joined, and are only in its timesheets."
            for kiosk, last in sorted(closed.items())
        ]

    def require_open(self, person: str, time_s: int) -> None:
        """A punch of those days is taken only beside one that is here, from a shift at another door."""
        for kiosk, hours in self.by_kiosk(person).items():
            if hours.first_s <= time_s < hours.end_s and not self._database.value(
                "SELECT 1 FROM punches WHERE person = ? AND time_s >= ? AND time_s < ?",
                person,
                max(time_s - self._longest_shift_s, hours.first_s),
                min(time_s + self._longest_shift_s, hours.end_s),
            ):
                raise Refusal(
                    "closed_elsewhere",
                    f"The hours of {person} up to {hours.last} were closed on {kiosk} before it joined, so "
                    "this could be paid twice. Leave it out, and settle any difference in payroll.",
                )
