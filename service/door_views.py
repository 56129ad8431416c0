"""How the doors are, with what deserves a warning: a hub's whole fleet, or a lone terminal's one door."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from device.record import Record
from device.wall_clock import AGREEMENT_S
from models.errors import Refusal
from service.doors import online_doors
from service.fleet.messages import Report, Version
from service.health import Health, measure
from service.hub import accounts
from service.hub.certificates import WARN_WITHIN
from service.mqtt.status import Status
from service.site import Site
from service.terminal import control

HOT_C, LOW_DISK_BYTES, MANY_RETRIES = 80.0, 200_000_000, 0.3


class DoorView(Record):
    name: str
    site: str
    timezone: str | None
    online: bool = False
    last_heard: datetime | None = None
    status: Status | None = None
    """As it last reported it."""
    health: Health | None = None
    backlog: int = 0
    """Events that wait at the door."""
    lockdown: bool = False
    """As ordered; `status` says whether it is in force."""
    up_to_date: bool = True
    revocations_unheard: int = 0
    events_lost: int = 0
    clock_error_s: float | None = None
    longest_silence_s: float | None = None
    certificate_expires: datetime | None = None
    warnings: tuple[str, ...] = ()


def list_doors(site: Site) -> list[DoorView]:
    views = _fleet(site) if site.directory.role == "hub" else [_own_door(site)]
    return [view.model_copy(update={"warnings": _warnings(view)}) for view in views]


def _own_door(site: Site) -> DoorView:
    config, journal, now = site.config, site.journal, site.timekeeper.moment().time
    status, room_lux = None, None
    with suppress(Refusal):
        status, room_lux = (
            control.ask(site.state, question) for question in (control.GetStatus(), control.GetRoomLux())
        )
    return DoorView(
        name=config.site.terminal,
        site=config.site.name,
        timezone=str(zone) if (zone := site.place.zone) else None,
        online=status is not None,
        last_heard=now if status else None,
        status=status,
        health=measure(site, now.timestamp(), room_lux),
        backlog=journal.last_sequence() - journal.delivered_sequence() if config.mqtt.host else 0,
        lockdown=site.directory.in_lockdown(),
    )


def _fleet(site: Site) -> list[DoorView]:
    database, directory = site.journal.database, site.directory
    version, ledger_size, online = (
        accounts.current_version(directory),
        directory.ledger.size(),
        online_doors(site),
    )
    lost = dict(database.rows("SELECT terminal, sum(last - first + 1) FROM gaps GROUP BY 1"))
    reports = {
        name: rest
        for name, *rest in database.rows(
            "SELECT reports.terminal, report, heard_s, ledger_confirmed, coalesce(stored, 0)"
            " FROM reports LEFT JOIN streams"
            " ON streams.terminal = reports.terminal AND journal = report ->> '$.journal'"
        )
    }
    return [
        DoorView(
            name=charter.name,
            site=charter.site,
            timezone=charter.timezone,
            online=charter.name in online,
            lockdown=charter.lockdown,
            longest_silence_s=charter.longest_silence_s,
            events_lost=lost.get(charter.name, 0),
            **(
                _reported(version, ledger_size, *reports[charter.name])
                if charter.name in reports
                else {"up_to_date": False}
            ),
        )
        for charter in accounts.charters(directory)
    ]


def _reported(
    version: Version, ledger_size: int, text: str, heard_s: float, confirmed: int, stored: int
) -> dict[str, Any]:
    report = Report.model_validate_json(text, extra="ignore")
    return {
        "last_heard": datetime.fromtimestamp(round(heard_s, 3), UTC),
        "status": report.status,
        "health": report.health,
        "backlog": max(report.last_sequence - stored, 0),
        "up_to_date": report.position.version == version,
        "revocations_unheard": max(ledger_size - confirmed, 0),
        "clock_error_s": round(report.health.time_s - heard_s, 1) if report.health else None,
        "certificate_expires": report.certificate_expires,
    }


def _warnings(door: DoorView) -> tuple[str, ...]:
    status, health, expires = door.status, door.health, door.certificate_expires
    tests = {
        f"It has not heard of {door.revocations_unheard} revocation(s).": door.revocations_unheard,
        f"{door.events_lost} of its events are lost.": door.events_lost,
        "It has not heard of its lockdown's change.": status and status.lockdown != door.lockdown,
        "Its clock is not trusted.": status and status.clock_trusted is False,
        f"Its clock is {door.clock_error_s} s off the hub's.": abs(door.clock_error_s or 0) > AGREEMENT_S,
        "It is too hot. Shade or ventilate it.": health and (health.temperature_c or 0) >= HOT_C,
        "Its disk is nearly full.": health and health.disk_free_bytes < LOW_DISK_BYTES,
        "Many faces need a retry. Shade it from strong light.": health
        and (health.retry_rate or 0) > MANY_RETRIES,
        f"Its certificate expires on {expires and expires.date()}. It is renewed once the door is online; "
        "after that day, add it again with --replace.": expires and expires < datetime.now(UTC) + WARN_WITHIN,
    }
    return (*((status and status.faults) or {}).values(), *(text for text, holds in tests.items() if holds))
