"""`gatelight fleet` and `gatelight join`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from models.errors import SetupError
from service.cli.app import command, group
from service.cli.choosing import All, Doors, Sites, chosen, show_replies
from service.cli.context import Context

fleet = group("fleet", "On a hub: add, watch, command and revoke doors.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
Zone = Annotated[str | None, typer.Option("--timezone", metavar="ZONE", help="Such as Europe/Berlin.")]
Silence = Annotated[
    str | None,
    typer.Option(
        "--longest-silence",
        metavar="TIME",
        help="Stay locked after so long without an update: 90m, 12h, 7d or none.",
    ),
]
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


@command("add", fleet)
def add(
    context: Context,
    name: Name,
    site: Annotated[
        str | None, typer.Option("--site", metavar="SITE", help="The hub's own, if left out.")
    ] = None,
    timezone: Zone = None,
    longest_silence: Silence = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="NAME.join, if left out.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="A new terminal for a door that exists.")
    ] = False,
    adopt: Annotated[
        Path | None, typer.Option(metavar="BACKUP", help="Take over the people of this lone terminal.")
    ] = None,
) -> None:
    """Add a door, and write the file that its terminal joins with."""
    from service.hub.terminals import add_door

    fields = _settings(timezone, longest_silence) | ({"site": site} if site else {})
    file = out or Path(f"{name}.join")
    door = add_door(context.site, name, file, replace=replace, adopt=adopt, **fields)
    record = {"door": door.name, "site": door.site, "timezone": door.timezone, "file": str(file)}
    context.result(record, f"Added {door.name} at {door.site}, in the time zone {door.timezone}.")
    context.note(
        f"{file} holds its keys: move it to the terminal, and there run `gatelight join {file.name}`."
    )
    if door.lockdown:
        context.note(f"It starts in lockdown. To end that: `gatelight lockdown off {door.name}`.")
    if not any(
        rule.door.lower() in ("*", door.name.lower()) for rule in context.site.directory.rulebook().rules
    ):
        context.note(f"No one may pass it yet. Try `gatelight rules add GROUP --door {door.name}`.")


@command("join")
def join(
    context: Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="From `gatelight fleet add` on the hub.")],
    forget_people: Annotated[
        bool, typer.Option("--forget-people", help="Erase the people that the hub has not taken over.")
    ] = False,
) -> None:
    """Make this terminal a door of a fleet. The file is used up, as it holds the door's keys."""
    from service.fleet.joining import join

    door = join(context.site, Path(file), forget_people=forget_people)
    record = {"file": file, "door": door.name, "site": door.site}
    context.result(record, f"This terminal is now {door.name} at {door.site}. Start it with `gatelight run`.")
    try:
        Path(file).unlink()
    except OSError:
        context.warn(f"Remove {file} yourself: it holds this door's keys.")


@command("set", fleet)
def change(
    context: Context,
    names: Doors = None,
    sites: Sites = None,
    everywhere: All = False,
    timezone: Zone = None,
    longest_silence: Silence = None,
) -> None:
    """Change doors' time zone, or how long they may go without an update."""
    from service.hub.keys import require_hub
    from service.hub.terminals import change_doors

    require_hub(context.site)
    if not (fields := _settings(timezone, longest_silence)):
        raise SetupError("usage", "Nothing would change. Give --timezone or --longest-silence.")
    doors = change_doors(context.site, chosen(context, names, sites, everywhere), **fields)
    records = [
        {"door": door.name} | door.model_dump(include={"timezone", "longest_silence_s"}) for door in doors
    ]
    context.table(records, ["door", "timezone", "longest_silence_s"])


@command("status", fleet)
def status(context: Context, names: Doors = None, sites: Sites = None) -> None:
    """Show each door's state and health, and which have not yet heard of a revocation."""
    from service.cli.door_table import show_doors

    show_doors(context, chosen(context, names, sites, False) if names or sites else None)


@command("revoke", fleet)
def revoke(context: Context, name: Name) -> None:
    """Shut out a stolen or retired terminal, or a subscriber, and list whose templates it held."""
    from service.attendance.timesheet import names_of
    from service.hub import terminals

    held = terminals.revoke(context.site, name)
    context.note(f"{name} is shut out. It held the face templates of {len(held)} people.")
    names = names_of(context.site, held)
    if records := [{"door": name, "id": person_id, "name": names.get(person_id)} for person_id in held]:
        context.table(records, ["id", "name"])


@command("renew", fleet)
def renew(context: Context, names: Doors = None, sites: Sites = None, everywhere: All = False) -> None:
    """Renew certificates now; with --all, the broker's too. A running hub does so a year ahead."""
    from service.hub import broker, certificates, terminals
    from service.hub.keys import require_hub

    require_hub(context.site)
    broker.refresh(context.site, renew=everywhere)
    doors = terminals.renew(context.site, chosen(context, names, sites, everywhere))
    records = [
        {"door": door.name, "expires": str(certificates.expiry(door.certificate).date())} for door in doors
    ]
    context.table(records, ["door", "expires"])


@command("subscriber", fleet)
def subscriber(
    context: Context,
    name: Name,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="NAME, if left out.")] = None,
    home_assistant: Annotated[
        bool, typer.Option("--home-assistant", help="Let it use discovery and the chosen unlock buttons.")
    ] = False,
) -> None:
    """Make a certificate for another system to read events and statuses. It replaces any of that name."""
    from service.hub.terminals import add_subscriber

    folder, settings = out or Path(name), context.config.hub
    add_subscriber(context.site, name, folder, home_assistant=home_assistant)
    files = f"--cafile {folder}/authority.crt --cert {folder}/client.crt --key {folder}/client.key"
    example = f"mosquitto_sub -h {settings.hosts[0]} -p {settings.port} {files} -t 'gatelight/+/+/event'"
    context.result(
        {"subscriber": name, "folder": str(folder)}, f"Its keys are in {folder}. Try:\n  {example}"
    )


@command("self-test", fleet)
def self_test(context: Context, names: Doors = None, sites: Sites = None, everywhere: All = False) -> None:
    """Have doors test their devices, storage, clock, camera and screen. No lock is released."""
    from service import commands
    from service.fleet.messages import SelfTest

    show_replies(context, commands.give(context.site, chosen(context, names, sites, everywhere), SelfTest()))


@command("restart", fleet)
def restart(context: Context, names: Doors = None, sites: Sites = None, everywhere: All = False) -> None:
    """Restart doors' daemons, and wait until they are back."""
    from service import commands
    from service.fleet.messages import Restart

    show_replies(context, commands.give(context.site, chosen(context, names, sites, everywhere), Restart()))


@command("change", fleet)
def roll_out(
    context: Context,
    kind: Annotated[Literal["config", "models", "software"], typer.Argument(case_sensitive=False)],
    source: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", help="Part of a config, a folder of models, or a release's tar archive."
        ),
    ],
    names: Doors = None,
    sites: Sites = None,
    everywhere: All = False,
    first: Annotated[int, typer.Option(min=1, help="So many doors try it before the rest.")] = 1,
    settle: Annotated[float, typer.Option(metavar="SECONDS", help="How long a door must stay well.")] = 20,
    within: Annotated[float, typer.Option(metavar="SECONDS", help="How long it has to become well.")] = 120,
) -> None:
    """Change doors' config, models or software. A door that comes back unwell undoes it, sparing the rest."""
    from service import commands, doors
    from service.hub.rollout import roll_out

    site = context.site
    ids = roll_out(
        site,
        kind,
        source,
        chosen(context, names, sites, everywhere),
        first=first,
        settle_s=settle,
        within_s=within,
    )
    online = doors.online_doors(site)
    now = [each for each in ids if commands.outcome(site, each).door in online]
    context.note("The hub carries on if you stop watching; `gatelight fleet commands` shows how it stands.")
    show_replies(context, now)
    if len(now) < len(ids):
        context.note(f"{len(ids) - len(now)} doors are offline. They take it if they return within a week.")


@command("commands", fleet)
def list_commands(context: Context, last: Annotated[int, typer.Option(min=1, max=10**6)] = 50) -> None:
    """List the latest commands, who gave them and how they ended."""
    from datetime import datetime

    from service import commands

    zone = context.site.place.zone
    records = [
        {
            "time": datetime.fromtimestamp(found.given_s, zone)
            .astimezone(zone)
            .isoformat(timespec="seconds"),
            "command": found.action.kind,
        }
        | found.model_dump(include={"id", "door", "actor", "state", "reason", "message", "findings"})
        for found in commands.recent(context.site, last)
    ]
    context.table(records, ["time", "door", "command", "actor", "state", "message"], empty="No commands yet.")


def _settings(timezone: str | None, longest_silence: str | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"timezone": timezone} if timezone else {}
    if longest_silence is not None:
        spelled = longest_silence.strip().lower()
        parts = re.fullmatch(
            r"([0-9]{1,9}(?:\.[0-9]+)?) ?(s|sec|seconds?|m|min|minutes?|h|hours?|d|days?)", spelled
        )
        if not parts and spelled != "none":
            raise SetupError(
                "usage",
                f"Cannot read {longest_silence[:30]!r} as a time. Write it like 90m, 12h, 7d or none.",
            )
        fields["longest_silence_s"] = parts and float(parts[1]) * _UNITS_S[parts[2][0]]
    return fields
