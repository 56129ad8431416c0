"""The doors as a table, with what needs attention below it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from service.cli.context import Context
from service.door_views import DoorView, list_doors
from service.hub import accounts, certificates
from service.timekeeper import verdict

_COLUMNS = ["door", "site", "online", "state", "people", "directory", "backlog", "version"]


def show_doors(context: Context, names: Sequence[str] | None) -> None:
    doors = [door for door in list_doors(context.site) if names is None or door.name in names]
    records = [door.model_dump(mode="json") if context.as_json else _row(door) for door in doors]
    context.table(records, _COLUMNS, empty="No doors yet. Add one with `gatelight fleet add NAME`.")
    for door in () if context.as_json else doors:
        for warning in door.warnings:
            context.note(f"{door.name}: {warning}")
    if names is None and context.site.directory.role == "hub":
        _warn_of_hub(context, doors)


def _row(door: DoorView) -> dict[str, object]:
    status, heard = door.status, door.last_heard
    state = (
        [status.lock, status.door, status.lockdown and "lockdown", *(status.alarms or ())] if status else []
    )
    away = f"not since {heard.astimezone():%F %R}" if heard else "never"
    return {
        "door": door.name,
        "site": door.site,
        "online": "yes" if door.online else away,
        "state": [part for part in state if part],
        "people": door.health and door.health.people,
        "directory": "REVOCATIONS UNHEARD"
        if door.revocations_unheard
        else "current"
        if door.up_to_date
        else "behind",
        "backlog": door.backlog,
        "version": status and status.version,
    }


def _warn_of_hub(context: Context, doors: Sequence[DoorView]) -> None:
    site = context.site
    own = {
        name: (site.state.hub_folder / f"{name}.crt").read_text("ascii")
        for name in ("authority", "broker", "hub")
    }
    remedies = dict.fromkeys(own, "gatelight fleet renew --all") | {
        "authority": "gatelight hub init, in a new folder"
    }
    for subscriber in accounts.subscribers(site.directory):
        own[name := f"subscriber {subscriber.name}"] = subscriber.certificate
        remedies[name] = f"gatelight fleet {name}"
    for name, certificate in own.items():
        if (expires := certificates.expiry(certificate)) < datetime.now(UTC) + certificates.WARN_WITHIN:
            context.note(f"The certificate of the {name} expires on {expires.date()}. Run: {remedies[name]}")
    if not site.timekeeper.moment().trusted:
        context.note(f"The hub gives its doors no time. {verdict(site.timekeeper.moment())}")
    if doors and not any(door.online for door in doors):
        context.note("No door is online. Check that `gatelight hub run` runs.")
