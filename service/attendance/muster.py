"""Who is in. It only reads, so that it works on a full disk."""

from dataclasses import dataclass
from datetime import datetime

from device.person import Person
from service import doors
from service.attendance.book import Book
from service.attendance.kiosks import UP_TO_DATE_S
from service.attendance.review import index_fits
from service.attendance.shifts import HOUR_S, REACH_S, pair
from service.people import visits
from service.site import Site

COLUMNS = ("person", "name", "state", "since")

# The ID, the state and the shift's start. The state is in, break, or unsure: in for longer than a shift
# lasts, so perhaps gone without punching.
Presence = tuple[str, str, int]


@dataclass(frozen=True)
class Muster:
    time: datetime
    present: dict[str, Presence]  # by ID, in no order
    visitors: list[Person]  # checked in for the day, and not among `present`
    kiosks: dict[str, datetime | None]  # up to when each has reported


def muster(site: Site) -> Muster:
    book, rules, now = Book(site.journal.database), site.config.attendance, site.timekeeper.moment().time
    since_s, until_s = now.timestamp() - REACH_S, now.timestamp() + UP_TO_DATE_S  # a kiosk may run fast
    sure_from_s = now.timestamp() - rules.longest_shift_hours * HOUR_S
    with book.database.transaction(write=False):
        rows = book.database.rows(
            "SELECT person, iif(start_s >= ?, state, 'unsure'), start_s FROM loose_shifts"
            " WHERE start_s >= ? AND state != 'out'",
            sure_from_s,
            since_s,
        )
        present = {row[0]: row for row in rows}
        changed = book.database.rows(
            "SELECT person FROM punchers WHERE latest_s >= ?"
            " AND (unreviewed_s IS NOT NULL OR latest_s >= ? OR ?)",
            since_s,
            until_s,
            not index_fits(book, rules),
        )
        for (person,) in changed:
            present.pop(person, None)
            shifts = pair(book.punches(person, since_s - REACH_S, until_s), rules)
            if shifts and (last := shifts[-1]).state != "out" and last.start_s >= since_s:
                state = last.state if last.start_s >= sure_from_s else "unsure"
                present[person] = person, state, last.start_s
    visitors = [person for person in visits.checked_in(site, now) if person.id not in present]
    return Muster(now, present, visitors, doors.reported_until(site))
