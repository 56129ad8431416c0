"""`gatelight muster`."""

from service.cli.app import command
from service.cli.context import Context


@command("muster")
def muster(context: Context) -> None:
    """List who is in, by their punches or as day visitors, and how fresh that is.

    Someone who has been in for longer than a shift lasts is listed as unsure, for two days.
    """
    from datetime import UTC, datetime

    from service.attendance import muster as attendance
    from service.attendance.kiosks import freshness
    from service.attendance.timesheet import names_of

    found, zone = attendance.muster(context.site), context.site.place.zone
    names = names_of(context.site, found.present)
    heard = [time for time in found.kiosks.values() if time]
    complete = min(heard).astimezone(zone) if heard and len(heard) == len(found.kiosks) else None
    rows: list[tuple[str, str | None, str, str | None]] = [
        (person, names.get(person), state, datetime.fromtimestamp(since_s, UTC).astimezone(zone).isoformat())
        for person, state, since_s in sorted(found.present.values())
    ]
    rows += [(visitor.id, visitor.name, "visitor", None) for visitor in found.visitors]
    fresh = {"reported_until": complete and complete.isoformat(timespec="seconds")}
    records = [{**dict(zip(attendance.COLUMNS, row, strict=True)), **fresh} for row in rows]
    context.table(records, attendance.COLUMNS, empty="No one is punched in.")
    context.note(f"Listed: {len(records):,}, at {found.time.astimezone(zone):%F %R}.")
    for line in freshness(found.kiosks, found.time.timestamp(), zone):
        context.note(line)
    if context.site.directory.role == "replica":
        context.note("These are this terminal's punches only. The hub has the whole site's.")
