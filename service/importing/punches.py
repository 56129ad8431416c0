"""Taking another clock's records."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cache, lru_cache, partial

from models.errors import Refusal
from service.attendance.book import Book
from service.attendance.elsewhere import ClosedElsewhere
from service.attendance.timesheet import named_zone, names_of, open_book
from service.importing import cells
from service.importing.dates import year_first
from service.importing.table import Layout, Row, TableFile, read_table
from service.listing import some_of
from service.site import Site
from service.times import parse_time

LAYOUT = Layout(
    {
        "person": f"id, person id, {cells.STAFF_NUMBER_HEADERS}",
        "time": "timestamp, date time, punch time, clock time, time utc, timestamp utc, utc time",
        "direction": "type, punch, punch type, in out, status, state, action, event",
        "date": "day, punch date",
        "timezone": "tz, utc offset",
    },
    required=("person", "time", "direction"),
)
_PUNCHES_PER_COMMIT = 20_000  # so that a kiosk beside the import is not kept waiting
_DIRECTIONS = {
    word: direction
    for direction, words in {
        "in": "in i clockin checkin punchin signin cin overtimein otin kommen entrada "
        "breakend endbreak lunchend endlunch mealend endmeal pauseende",
        "out": "out o clockout checkout punchout signout cout overtimeout otout gehen salida",
        "break": "break breakstart startbreak breakout breakin pause pausa "
        "lunch lunchstart startlunch lunchout lunchin meal mealstart startmeal mealout mealin",
    }.items()
    for word in words.split()
}
_WITH_OFFSET = re.compile(r"2[0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9:.]{5,15}(?:Z|[-+][0-9]{2}:[0-9]{2})")
_CLOCK_ONLY = re.compile(
    r"[0-9]{1,2}[:.][0-9]{2}(?::[0-9.]+)? ?(?:[ap]\.?m\.?|z|[-+][0-9:]+)?", re.IGNORECASE
)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+][0-9]{2}:?[0-9]{2})", re.IGNORECASE)
_HEADED_UTC = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z]| ?[-+])", re.IGNORECASE)

Punches = dict[str, set[tuple[int, str]]]


@dataclass
class PunchReport:
    number: int | None = None  # of the import, if it added anything
    added: int = 0
    known: int = 0  # here already, or twice in the file
    refused: list[tuple[int, Refusal]] = field(default_factory=list)  # by line
    remarks: list[str] = field(default_factory=list)


def import_punches(
    site: Site, file: TableFile, zone_name: str | None = None, dry_run: bool = False
) -> PunchReport:
    """A punch that is here already is not added again, even if it has been voided since."""
    book, zone, report = open_book(site), named_zone(site, zone_name), PunchReport()
    table, elsewhere = read_table(file, LAYOUT), ClosedElsewhere(site)
    person_of = lru_cache(None, typed=True)(partial(cells.person_id, digits=file.id_digits))
    direction_of = cache(_direction)
    is_utc = _HEADED_UTC.search(table.headers["time"])
    zone_of = cache(lambda cell: UTC if is_utc else _zone(site, cell) if cell else zone)
    punches: Punches = defaultdict(set)
    lines: dict[str, list[int]] = defaultdict(list)
    for row in table.rows:
        try:
            if row.fault:
                raise row.fault
            punch = _time_s(row, zone_of, file.date_order), direction_of(row.cells.get("direction", ""))
            person = person_of(row.cells.get("person", ""))
            elsewhere.require_open(person, punch[0])
            punches[person].add(punch)
            lines[person].append(row.line)
        except Refusal as refusal:
            report.refused.append((row.line, refusal.with_traceback(None)))
    for person, misspelt in _misspelt_ids(site, punches).items():
        del punches[person]
        report.refused += ((line, misspelt) for line in lines.pop(person))
    report.refused.sort(key=lambda refused: refused[0])
    for people in _batches(punches):
        with book.database.transaction(write=not dry_run):
            new = [(person, *punch) for person in people for punch in _new(book, person, punches[person])]
            if new and not dry_run:
                report.number = report.number or _begin(site, file.name)
                book.database.execute_many(
                    "INSERT INTO punches (person, time_s, direction, method, import)"
                    " VALUES (?, ?, ?, 'import', ?)",
                    ((*punch, report.number) for punch in new),
                )
        report.added += len(new)
    report.known = sum(map(len, lines.values())) - report.added
    report.remarks = [*table.remarks, *_about_strangers(site, punches)]
    return report


def _time_s(row: Row, zone_of: Callable[[str], tzinfo | None], date_order: str | None) -> int:
    text = row.cells.get("time", "")
    if not text:
        raise Refusal("bad_time", "The time is empty. Fill it in, or delete the row.")
    if _WITH_OFFSET.fullmatch(text):
        try:
            return int(datetime.fromisoformat(text).timestamp())
        except ValueError:
            pass  # It is explained below.
    if row.cells.get("date") and _CLOCK_ONLY.fullmatch(text):
        text = f"{year_first(row.cells['date'], date_order).split()[0]} {text}"
    spelt = year_first(cells.text_of(text, "time"), date_order)
    clock = spelt.partition(" ")[2]
    if not clock:
        raise Refusal("bad_time", f"{text!r} has no time of day. Write it as 2027-03-31T08:30+02:00.")
    zone = UTC if {*"z+-"} & {*clock} else zone_of(row.cells.get("timezone", ""))
    if zone is None:
        remedy = "Add --timezone Europe/Berlin, say, or set site.timezone."
        raise Refusal("no_timezone", f"The time {text!r} has no offset, so it needs a time zone. {remedy}")
    return int(parse_time(spelt, zone).timestamp())


def _zone(site: Site, cell: str) -> tzinfo | None:
    if offset := _OFFSET.fullmatch(cell):
        with suppress(ValueError):
            return datetime.strptime(offset[1], "%z").tzinfo
    return named_zone(site, cell)


def _direction(cell: str) -> str:
    if direction := _DIRECTIONS.get(
        "".join(filter(str.isalnum, unicodedata.normalize("NFKC", cell).lower()))
    ):
        return direction
    raise Refusal("bad_direction", f"The direction is {cell[:50]!r}. Write in, out or break.")


def _batches(punches: Punches) -> Iterator[list[str]]:
    """No one's punches are split, so that an import that is cut short leaves no shift without its breaks."""
    batch, count = [], 0
    for person in sorted(punches):
        batch.append(person)
        count += len(punches[person])
        if count >= _PUNCHES_PER_COMMIT:
            yield batch
            batch, count = [], 0
    yield batch


def _new(book: Book, person: str, punches: set[tuple[int, str]]) -> list[tuple[int, str]]:
    known = book.database.rows(
        "SELECT time_s, direction FROM punches WHERE person = ? AND time_s BETWEEN ? AND ?"
        " AND NOT EXISTS (SELECT 1 FROM corrections WHERE punch = punches.number AND action = 'undo')",
        person,
        min(punches)[0],
        max(punches)[0],
    )
    return sorted(punches.difference(known))


def _begin(site: Site, file_name: str) -> int:
    name = file_name.encode(errors="replace").decode()
    number: int = site.journal.database.value(
        "INSERT INTO imports VALUES (NULL, ?, ?, ?) RETURNING number",
        name,
        site.actor,
        int(site.timekeeper.moment().time.timestamp()),
    )
    site.audit("punches_imported", detail=f"import {number}")
    return number


def _misspelt_ids(site: Site, punches: Punches) -> dict[str, Refusal]:
    """Hours booked to 123 would be missing from the wage of 00123."""
    ids = {row[0] for row in site.directory.database.rows("SELECT id FROM people")}
    known, misspelt = {cells.without_zeros(person): person for person in ids}, {}
    for person in punches.keys() - ids:
        try:
            cells.check_zeros(person, known, listed=())
        except Refusal as refusal:
            misspelt[person] = refusal.with_traceback(None)
    return misspelt


def _about_strangers(site: Site, punches: Punches) -> list[str]:
    strangers = sorted(punches.keys() - names_of(site, punches).keys())
    if not strangers:
        return []
    remarks = [f"Not in the directory, and kept all the same: {some_of(strangers)}."]
    padded = {
        cells.without_zeros(known): known
        for known in Book(site.journal.database).punchers()
        if known.startswith("0")
    }
    if short := next((stranger for stranger in strangers if stranger in padded), None):
        remarks.append(
            f"{short} may be {padded[short]} without its zeros. If so, `gatelight punches undo` this import, "
            f"and import with --id-digits {len(padded[short])}."
        )
    return remarks
