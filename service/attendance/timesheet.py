"""A timesheet: open days from the punches, closed days as they were closed, and adjustments to those."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from zoneinfo import ZoneInfo

from models.errors import Refusal
from service import doors
from service.attendance.book import Book
from service.attendance.days import DAY, WEEK, Calendar, Day, Period, differences, is_closed, tally
from service.attendance.elsewhere import ClosedElsewhere
from service.attendance.kiosks import behind, freshness
from service.attendance.shifts import REACH_S, pair
from service.config.attendance import PayRules
from service.config.site import zone_name as spelt_zone
from service.listing import some_of
from service.site import Site

MAX_DAYS = 3700


@dataclass
class Timesheet:
    first: date
    last: date
    zone: ZoneInfo
    rules: PayRules
    periods: list[Period]  # every closed one
    kiosks: dict[str, datetime | None]  # up to when each has reported
    days: list[Day] = field(default_factory=list)
    adjustments: list[Day] = field(default_factory=list)  # differences, dated by the closed day they adjust
    booked: list[date] = field(default_factory=list)  # the day on which each of those counts
    names: dict[str, str] = field(default_factory=dict)  # of those who are in the directory
    remarks: list[str] = field(default_factory=list)
    complete_s: float = math.inf  # later punches may be waiting in a kiosk

    def is_closed(self, day: date) -> bool:
        return is_closed(day, self.periods)

    def adjust(self, changes: Sequence[Day], booked: date) -> None:
        self.booked += [booked] * len(changes)
        self.adjustments += changes


def open_book(site: Site, reading_until: date = date.max) -> Book:
    """A fleet's kiosk can only read, and only what it closed while it was alone."""
    book = Book(site.journal.database)
    if site.directory.role == "replica":
        closed = book.periods()
        if not closed or reading_until > closed[-1].last:
            but = f" Timesheets up to {closed[-1].last} are still here." if closed else ""
            raise Refusal(
                "hub_keeps_hours",
                f"This terminal belongs to a fleet and holds only its own punches. Run this on the hub.{but}",
            )
    return book


def named_zone(site: Site, zone_name: str | None) -> ZoneInfo | None:
    """Never the machine's own zone: on a server that is often UTC, and hours would move between days."""
    try:
        return ZoneInfo(spelt_zone(zone_name)) if zone_name else site.config.site.zone
    except ValueError as error:
        raise Refusal("bad_timezone", f"{error}.") from error


def pay_zone(site: Site, zone_name: str | None = None) -> ZoneInfo:
    if zone := named_zone(site, zone_name):
        return zone
    if periods := open_book(site, date.min).periods():
        return ZoneInfo(periods[-1].zone)
    raise Refusal(
        "no_timezone", "Days need a time zone. Add --timezone Europe/Berlin, say, or set site.timezone."
    )


def names_of(site: Site, people: Collection[str]) -> dict[str, str]:
    sql = (
        "SELECT id, coalesce(json_extract(record, '$.name'), '') FROM people"
        " WHERE id IN (SELECT value FROM json_each(?))"
    )
    return dict(site.directory.database.rows(sql, json.dumps(list(people))))


def check_dates(first: date, last: date) -> None:
    if last < first:
        raise Refusal("bad_period", f"The period ends ({last}) before it begins ({first}). Swap the dates.")
    if (last - first).days >= MAX_DAYS:
        raise Refusal("bad_period", f"A period has at most {MAX_DAYS} days. Check the years.")


def timesheet(
    site: Site,
    first: date,
    last: date,
    zone_name: str | None = None,
    people: Sequence[str] | None = None,
    rules: PayRules | None = None,
) -> Timesheet:
    check_dates(first, last)
    book, zone = open_book(site, last), pay_zone(site, zone_name)
    now_s = site.timekeeper.moment().time.timestamp()
    with book.database.transaction(write=False):
        sheet = Timesheet(
            first, last, zone, rules or site.config.attendance, book.periods(), doors.reported_until(site)
        )
        punchers, elsewhere = book.punchers(people), ClosedElsewhere(site, people)
        reader = _Reader(book, elsewhere, sheet, now_s)
        calendar = reader.calendar(first, last)
        for person in punchers:
            reader.read_days(person, calendar)
        if sheet.periods:
            reader.read_adjustments(punchers)
    everyone = {day.person for days in (sheet.days, sheet.adjustments) for day in days}
    sheet.names = names_of(site, everyone)
    if strangers := sorted(everyone - sheet.names.keys()):
        sheet.remarks.append(f"Not in the directory, and counted all the same: {some_of(strangers)}.")
    if unknown := sorted(set(people or ()) - punchers.keys()):
        sheet.remarks.append(f"No punch has ever been recorded for: {some_of(unknown)}.")
    sheet.remarks += elsewhere.remarks(first, calendar.starts_s[-1])
    waiting_s = behind(sheet.kiosks, now_s)
    sheet.complete_s = min((waiting_s[name] for name in book.kiosks() & waiting_s.keys()), default=math.inf)
    sheet.remarks += freshness(sheet.kiosks, now_s, zone)
    return sheet


class _Reader:
    def __init__(self, book: Book, elsewhere: ClosedElsewhere, sheet: Timesheet, now_s: float) -> None:
        self._book, self._elsewhere, self._sheet, self._now_s = book, elsewhere, sheet, now_s

    def calendar(self, first: date, last: date) -> Calendar:
        sheet = self._sheet
        return Calendar(first - WEEK, last, sheet.zone, sheet.rules, sheet.periods)

    def read_days(self, person: str, calendar: Calendar) -> None:
        sheet = self._sheet
        first, last = sheet.first, sheet.last
        if not sheet.periods or first > sheet.periods[-1].last:
            sheet.days += self._live(person, calendar, first)
            return
        days = self._book.closed_days(person, first, last)
        if not (sheet.is_closed(first) and sheet.is_closed(last)):
            days += (day for day in self._live(person, calendar, first) if not sheet.is_closed(day.date))
        sheet.days += sorted(days, key=lambda day: day.date)

    def read_adjustments(self, punchers: dict[str, int | None]) -> None:
        """What is not yet settled counts on the first open day, so it is in one period and no other."""
        sheet, book = self._sheet, self._book
        for period in sheet.periods:
            if sheet.first <= period.first <= sheet.last:
                for person in punchers:
                    sheet.adjust(book.closed_adjustments(person, period.first, period.first), period.first)
        first_open = sheet.periods[-1].last + DAY
        pending = self._pending(punchers)
        if sheet.first <= first_open <= sheet.last:
            sheet.adjust(pending, first_open)
        elif pending:
            sheet.remarks.append(
                f"Closed days that have changed since: {len(pending):,}. "
                f"They are adjustments in the timesheet that includes {first_open}."
            )

    def _pending(self, punchers: dict[str, int | None]) -> list[Day]:
        periods = self._sheet.periods
        first, last = max(periods[0].first, self._book.adjustable_from()), periods[-1].last
        calendar = self.calendar(min(first, last), last)
        pending = []
        for person, unsettled_s in punchers.items():
            if unsettled_s is not None and unsettled_s - REACH_S < calendar.starts_s[-1]:
                since = max(calendar.dates[max(calendar.index_of(unsettled_s - REACH_S), 0)], first)
                pending += differences(
                    self._live(person, calendar, since), self._book.settled(person, since, last)
                )
        return pending

    def _live(self, person: str, calendar: Calendar, first: date) -> list[Day]:
        span_s = calendar.span_s(first)
        shifts = pair(self._book.punches(person, *span_s), self._sheet.rules)
        amendments = self._book.amendments(person, *span_s)
        days = tally(person, shifts, amendments, calendar, self._now_s, self._elsewhere.regular_s(person))
        return [day for day in days if day.date >= first]
