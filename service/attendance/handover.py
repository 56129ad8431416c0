"""What becomes of a lone kiosk's hours when it joins a fleet."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from device.events import Event, PunchEvent
from device.wall_clock import Moment
from models.errors import Refusal
from service.attendance.book import Book
from service.attendance.days import DAY, midnight_s
from service.attendance.shifts import FOR_EVER_S, REACH_S, pair
from service.attendance.timesheet import timesheet
from service.listing import some_of
from service.site import Site

OWN_PUNCHES = "punches_before_joining"  # a setting: the number of the last


def hand_over_hours(site: Site) -> None:
    """The hub gets the open days' punches as they stand: none that is void or was paid here."""
    journal, book = site.journal, Book(site.journal.database)
    with book.database.transaction():
        closed = book.periods()
        if closed:
            _require_settled(site, closed[-1].last + DAY)
        open_from_s = midnight_s(closed[-1].last + DAY, ZoneInfo(closed[-1].zone)) if closed else 0
        book.database.execute(
            "UPDATE events SET type = 'admin', payload = json_remove(json_set(payload, '$.type', 'admin',"
            " '$.action', 'punched_before_joining', '$.actor', 'terminal',"
            " '$.detail', json_extract(payload, '$.direction')), '$.direction', '$.method')"
            " WHERE type = 'punch'"
        )
        for person in book.punchers():
            punches = book.punches(person, open_from_s - 2 * REACH_S, FOR_EVER_S)
            starts_s = (shift.start_s for shift in pair(punches, site.config.attendance))
            first_s = next((start_s for start_s in starts_s if start_s >= open_from_s), FOR_EVER_S)
            events = []
            for time_s, direction, unsure in sorted({punch for punch in punches if punch[0] >= first_s}):
                time = datetime.fromtimestamp(time_s, UTC)
                what = PunchEvent.checked(person=person, direction=direction, method="handed_over")
                events.append(Event(Moment(time, time, trusted=not unsure), what))
            journal.append(events)
        book.database.set_setting(
            OWN_PUNCHES, book.database.value("SELECT coalesce(max(number), 0) FROM punches")
        )


def _require_settled(site: Site, first_open: date) -> None:
    """The hub does not get the closed periods, so it would never pay a change to them."""
    changes = timesheet(site, first_open, first_open).adjustments
    if owed := [f"{day.person} on {day.date}" for day in changes if any(day.amounts)]:
        raise Refusal(
            "unsettled_hours",
            f"Closed days have changed, and the difference is not yet paid: {some_of(owed)}. Settle it here "
            f"with `gatelight periods close --from {first_open} --to DATE`, and then join.",
        )
