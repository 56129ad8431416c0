"""What becomes of a lone kiosk's hours when it joins a fleet."""

from collections import Counter
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from device.events import Event, PunchEvent
from device.wall_clock import Moment
from models.errors import Refusal
from service.attendance import review
from service.attendance.book import Book
from service.attendance.days import DAY, WEEK, Period, midnight_s
from service.attendance.elsewhere import ACTION, ClosedHours
from service.attendance.shifts import FOR_EVER_S, REACH_S, Punch, pair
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
            _require_no_flags(site, closed[-1])
            _require_settled(site, closed[-1].last + DAY)
        open_from_s = _end_s(closed[-1]) if closed else 0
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
            if closed and (hours := _closed_hours(book, person, closed[-1], first_s)):
                site.audit(ACTION, person, hours.model_dump_json())
            handed_over = sorted({punch for punch in punches if punch[0] >= first_s})
            journal.append([_as_event(person, punch) for punch in handed_over])
        book.database.set_setting(
            OWN_PUNCHES, book.database.value("SELECT coalesce(max(number), 0) FROM punches")
        )


def _end_s(period: Period) -> int:
    return midnight_s(period.last + DAY, ZoneInfo(period.zone))


def _as_event(person: str, punch: Punch) -> Event:
    time_s, direction, unsure = punch
    time = datetime.fromtimestamp(time_s, UTC)
    what = PunchEvent.checked(person=person, direction=direction, method="handed_over")
    return Event(Moment(time, time, trusted=not unsure), what)


def _closed_hours(book: Book, person: str, period: Period, open_from_s: int) -> ClosedHours | None:
    """Enough for the hub to pay none of it again, and to go on with the week's overtime."""
    kept_s = [time_s for time_s, _, _ in book.punches(person, 0, open_from_s)]
    if not kept_s:
        return None
    regular_s = Counter[date]()
    for day in book.settled(person, period.last - WEEK + DAY, period.last):
        regular_s[day.date] += day.paid_s - day.overtime_s
    end_s = max(_end_s(period), max(kept_s) + 1)  # A night shift runs on into the first open day.
    return ClosedHours(last=period.last, first_s=min(kept_s), end_s=end_s, regular_s=+regular_s)


def _require_no_flags(site: Site, period: Period) -> None:
    """They closed unpaid, to be paid once corrected, and after joining that can be done nowhere."""
    review.refresh(site)
    zone = ZoneInfo(period.zone)
    rows = site.journal.database.rows(
        "SELECT person, start_s FROM loose_shifts WHERE start_s >= ? AND start_s < ?",
        midnight_s(period.first, zone),
        _end_s(period),
    )
    if unpaid := [f"{person} on {datetime.fromtimestamp(start_s, zone):%F}" for person, start_s in rows]:
        raise Refusal(
            "unsettled_hours",
            f"The last closed period has shifts that are flagged or still going on, and so unpaid: "
            f"{some_of(unpaid)}. Correct them here, close the next period, and then join.",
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
