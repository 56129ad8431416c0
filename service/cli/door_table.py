"""The doors as a table, with what needs attention below it."""

from collections.abc import Sequence

from service.cli.context import Context
from service.door_views import DoorView, list_doors
from service.hub.attention import hub_warnings

_COLUMNS = ["door", "site", "online", "state", "people", "directory", "backlog", "version"]


def show_doors(context: Context, names: Sequence[str] | None) -> None:
    doors = [door for door in list_doors(context.site) if names is None or door.name in names]
    records = [door.model_dump(mode="json") if context.as_json else _row(door) for door in doors]
    context.table(records, _COLUMNS, empty="No doors yet. Add one with `gatelight fleet add NAME`.")
    for door in () if context.as_json else doors:
        for warning in door.warnings:
            context.note(f"{door.name}: {warning}")
    if names is None and context.site.directory.role == "hub":
        for warning in hub_warnings(context.site, doors):
            context.note(warning)


def _row(door: DoorView) -> dict[str, object]:
    status, heard = door.status, door.last_heard
    state = (
        [status.lock, status.door, status.lockdown and "lockdown", *(status.alarms or ())] if status else []
    )
    away = f"not since {heard.astimezone():%F %R}" if heard else "never"
    freshness = "current" if door.up_to_date else "behind"
    return {
        "door": door.name,
        "site": door.site,
        "online": "yes" if door.online else away,
        "state": [part for part in state if part],
        "people": door.health and door.health.people,
        "directory": "REVOCATIONS UNHEARD" if door.revocations_unheard else freshness,
        "backlog": door.backlog,
        "version": status and status.version,
    }
