"""The list of every loss of access. It only grows, so a restore can replay what its backup never saw."""

import json
import logging
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from device.record import Record
from service.files import write_atomically
from service.store.database import Database

EMPTY_DIGEST = "0" * 32
SUBJECT_DIGITS = 16

log = logging.getLogger(__name__)


def subject_of(uid: str) -> str:
    """Half of a person's random ID. The other half keys the hashes of what they lost."""
    return uid[:SUBJECT_DIGITS]


class Revocation(Record):
    id: str = Field(pattern="^[0-9a-f]{32}$")
    subject: str = Field(max_length=SUBJECT_DIGITS)
    """Half of a person's random ID, an account's serial number, "rules", a schedule's hash or a day."""
    losses: tuple[Annotated[str, Field(max_length=60)], ...] = Field(max_length=50_000)
    signature: str | None = Field(None, max_length=100)
    """The hub's, so that a door can hand the entry back to a restored hub."""

    def content(self) -> bytes:
        return json.dumps([self.id, self.subject, self.losses]).encode()


class Ledger:
    """The directory's owner also keeps a copy in a plain file, which outlives a damaged database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._file = ledger_file(database.path.parent)

    def size(self) -> int:
        return int(self._database.value("SELECT max(position) FROM ledger") or 0)

    def digest(self) -> str:
        return (
            self._database.value("SELECT digest FROM ledger ORDER BY position DESC LIMIT 1") or EMPTY_DIGEST
        )

    def position_of(self, digest: str) -> int | None:
        """How many of the first entries make up a ledger with this digest, if any do."""
        found: int | None = self._database.value("SELECT position FROM ledger WHERE digest = ?", digest)
        return 0 if digest == EMPTY_DIGEST else found

    def last_about(self, uid: str) -> int:
        sql = "SELECT max(position) FROM ledger WHERE subject = ?"
        return int(self._database.value(sql, subject_of(uid)) or 0)

    def losses_of(self, subject: str) -> list[list[str]]:
        rows = self._database.rows("SELECT losses FROM ledger WHERE subject = ?", subject)
        return [json.loads(losses) for (losses,) in rows]

    def subjects_with(self, loss: str) -> set[str]:
        rows = self._database.rows("SELECT subject FROM ledger WHERE losses = ?", json.dumps([loss]))
        return {subject for (subject,) in rows}

    def after(self, position: int, limit: int = -1) -> list[Revocation]:
        rows = self._database.rows(
            "SELECT id, subject, losses, signature FROM ledger WHERE position > ? ORDER BY position LIMIT ?",
            position,
            limit,
        )
        return [
            Revocation(id=row[0], subject=row[1], losses=json.loads(row[2]), signature=row[3]) for row in rows
        ]

    def enter(self, subject: str, losses: Sequence[str]) -> None:
        """Call within the transaction that takes the access away."""
        if losses:
            self.add(Revocation(id=secrets.token_hex(16), subject=subject, losses=tuple(losses)))
            self._database.after_commit(self.copy_to_file)

    def add(self, entry: Revocation) -> bool:
        """False if it was here already."""
        digest = f"{int(self.digest(), 16) ^ int(entry.id, 16):032x}"
        values = entry.id, entry.subject, json.dumps(entry.losses), entry.signature, digest
        return bool(
            self._database.execute("INSERT OR IGNORE INTO ledger VALUES (NULL, ?, ?, ?, ?, ?)", *values)
        )

    def copy_to_file(self) -> None:
        """A failure here must not undo a revocation; the next one catches up."""
        try:
            with self._database.transaction():
                copied = self._database.setting("ledger_copied", 0) if self._file.exists() else 0
                lines = "".join(
                    f"\n{entry.model_dump_json(exclude_none=True)}" for entry in self.after(copied)
                )
                if not self._file.exists():
                    write_atomically(self._file, b"")
                with self._file.open("a", encoding="utf-8") as file:
                    file.write(lines)
                    file.flush()
                    os.fsync(file.fileno())
                self._database.set_setting("ledger_copied", self.size())
        except OSError as error:
            log.warning("Cannot copy the ledger to %s: %s", self._file, error.strerror)


def ledger_file(state_folder: Path) -> Path:
    return state_folder / "ledger.jsonl"


def read_ledger_file(file: Path) -> list[Revocation]:
    entries = []
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with suppress(ValidationError):  # A power cut tore this line, and it was written again below.
            entries.append(Revocation.model_validate_json(line))
    return entries
