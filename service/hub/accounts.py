"""The doors and subscribers that a hub knows. The ledger says which of them are revoked."""

import secrets
import time
from typing import TypeVar

from device.record import Record, Slug
from models.errors import Refusal
from service.fleet.messages import Charter, Version, account_name
from service.site import Site
from service.store.directory import Directory
from service.store.losses import ACCOUNT


class Subscriber(Record):
    """Another system, which may read events and statuses."""

    name: Slug
    serial: str
    certificate: str
    home_assistant: bool

    @property
    def account(self) -> str:
        return account_name(self.name, self.serial)


Account = TypeVar("Account", Charter, Subscriber)


def new_serial() -> str:
    return f"{secrets.randbits(62) + 2**62:016x}"


def revoked_serials(directory: Directory) -> set[str]:
    return directory.ledger.subjects_with(ACCOUNT)


def charters(directory: Directory) -> list[Charter]:
    """Of the doors in service, by name."""
    return _in_service(directory, Charter, "SELECT charter FROM terminals ORDER BY name")


def _in_service(directory: Directory, kind: type[Account], sql: str) -> list[Account]:
    revoked = revoked_serials(directory)
    found = (kind.model_validate_json(text) for (text,) in directory.database.rows(sql))
    return [account for account in found if account.serial not in revoked]


def charter_named(directory: Directory, name: str) -> Charter | None:
    text = directory.database.value("SELECT charter FROM terminals WHERE name = ?", name)
    charter = Charter.model_validate_json(text) if text else None
    return charter if charter and not directory.ledger.last_about(charter.serial) else None


def find_charter(directory: Directory, name: str) -> Charter:
    if charter := charter_named(directory, name):
        return charter
    raise Refusal("no_such_door", f"There is no door {name[:70]}. `gatelight fleet status` lists them.")


def put_charter(directory: Directory, charter: Charter) -> None:
    with directory.transaction():
        values = charter.name, charter.model_dump_json(), directory.note_change()
        directory.database.execute("INSERT OR REPLACE INTO terminals VALUES (?, ?, ?)", *values)


def recalled(restored: Charter, other: Charter, *, lockdown: bool) -> Charter:
    """A charter from a backup, with whatever has been set for that terminal since. No lockdown ends."""
    later = other.serial == restored.serial and other.settings_s > restored.settings_s
    settings = other.model_dump(include={"timezone", "longest_silence_s", "settings_s"}) if later else {}
    return restored.model_copy(update=settings | {"lockdown": restored.lockdown or lockdown})


def subscribers(directory: Directory) -> list[Subscriber]:
    return _in_service(directory, Subscriber, "SELECT record FROM subscribers ORDER BY name")


def shut_out(directory: Directory, serial: str) -> None:
    with directory.transaction():
        directory.ledger.enter(serial, [ACCOUNT])
        directory.note_change()


def current_version(directory: Directory) -> Version:
    return Version(epoch=directory.database.setting("epoch"), revision=directory.revision())


def begin_epoch(site: Site, above: int = 0) -> None:
    """Every door then takes the whole directory again. By the time, as a backup can be restored twice."""
    database = site.directory.database
    with database.transaction():
        database.set_setting("epoch", max(database.setting("epoch", 0) + 1, above + 1, int(time.time())))
        site.directory.note_change()
    site.journal.database.execute("UPDATE reports SET ledger_confirmed = 0")
