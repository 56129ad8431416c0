"""Timesheets, corrections and closing a period."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import takewhile
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from device.events import Direction
from models.errors import Refusal
from service.attendance import closing, corrections, review
from service.attendance.days import DAY, Period, is_closed, midnight_s
from service.attendance.export import timesheet_csv, timesheet_xlsx
from service.attendance.records import adjustment_records, day_records, total_records
from service.attendance.timesheet import Timesheet, check_dates, names_of, pay_zone, timesheet
from service.console import answers, pay_answers
from service.console.operation import Answer, Call, Date, Download, Number, Time, change, read
from service.console.operations.events import Who
from service.console.paging import paging
from service.console.roles import CLERKS
from service.people import records
from service.times import parse_date

FLAGGED_SHOWN, PEOPLE_SHOWN, PERSON_DAYS_SHOWN, MOST_DAYS = 10, 25, 1600, 366
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

Zone = Annotated[str, Field(description="Such as Europe/Berlin. Needed only without site.timezone.")]
Day = Annotated[str, Field(description="With this, `time` is only the time of day.")]
Why = Annotated[str, Field(description="The reason, which is kept with the correction.")]


@dataclass(frozen=True)
class _Span:
    first: date
    last: date
    zone: ZoneInfo
    closed: list[Period]

    def record(self) -> Answer:
        return {
            "first": str(self.first),
            "last": str(self.last),
            "timezone": self.zone.key,
            "closed": is_closed(self.first, self.closed) and is_closed(self.last, self.closed),
            "month_before": _month_record(self.first.replace(day=1) - DAY),
            "month_after": _month_record(_month(self.first)[1] + DAY),
        }


@read("/timesheets", CLERKS, "timesheets.html", gives=pay_answers.Timesheets)
def list_timesheets(
    call: Call,
    first: Date = "",
    last: Date = "",
    timezone: Zone = "",
    q: Annotated[str, Field(description="Part of a name or an ID.")] = "",
    after: Annotated[str, Field(description="The `more_after` of the page before.")] = "",
    offset: Annotated[Number, Field(description="Into the flagged days.")] = 0,
) -> Answer:
    """A page of the flagged days, and a page of people's totals. By default, of the first open month."""
    site, span = call.site, _span(call, first, last, timezone)
    period = span.first, span.last, span.zone.key
    total, flagged = review.flagged_days(site, *period, offset, FLAGGED_SHOWN)
    size = min(PEOPLE_SHOWN, PERSON_DAYS_SHOWN // ((span.last - span.first).days + 1))
    if q.strip():
        found = sorted({q.strip(), *(entry.id for entry in call.shared.people.search(site, q))})
        people = found[bisect_left(found, after + "\0") :][: size + 1]
    else:
        people = review.people_with_punches(site, *period, after, size + 1)
    sheet = timesheet(site, *period, people[:size])
    names = names_of(site, {day.person for day in flagged})
    return span.record() | {
        "flagged": list(day_records(replace(sheet, days=flagged, names=names))),
        "flagged_paging": paging(total, offset, FLAGGED_SHOWN),
        "totals": list(total_records(sheet)),
        "more_after": people[size - 1] if len(people) > size else None,
        "remarks": sheet.remarks,
        "periods": [
            {
                "first": str(one.first),
                "last": str(one.last),
                "time": call.local(one.closed_s),
                "actor": one.actor,
            }
            for one in reversed(span.closed)
        ],
    }


@read("/timesheet", CLERKS, "timesheet.html", gives=pay_answers.Timesheet)
def show_timesheet(call: Call, person: Who, first: Date = "", last: Date = "", timezone: Zone = "") -> Answer:
    """One person's days, adjustments and punches, the voided ones too."""
    site, span = call.site, _span(call, first, last, timezone)
    person = call.shared.people.resolve(site, person)
    sheet = timesheet(site, span.first, span.last, span.zone.key, [person])
    # A night shift's last punches fall on the next day.
    edges = (
        datetime.fromtimestamp(midnight_s(day, span.zone), span.zone)
        for day in (span.first, span.last + 2 * DAY)
    )
    punches = corrections.history(site, span.zone, next(edges), next(edges), person)
    punches = list(
        takewhile(lambda one: one["time"][:10] <= str(span.last) or _ends_a_shift(one, sheet), punches)
    )
    return span.record() | {
        "person": person,
        "name": sheet.names.get(person) if punches or sheet.days else records.find(site, person).name,
        "days": list(day_records(sheet)),
        "adjustments": list(adjustment_records(sheet)),
        "total": next(total_records(sheet), None),
        "punches": punches,
        "remarks": sheet.remarks,
    }


@read("/timesheets/download", CLERKS, gives=["text/csv", XLSX])
def download_timesheets(
    call: Call, first: Date, last: Date, timezone: Zone = "", format: Literal["csv", "xlsx"] = "csv"
) -> Download:
    """Everyone's days and totals, as a file."""
    sheet = timesheet(call.site, parse_date(first), parse_date(last), timezone or None)
    write, media_type = (timesheet_xlsx, XLSX) if format == "xlsx" else (timesheet_csv, "text/csv")
    call.site.audit("timesheet_exported", detail=f"{sheet.first} to {sheet.last}")
    return Download(f"timesheet {sheet.first} to {sheet.last}.{format}", media_type, write(sheet))


@change("/punches/add", CLERKS, gives=answers.DoneToNumber)
def add_punch(
    call: Call, person: str, time: Time, direction: Direction, why: Why, date: Day = "", timezone: Zone = ""
) -> Answer:
    """Add a punch that is missing."""
    number = corrections.add(call.site, person, _time(call, date, time, timezone), direction, why)
    return {"number": number, "message": "The punch is added."}


@change("/punches/replace", CLERKS, gives=answers.DoneToNumber)
def replace_punch(
    call: Call,
    number: Number,
    why: Why,
    time: Time = "",
    direction: Direction | None = None,
    date: Day = "",
    timezone: Zone = "",
) -> Answer:
    """Void a punch, and add one with another time or direction."""
    new = corrections.replace(
        call.site, number, why, _time(call, date, time, timezone) if time else None, direction
    )
    return {"number": new, "message": "The punch is corrected."}


@change("/punches/void", CLERKS, gives=answers.DoneToNumber)
def void_punch(call: Call, number: Number, why: Why) -> Answer:
    """Void a punch. It stays on record."""
    corrections.void(call.site, number, why)
    return {"number": number, "message": "The punch is void."}


@change("/punches/undo-import", CLERKS, gives=answers.DoneToCount)
def undo_punch_import(call: Call, number: Number, why: Why) -> Answer:
    """Void every punch that one import added."""
    count = corrections.undo_import(call.site, number, why)
    return {"count": count, "message": f"Punches voided: {count:,}."}


@change("/timesheet/approve", CLERKS, gives=answers.DoneToCount)
def approve_day(call: Call, person: str, date: Date, why: Why, timezone: Zone = "") -> Answer:
    """Pay a day's shifts that are only too long, or timed by an untrusted clock."""
    count = corrections.approve(call.site, person, parse_date(date), why, timezone or None)
    return {"count": count, "message": "The shift is approved."}


@change("/timesheets/close", CLERKS, gives=answers.Done)
def close_period(
    call: Call,
    first: Date,
    last: Date,
    timezone: Zone = "",
    force: Annotated[bool, Field(description="Even with flagged days, or a kiosk that is behind.")] = False,
) -> Answer:
    """Close a period for good. Later corrections become adjustments in the next."""
    period = closing.close(call.site, parse_date(first), parse_date(last), timezone or None, force)
    return {"message": f"The days from {period.first} to {period.last} are closed."}


def _ends_a_shift(punch: Answer, sheet: Timesheet) -> bool:
    """Whether a punch of the day after the period may belong to its last shift."""
    if not sheet.days or (last := sheet.days[-1]).date != sheet.last:
        return False
    return bool(last.flags) or datetime.fromisoformat(punch["time"]).timestamp() <= (last.last_s or 0)


def _time(call: Call, day: str, text: str, timezone: str) -> datetime:
    has_date = text.strip()[:4].isdigit()
    return corrections.typed_time(call.site, text if has_date else f"{day} {text.strip()}", timezone or None)


def _span(call: Call, first: str, last: str, timezone: str) -> _Span:
    zone, closed = pay_zone(call.site, timezone or None), closing.periods(call.site)
    if first:
        start = parse_date(first)
    elif last or not closed:
        start = (parse_date(last) if last else call.now.astimezone(zone).date()).replace(day=1)
    else:
        start = closed[-1].last + DAY
    end = parse_date(last) if last else _month(start)[1]
    check_dates(start, end)
    if (end - start).days >= MOST_DAYS:
        raise Refusal("bad_period", f"A page shows at most {MOST_DAYS} days. Choose fewer.")
    return _Span(start, end, zone, closed)


def _month(day: date) -> tuple[date, date]:
    first = day.replace(day=1)
    return first, (first + timedelta(days=31)).replace(day=1) - DAY


def _month_record(day: date) -> Answer:
    first, last = _month(day)
    return {"first": str(first), "last": str(last)}
