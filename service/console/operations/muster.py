"""Who is in."""

from collections import Counter
from collections.abc import Sequence

from service.attendance.kiosks import freshness
from service.attendance.muster import COLUMNS, Muster, Presence, muster
from service.console import pay_answers
from service.console.operation import Answer, Call, Download, Number, read
from service.console.paging import page_of
from service.console.roles import STAFF
from service.spreadsheets import csv_bytes

PEOPLE_SHOWN = 500


@read("/muster", STAFF, "muster.html", gives=pay_answers.Muster)
def muster_list(call: Call, offset: Number = 0) -> Answer:
    """Who has punched in and not out, by name. `unsure` is in for longer than a shift lasts.

    `visitors` are the day visitors who are checked in and have not punched.
    """
    roll = muster(call.site)
    shown, paging = page_of(_by_name(call, roll), offset, PEOPLE_SHOWN)
    return {
        "time": call.local(roll.time.timestamp()),
        "counts": Counter(state for _, state, _ in roll.present.values()),
        "present": _records(call, shown),
        "visitors": [{"person": visitor.id, "name": visitor.name} for visitor in roll.visitors],
        "paging": paging,
        "remarks": freshness(roll.kiosks, roll.time.timestamp(), call.zone),
    }


@read("/muster/download", STAFF, gives=["text/csv"])
def download_muster(call: Call) -> Download:
    """The whole list, as CSV."""
    roll = muster(call.site)
    rows = [list(record.values()) for record in _records(call, _by_name(call, roll))]
    rows += [[visitor.id, visitor.name, "visitor", None] for visitor in roll.visitors]
    return Download("muster.csv", "text/csv", csv_bytes(COLUMNS, rows))


def _by_name(call: Call, roll: Muster) -> list[Presence]:
    """Those who are not in the directory come last."""
    present, everyone = roll.present, call.shared.people.refresh(call.site)
    listed = [presence for entry in everyone if (presence := present.get(entry.id))]
    if len(listed) < len(present):
        listed += sorted(present[person] for person in present.keys() - {entry.id for entry in everyone})
    return listed


def _records(call: Call, present: Sequence[Presence]) -> list[Answer]:
    people = call.shared.people.by_id(call.site)
    rows = (
        (person, people[person].name if person in people else None, state, call.local(since_s))
        for person, state, since_s in present
    )
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]
