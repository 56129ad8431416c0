"""The retention periods. The daemon and the hub run them by themselves."""

from collections import Counter
from datetime import date, datetime, timedelta

from device.person import Person
from models.errors import Refusal
from service.attendance.book import Book
from service.attendance.days import WEEK, midnight_s
from service.attendance.handover import OWN_PUNCHES
from service.people.records import erasing
from service.site import Site

# So that a mistyped end date, a wrong sync or a clock that jumps can be put right before it costs a face.
NOTICE = timedelta(days=7)
_ROWS_PER_COMMIT = 2000


def face_is_due(site: Site, person: Person) -> bool:
    periods = filter(None, (site.config.retention.leaver_face_days, _person_days(site, person)))
    return _is_over(person, min(periods, default=0), site.timekeeper.moment().time)


def person_is_due(site: Site, person: Person) -> bool:
    return _is_over(person, _person_days(site, person), site.timekeeper.moment().time)


def apply_retention(site: Site) -> Counter[str]:
    """Returns how many of each thing went."""
    moment = site.timekeeper.moment()
    gone: Counter[str] = Counter()
    if not moment.trusted:
        return gone
    if site.directory.role == "replica":  # The hub decides about people, and holds the punches for good.
        gone["punches"] = _forget_delivered_punches(site)
    else:
        gone += _forget_people(site, moment.time)
        if not _time_has_leapt(site, moment.time):
            gone["events"] = _forget_events(site, moment.time)
            gone["punches"] = _forget_pay(site, moment.time.date())
    return +gone


def _time_has_leapt(site: Site, now: datetime) -> bool:
    """Within the notice period. A time server that gave the wrong year would otherwise empty the journal."""
    database, now_s, notice_s = site.directory.database, now.timestamp(), NOTICE.total_seconds()
    last_s, leapt_s = database.setting("retention_times", [now_s, 0])
    if now_s - last_s > notice_s:
        leapt_s = now_s
    database.set_setting("retention_times", [now_s, leapt_s])
    return bool(0 <= now_s - leapt_s < notice_s)


def _person_days(site: Site, person: Person) -> int:
    periods = site.config.retention
    return periods.visitor_days if person.visitor else periods.leaver_days


def _is_over(person: Person, days: int, now: datetime) -> bool:
    return bool(days and person.valid_until and now - timedelta(days) >= person.valid_until)


def _forget_people(site: Site, now: datetime) -> Counter[str]:
    directory, gone = site.directory, Counter[str]()
    for person in _long_lapsed(site, now):
        whole = person_is_due(site, person)
        if not (whole or (face_is_due(site, person) and (person.consent or directory.has_face(person.id)))):
            continue
        with erasing(site, person.id, "person_expired" if whole else "face_expired") as current:
            if current != person:
                raise Refusal("changed_meanwhile", f"{person.id} was changed just now, and is kept.")
            if whole:
                directory.remove_person(person.id)
            else:
                directory.remove_face(person.id)
                directory.put_person(person.changed(consent=None))
        gone["people" if whole else "faces"] += 1
    return gone


def _long_lapsed(site: Site, now: datetime) -> list[Person]:
    """Those whose access was already seen to have ended, at this same time, a notice period ago."""
    database = site.directory.database
    until = "json_extract(record, '$.valid_until')"
    with database.transaction():
        database.execute(
            f"DELETE FROM lapsed WHERE until IS NOT (SELECT {until} FROM people WHERE id = person)"
        )
        database.execute(
            f"INSERT OR IGNORE INTO lapsed SELECT id, {until}, ?1 FROM people WHERE unixepoch({until}) <= ?1",
            now.timestamp(),
        )
    rows = database.rows(
        "SELECT record FROM lapsed JOIN people ON id = person WHERE noticed_s <= ?",
        (now - NOTICE).timestamp(),
    )
    return [Person.model_validate_json(record) for (record,) in rows]


def _forget_events(site: Site, now: datetime) -> int:
    """A terminal with a broker keeps what it has not delivered."""
    days, journal = site.config.retention.events_days, site.journal
    is_outbox = site.directory.role == "lone" and site.config.mqtt.host
    kept_after = journal.delivered_sequence() if is_outbox else journal.last_sequence()
    where = "time_ms < ? AND (journal != ? OR sequence <= ?)"
    before_ms = 1000 * (now - timedelta(days)).timestamp()
    return _delete(site, "events", where, before_ms, journal.id, kept_after) if days else 0


def _forget_delivered_punches(site: Site) -> int:
    """A fleet's kiosk keeps a punch for as long as its event. Those from its time alone stay."""
    where = (
        "number > ? AND NOT EXISTS (SELECT 1 FROM events WHERE type = 'punch' AND person = punches.person"
        " AND time_ms BETWEEN 1000 * time_s AND 1000 * time_s + 999)"
    )
    return _delete(site, "punches", where, site.journal.database.setting(OWN_PUNCHES, 0))


def _forget_pay(site: Site, today: date) -> int:
    years, book = site.config.retention.pay_records_years, Book(site.journal.database)
    old = [period for period in book.periods() if (today - period.last).days > 366 * years]
    if not years or not old:
        return 0
    last = old[-1].last
    # Two weeks' hours stay, since the first days that are kept take their overtime from them.
    first_kept = last - 2 * WEEK
    before_s = midnight_s(first_kept, None)
    book.database.set_setting("adjustable_from", last.toordinal() + 1)
    book.database.execute("DELETE FROM closed_days WHERE booked <= ?", last.toordinal())
    sql = "DELETE FROM closed_elsewhere WHERE json_valid(hours) AND hours ->> 'last' < ?"
    book.database.execute(sql, str(first_kept))
    where, since_s = "time_s >= ? AND time_s < ?", midnight_s(old[0].first, None)
    count = _delete(site, "punches", where, since_s, before_s)
    _delete(site, "corrections", where, since_s, before_s)
    book.database.execute("DELETE FROM loose_shifts WHERE start_s >= ? AND start_s < ?", since_s, before_s)
    return count


def _delete(site: Site, table: str, where: str, *values: object) -> int:
    """A little at a time, so that no door waits."""
    page = f"SELECT rowid FROM {table} WHERE {where} LIMIT {_ROWS_PER_COMMIT}"
    sql = f"DELETE FROM {table} WHERE rowid IN ({page})"
    count = 0
    while deleted := site.journal.database.execute(sql, *values):
        count += deleted
    return count
