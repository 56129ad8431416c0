"""Finding the flagged days and the unfinished shifts of a large site without going through everyone."""

from datetime import date

from service.attendance.book import Book
from service.attendance.days import Calendar, Day, is_closed
from service.attendance.shifts import FOR_EVER_S, HOUR_S, REACH_S, pair
from service.attendance.timesheet import check_dates, open_book, pay_zone, timesheet
from service.config.attendance import PayRules
from service.site import Site

_PEOPLE_PER_COMMIT = 500


def refresh(site: Site) -> None:
    """Bring the index of loose shifts up to date. It costs little when little has changed."""
    book, rules = Book(site.journal.database), site.config.attendance
    database = book.database
    if not index_fits(book, rules):
        with database.transaction():
            database.execute("UPDATE punchers SET unreviewed_s = 0")
            database.set_setting("reviewed_under", _pairing_rules(rules))
    waiting = "SELECT person, unreviewed_s FROM punchers WHERE unreviewed_s IS NOT NULL LIMIT ?"
    while database.rows(waiting, 1):
        with database.transaction():
            for person, unreviewed_s in database.rows(waiting, _PEOPLE_PER_COMMIT):
                _review(book, person, unreviewed_s - REACH_S, rules)


def index_fits(book: Book, rules: PayRules) -> bool:
    return bool(book.database.setting("reviewed_under") == _pairing_rules(rules))


def flagged_days(
    site: Site, first: date, last: date, zone_name: str | None = None, offset: int = 0, limit: int = 50
) -> tuple[int, list[Day]]:
    """How many open days are flagged, and a page of them, oldest first. Running shifts are left out."""
    calendar, book = _calendar(site, first, last, zone_name), open_book(site)
    refresh(site)
    closed, now_s = book.periods(), site.timekeeper.moment().time.timestamp()
    where = "FROM loose_shifts WHERE start_s >= ?1 AND start_s < ?2 AND (flagged_from_s < ?3 OR start_s > ?3)"
    total, days = 0, list[Day]()
    for index, day in enumerate(calendar.dates):
        if is_closed(day, closed):
            continue
        values = *calendar.starts_s[index : index + 2], now_s
        count = book.database.value(f"SELECT count(DISTINCT person) {where}", *values)
        skipped, room = max(offset - total, 0), offset + limit - max(total, offset)
        if skipped < count and room > 0:
            sql = f"SELECT DISTINCT person {where} ORDER BY +person LIMIT ?4 OFFSET ?5"
            people = [row[0] for row in book.database.rows(sql, *values, room, skipped)]
            days += timesheet(site, day, day, zone_name, people).days
        total += count
    return total, days


def people_with_punches(
    site: Site, first: date, last: date, zone_name: str | None = None, after: str = "", limit: int = 50
) -> list[str]:
    starts_s = _calendar(site, first, last, zone_name).starts_s
    rows = site.journal.database.rows(
        "SELECT person FROM punchers WHERE person > ?1 AND (EXISTS"
        " (SELECT 1 FROM punches WHERE person = punchers.person AND time_s >= ?2 AND time_s < ?3)"
        " OR unsettled_s < ?2 AND EXISTS (SELECT 1 FROM periods) OR EXISTS (SELECT 1 FROM closed_days"
        " WHERE person = punchers.person AND booked BETWEEN ?4 AND ?5 AND booked != day))"
        " ORDER BY person LIMIT ?6",
        *(after, starts_s[0], starts_s[-1], first.toordinal(), last.toordinal(), limit),
    )
    return [row[0] for row in rows]


def _calendar(site: Site, first: date, last: date, zone_name: str | None) -> Calendar:
    check_dates(first, last)
    return Calendar(first, last, pay_zone(site, zone_name), site.config.attendance, open_book(site).periods())


def _pairing_rules(rules: PayRules) -> list[float]:
    return [rules.longest_shift_hours, rules.double_tap_s]


def _review(book: Book, person: str, since_s: int, rules: PayRules) -> None:
    longest_s = round(rules.longest_shift_hours * HOUR_S)
    shifts = pair(book.punches(person, since_s - REACH_S, FOR_EVER_S), rules)
    approved = book.amendments(person, since_s, FOR_EVER_S)
    loose = []
    for shift in shifts:
        flags = shift.flags(longest_s, (shift.start_s, shift.last_s) in approved)
        if flags and shift.start_s >= since_s:
            is_last = shift is shifts[-1]
            flagged_from_s = shift.start_s + longest_s if is_last and flags == ("missing_out",) else 0
            loose.append((person, shift.start_s, shift.state if is_last else "out", flagged_from_s))
    book.database.execute("DELETE FROM loose_shifts WHERE person = ? AND start_s >= ?", person, since_s)
    book.database.execute_many("INSERT OR REPLACE INTO loose_shifts VALUES (?, ?, ?, ?)", loose)
    book.database.execute("UPDATE punchers SET unreviewed_s = NULL WHERE person = ?", person)
