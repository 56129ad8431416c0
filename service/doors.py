"""Choosing doors, locking them down, and what they have heard: on a hub or a lone terminal."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from models.errors import Refusal
from service.hub import accounts
from service.site import Site

OFFLINE_AFTER_S = 100.0


def select(
    site: Site, names: Sequence[str] = (), sites: Sequence[str] = (), everywhere: bool = False
) -> list[str]:
    """The doors' names as the hub spells them. A name that is unknown refuses them all."""
    own = site.config.site
    if site.directory.role != "hub":
        known = {own.terminal: own.name}
    elif sites or everywhere or len(names) > 20:
        known = {charter.name: charter.site for charter in accounts.charters(site.directory)}
    else:
        known = {
            door.name: door.site for name in names if (door := accounts.charter_named(site.directory, name))
        }
    spelling = {name.lower(): name for name in known}
    for kind, wanted, there in (
        ("door", names, spelling),
        ("site", sites, {name.lower() for name in known.values()}),
    ):
        if unknown := [name for name in wanted if name.lower() not in there]:
            raise Refusal(
                f"no_such_{kind}",
                f"There is no {kind} {unknown[0][:70]}. `gatelight fleet status` lists them.",
            )
    at_sites = [name for name, place in known.items() if everywhere or place.lower() in map(str.lower, sites)]
    if not (names or at_sites):
        raise Refusal("no_doors", "There are no doors yet. Add one with `gatelight fleet add NAME`.")
    return list(dict.fromkeys([*(spelling[name.lower()] for name in names), *at_sites]))


def online_doors(site: Site) -> set[str]:
    sql = "SELECT terminal FROM reports WHERE online AND heard_s > ?"
    return {name for (name,) in site.journal.database.rows(sql, time.time() - OFFLINE_AFTER_S)}


def set_lockdown(site: Site, active: bool, names: Sequence[str] | None = None) -> None:
    """With no names, of every door, and of those that are added while it lasts."""
    directory, chosen = site.directory, None if names is None else select(site, names)
    with directory.transaction():
        if chosen is None or directory.role != "hub":
            directory.set_lockdown(active)
        for charter in accounts.charters(directory):
            if (chosen is None or charter.name in chosen) and charter.lockdown != active:
                accounts.put_charter(directory, charter.changed(lockdown=active))
    site.audit("lockdown" if active else "lockdown_ended", detail=", ".join(chosen or ()))


def reported_until(site: Site) -> dict[str, datetime | None]:
    """For each door, the last time at which all of its events were here."""
    if site.directory.role != "hub":
        return {site.config.site.terminal: site.timekeeper.moment().time}
    complete = dict(site.journal.database.rows("SELECT terminal, complete_s FROM reports"))
    return {charter.name: _time(complete.get(charter.name)) for charter in accounts.charters(site.directory)}


def confirmations(site: Site, ledger_position: int) -> dict[str, bool]:
    """For each door, whether the ledger is in force up to this position, and what it erased is scrubbed."""
    if site.directory.role != "hub":
        return {site.config.site.terminal: True}
    confirmed = dict(site.journal.database.rows("SELECT terminal, ledger_confirmed FROM reports"))
    return {
        door.name: confirmed.get(door.name, 0) >= ledger_position
        for door in accounts.charters(site.directory)
    }


def await_confirmations(site: Site, ledger_position: int, timeout_s: float) -> dict[str, bool]:
    deadline_s = time.monotonic() + timeout_s
    while True:
        confirmed, online = confirmations(site, ledger_position), online_doors(site)
        if all(confirmed.get(name, True) for name in online) or time.monotonic() > deadline_s:
            return confirmed
        time.sleep(0.1)


def await_version(site: Site, names: Sequence[str], timeout_s: float) -> set[str]:
    """Those of the doors that have heard of the directory as it is now, once all that are online have."""
    version, deadline_s = accounts.current_version(site.directory), time.monotonic() + timeout_s
    seen = "(report ->> '$.seen.epoch', report ->> '$.seen.revision')"
    sql = f"SELECT terminal FROM reports WHERE {seen} >= (?, ?)"
    while True:
        heard = {name for (name,) in site.journal.database.rows(sql, version.epoch, version.revision)}
        if online_doors(site).intersection(names) <= heard or time.monotonic() > deadline_s:
            return heard.intersection(names)
        time.sleep(0.05)


def _time(time_s: float | None) -> datetime | None:
    return None if time_s is None else datetime.fromtimestamp(round(time_s, 3), UTC)
