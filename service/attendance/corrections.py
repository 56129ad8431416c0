"""Corrections. A punch is never altered: each correction is a new record that says who made it and why."""

import re
from datetime import UTC, date, datetime, tzinfo
from typing import Any

from device.events import Direction
from device.record import Identifier, Record, Text
from models.errors import Refusal
from service.attendance.book import STANDS, Book
from service.attendance.days import Calendar
from service.attendance.elsewhere import ClosedElsewhere
from service.attendance.shifts import FOR_EVER_S, HOUR_S, pair
from service.attendance.timesheet import open_book, pay_zone
from service.people.records import find
from service.site import Site
from service.times import parse_time

_CORRECT = "INSERT INTO corrections (action, person, time_s, end_s, punch, actor, why, made_s)"


class _Reason(Record):
    why: Text


class _NewPunch(Record):
    person: Identifier
    direction: Direction


def typed_time(site: Site, text: str, zone_name: str | None = None) -> datetime:
    """A time of day is required, and a zone unless the text has an offset."""
    if ":" not in text:
        raise Refusal("bad_time", f"{text[:50]!r} has no time of day. Write it as '2027-03-31 17:30'.")
    has_offset = re.search(r":.*[-+zZ]", text)
    return parse_time(text, UTC if has_offset else pay_zone(site, zone_name))


def add(site: Site, person: str, time: datetime, direction: str, why: str) -> int:
    """Returns the new punch's number."""
    book, time_s = open_book(site), int(time.timestamp())
    new = _NewPunch.checked(person=person, direction=direction.strip().lower())
    with book.database.transaction():
        if not book.punchers([new.person]):
            find(site, new.person)
        ClosedElsewhere(site, [new.person]).require_open(new.person, time_s)
        _require_effect(site, book, new, time_s)
        number: int = book.database.value(
            "INSERT INTO punches (person, time_s, direction, method) VALUES (?, ?, ?, 'correction')"
            " RETURNING number",
            new.person,
            time_s,
            new.direction,
        )
        _correct(site, "add", new.person, time_s, why, punch=number)
    return number


def void(site: Site, number: int, why: str) -> None:
    """With any copy of it, or that would take its place unseen."""
    book = open_book(site)
    with book.database.transaction():
        person, time_s, direction = _standing(book, number)
        copies = book.database.rows(
            f"SELECT number FROM punches WHERE person = ? AND time_s = ? AND direction = ? AND {STANDS}",
            person,
            time_s,
            direction,
        )
        for (copy,) in copies:
            _correct(site, "void", person, time_s, why, punch=copy)


def replace(
    site: Site, number: int, why: str, time: datetime | None = None, direction: str | None = None
) -> int:
    book = open_book(site)
    with book.database.transaction():
        person, time_s, old_direction = _standing(book, number)
        void(site, number, why)
        return add(site, person, time or datetime.fromtimestamp(time_s, UTC), direction or old_direction, why)


def approve(site: Site, person: str, day: date, why: str, zone_name: str | None = None) -> int:
    """Pay the day's shifts that are only too long or of untrusted time. It lapses if their ends change."""
    book, person = open_book(site), _NewPunch.checked(person=person, direction="in").person
    with book.database.transaction():
        calendar = Calendar(day, day, pay_zone(site, zone_name), site.config.attendance, book.periods())
        span_s, longest_s = calendar.span_s(day), calendar.rules[0].longest_shift_hours * HOUR_S
        approved = book.amendments(person, *span_s)
        shifts = [
            shift
            for shift in pair(book.punches(person, *span_s), site.config.attendance)
            if calendar.index_of(shift.start_s) == 0
            and shift.flags(longest_s, (shift.start_s, shift.last_s) in approved)
            and not shift.flags(longest_s, approved=True)
        ]
        if not shifts:
            raise Refusal(
                "nothing_to_approve",
                f"{person} has no shift on {day} that needs only approval. A missing punch must be added.",
            )
        for shift in shifts:
            _correct(site, "approve", person, shift.start_s, why, end_s=shift.last_s)
    return len(shifts)


def undo_import(site: Site, number: int, why: str) -> int:
    """Void what one import added, as after a wrong time zone. Returns how many punches that was."""
    database = open_book(site).database
    with database.transaction():
        count = database.execute(
            f"{_CORRECT} SELECT 'undo', person, time_s, NULL, number, ?, ?, ? FROM punches"
            f" WHERE import = ? AND {STANDS}",
            *_signature(site, why),
            number,
        )
        if not count:
            raise Refusal(
                "no_such_import", f"No punch of import {number} stands. See `gatelight punches list`."
            )
        site.audit("punch_import_undone", detail=f"import {number}")
    return count


def history(
    site: Site,
    zone: tzinfo | None,
    since: datetime | None = None,
    until: datetime | None = None,
    person: str | None = None,
) -> list[dict[str, Any]]:
    """Every punch, voided ones too, by person and time."""
    rows = site.journal.database.rows(
        "SELECT p.number, p.person, p.time_s, direction, method,"
        " coalesce(terminal, 'import ' || i.number || ': ' || i.file), NOT unsure, recorded_s,"
        " coalesce(a.actor, i.actor), a.why, v.actor, v.why FROM punches p"
        " LEFT JOIN imports i ON i.number = import"
        " LEFT JOIN corrections a ON a.punch = p.number AND a.action = 'add'"
        " LEFT JOIN corrections v ON v.punch = p.number AND v.action IN ('void', 'undo')"
        f" WHERE p.person {'IN (SELECT person FROM punchers)' if person is None else '= ?3'}"
        " AND p.time_s >= ?1 AND p.time_s < ?2 ORDER BY p.person, p.time_s, p.number",
        since.timestamp() if since else 0,
        until.timestamp() if until else FOR_EVER_S,
        *([] if person is None else [person]),
    )
    keys = ("number", "person", "time", "direction", "method", "source", "clock_trusted", "recorded_time")
    records = [
        dict(zip((*keys, "actor", "why", "voided_by", "voided_why"), row, strict=True)) for row in rows
    ]
    for record in records:
        record["clock_trusted"] = bool(record["clock_trusted"])
        for key in ("time", "recorded_time"):
            record[key] = (
                record[key] and datetime.fromtimestamp(record[key], UTC).astimezone(zone).isoformat()
            )
    return records


def _require_effect(site: Site, book: Book, new: _NewPunch, time_s: int) -> None:
    window_s = site.config.attendance.double_tap_s
    if any(punch[1] == new.direction for punch in book.punches(new.person, time_s - window_s, time_s + 1)):
        raise Refusal(
            "double_tap",
            f"{new.person} has a punch {new.direction} then or just before, so this one would be ignored. "
            "Correct that punch instead.",
        )


def _standing(book: Book, number: int) -> tuple[str, int, str]:
    rows = book.database.rows(
        f"SELECT person, time_s, direction FROM punches WHERE number = ? AND {STANDS}", number
    )
    if not rows:
        raise Refusal(
            "no_such_punch", f"Punch {number} does not exist, or is void. See `gatelight punches list`."
        )
    person, time_s, direction = rows[0]
    return person, time_s, direction


def _signature(site: Site, why: str) -> tuple[str, str, int]:
    if not (why := _Reason.checked(why=why).why):
        raise Refusal("no_reason", "A correction needs a reason. Say why it is made.")
    return site.actor, why, int(site.timekeeper.moment().time.timestamp())


def _correct(
    site: Site,
    action: str,
    person: str,
    time_s: int,
    why: str,
    punch: int | None = None,
    end_s: int | None = None,
) -> None:
    values = action, person, time_s, end_s, punch, *_signature(site, why)
    site.journal.database.execute(f"{_CORRECT} VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)
    site.audit(
        "shift_approved" if punch is None else f"punch_{action}ed", person, f"punch {punch}" if punch else ""
    )
