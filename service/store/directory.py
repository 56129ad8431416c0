"""People, their credentials and the rules. Faces are in `templates.py`."""

import json
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from device.person import Person
from device.pins import Pins
from device.rules import LONE_RULEBOOK, Rulebook
from models.errors import Refusal
from service.store import hours, losses
from service.store.database import Database
from service.store.ledger import Ledger, Revocation, subject_of
from service.store.vault import CROPS_OF, LIT_FACE_OF, PIN_OF, Vault

Role = Literal["lone", "hub", "replica"]


class Directory:
    """Every change raises the revision, so that readers can follow by differences."""

    def __init__(self, path: Path, key_file: Path) -> None:
        self.database = Database(path, "directory", twinned=True)
        self.vault = Vault(key_file, self.database)
        self.transaction = self.database.transaction
        self.ledger = Ledger(self.database)
        self._rulebook = (0, LONE_RULEBOOK)
        self._following = False

    def close(self) -> None:
        self.database.close()

    @property
    def role(self) -> Role:
        role: Role = self.database.setting("role", "lone")
        return role

    def require_owner(self) -> None:
        if not self._following and self.role == "replica":
            raise Refusal(
                "hub_owns_directory",
                "This terminal belongs to a fleet, whose hub owns its people, rules and lockdown. "
                "Run the same command on the hub.",
            )

    @contextmanager
    def following(self) -> Iterator[None]:
        """A transaction whose changes were decided before: a replica takes them, and the ledger has them."""
        with self.transaction():
            before, self._following = self._following, True
            try:
                yield
            finally:
                self._following = before

    def replay(self, entries: Iterable[Revocation], *, superseded: Container[str] = ()) -> list[Revocation]:
        """Put in force the entries that are new here, and return them.

        Subjects that are `superseded` get their present records within the same transaction.
        """
        with self.following():
            new = [entry for entry in entries if self.ledger.add(entry)]
            for entry in new:
                if entry.subject not in superseded and not hours.is_about_hours(entry.subject):
                    self._take_away(entry.subject, set(entry.losses))
            if edited := {entry.subject for entry in new if hours.is_about_hours(entry.subject)}:
                self.set_rulebook(hours.after_edits(self.ledger, self.rulebook(), sorted(edited)))
            if new:
                self.note_change()
            return new

    def _take_away(self, subject: str, lost: set[str]) -> None:
        sql = "SELECT record FROM people WHERE substr(json_extract(record, '$.uid'), 1, 16) = ?"
        if subject == losses.RULES:
            self.set_rulebook(losses.rules_after_losses(self.rulebook(), lost))
        elif (person := self._one(sql, subject)) and losses.ERASED in lost:
            self.remove_person(person.id)
        elif person:
            self.put_person(losses.after_losses(person, lost))
            if losses.FACE in lost:
                self.remove_face(person.id)
            if losses.PIN in lost:
                self.set_pins(person.id, None)

    def _note_losses(self, person: Person | None, lost: list[str]) -> None:
        if person and not self._following:
            self.ledger.enter(subject_of(person.uid), lost)

    def revision(self) -> int:
        return int(self.database.setting("revision", 0))

    def note_change(self, person_ids: Iterable[str] = ()) -> int:
        """Call within the transaction that changes them."""
        self.require_owner()
        revision = self.revision() + 1
        self.database.set_setting("revision", revision)
        self.database.execute_many(
            "INSERT OR REPLACE INTO changes VALUES (?, ?)",
            ((person_id, revision) for person_id in person_ids),
        )
        return revision

    def faces_revision(self) -> int:
        """The revision at which a face was last stored or removed."""
        return int(self.database.setting("faces_revision", 0))

    def changed_since(self, revision: int) -> list[str]:
        return [
            row[0] for row in self.database.rows("SELECT person FROM changes WHERE revision > ?", revision)
        ]

    def person(self, person_id: str) -> Person | None:
        return self._one("SELECT record FROM people WHERE id = ?", person_id)

    def people(self) -> list[Person]:
        rows = self.database.rows("SELECT record FROM people ORDER BY id")
        return [Person.model_validate_json(record) for (record,) in rows]

    def records(self) -> list[dict[str, Any]]:
        """Everyone as they are stored, without the fields at their defaults: far quicker than `people`."""
        rows = self.database.rows("SELECT record FROM people ORDER BY id")
        records: list[dict[str, Any]] = json.loads(f"[{','.join(record for (record,) in rows)}]")
        return records

    def visitors(self) -> list[Person]:
        rows = self.database.rows(
            "SELECT record FROM people WHERE json_extract(record, '$.visitor') ORDER BY id"
        )
        return [Person.model_validate_json(record) for (record,) in rows]

    def card_holder(self, card: str) -> Person | None:
        return self._one("SELECT record FROM cards JOIN people ON id = person WHERE number = ?", card)

    def _one(self, sql: str, key: str) -> Person | None:
        person: Person | None = self.database.parsed(Person.model_validate_json, sql, key)
        return person

    def put_person(self, person: Person) -> None:
        self.put_people([person])

    def put_people(self, people: Sequence[Person]) -> None:
        """All or none, in one revision. No two of them may have the same ID or card."""
        database, owners = self.database, {card: person.id for person in people for card in person.cards}
        changed = {person.id: person for person in people}
        with self.transaction():
            for card, holder in self._rows_among("SELECT number, person FROM cards", "number", owners):
                if holder != owners[card]:
                    raise Refusal(
                        "card_taken",
                        f"Card {card} belongs to {holder}. Take it from them first, or use another.",
                    )
            for (person_id,) in self._rows_among("SELECT id FROM people", "id", changed):
                if before := self.person(person_id):
                    self._note_losses(before, losses.person_losses(before, changed[person_id]))
                database.execute("DELETE FROM cards WHERE person = ?", person_id)
            database.execute_many(
                "INSERT INTO people VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record",
                ((person.id, person.model_dump_json(exclude_defaults=True)) for person in people),
            )
            database.execute_many("INSERT INTO cards VALUES (?, ?)", owners.items())
            self.note_change(changed)

    def remove_person(self, person_id: str) -> None:
        with self.transaction():
            self._note_losses(self.person(person_id), [losses.ERASED])
            self._drop_face(person_id)
            self.database.execute("DELETE FROM people WHERE id = ?", person_id)
            self.note_change([person_id])

    def remove_everyone(self) -> None:
        """Call within `following`, since nothing enters the ledger."""
        revision = self.note_change()
        self.database.set_setting("faces_revision", revision)
        self.database.execute("INSERT OR REPLACE INTO changes SELECT id, ? FROM people", revision)
        for table in ("basis", "face_packs", "picture_owners", "face_places", "cards", "templates", "people"):
            self.database.execute(f"DELETE FROM {table}")  # in this order, as cascades go row by row

    def remove_face(self, person_id: str) -> None:
        """With any basis that was trained on it."""
        with self.transaction():
            if self._drop_face(person_id):
                self._note_losses(self.person(person_id), [losses.FACE])

    def _drop_face(self, person_id: str) -> bool:
        if dropped := self.database.execute("DELETE FROM templates WHERE person = ?", person_id):
            self.note_face_changes([person_id])
        return bool(dropped)

    def add_pictures(self, pictures: Sequence[tuple[str, bytes, bytes | None]]) -> range:
        """Each a person's crops and lit face. Give the rows returned an owner in the same transaction."""
        first, seal = (self.database.value("SELECT max(id) FROM pictures") or 0) + 1, self.vault.seal
        self.database.execute_many(
            "INSERT INTO pictures VALUES (?, ?, ?)",
            (
                (row, seal(crops, CROPS_OF(person)), papers and seal(papers, LIT_FACE_OF(person)))
                for row, (person, crops, papers) in enumerate(pictures, first)
            ),
        )
        return range(first, first + len(pictures))

    def note_face_changes(self, person_ids: Collection[str]) -> None:
        revision = self.note_change(person_ids)
        self.database.set_setting("faces_revision", revision)
        self.database.execute_many(
            "INSERT OR REPLACE INTO face_changes VALUES (?, ?)", ((one, revision) for one in person_ids)
        )

    def pins(self, person_id: str) -> Pins | None:
        sealed = self.database.value("SELECT hashes FROM pins WHERE person = ?", person_id)
        return Pins.model_validate_json(self.vault.open(sealed, PIN_OF(person_id))) if sealed else None

    def set_pins(self, person_id: str, pins: Pins | None) -> None:
        with self.transaction():
            if self.database.execute("DELETE FROM pins WHERE person = ?", person_id):
                self._note_losses(self.person(person_id), [losses.PIN])
            if pins:
                sealed = self.vault.seal(pins.model_dump_json().encode(), PIN_OF(person_id))
                self.database.execute("INSERT INTO pins VALUES (?, ?)", person_id, sealed)
            self.note_change([person_id])

    def with_pins(self, among: Sequence[str] | None = None) -> set[str]:
        return set(self._people_in("pins", among))

    def has_face(self, person_id: str) -> bool:
        return bool(self.database.value("SELECT 1 FROM templates WHERE person = ?", person_id))

    def face_kinds(self, among: Sequence[str] | None = None) -> dict[str, str]:
        """For each person with a face, whether it is known from photos only or by its own light too."""
        with self.transaction(write=False):  # Each query reads an index alone, and no embedding.
            kinds = dict.fromkeys(self._people_in("templates", among), "photo")
            lit = self._people_in("(SELECT person FROM templates WHERE has_papers)", among)
            return kinds | dict.fromkeys(lit, "lit")

    def _people_in(self, source: str, among: Sequence[str] | None) -> list[str]:
        sql = f"SELECT person FROM {source}"
        rows = self.database.rows(sql) if among is None else self._rows_among(sql, "person", among)
        return [person_id for (person_id,) in rows]

    def _rows_among(self, sql: str, column: str, keys: Iterable[str]) -> list[Any]:
        sql += f" WHERE {column} IN (SELECT value FROM json_each(?))"
        return self.database.rows(sql, json.dumps(list(keys)))

    def rulebook(self) -> Rulebook:
        revision = self.database.setting("rulebook_revision", 0)
        if revision != self._rulebook[0]:
            stored = self.database.setting("rulebook")
            self._rulebook = (revision, Rulebook.model_validate(stored) if stored else LONE_RULEBOOK)
        return self._rulebook[1]

    def set_rulebook(self, rulebook: Rulebook) -> None:
        with self.transaction():
            if not self._following:
                self.ledger.enter(losses.RULES, losses.rule_losses(self.rulebook(), rulebook))
                hours.enter_edits(self.ledger, self.rulebook(), rulebook)
            self.database.set_setting("rulebook", rulebook.model_dump(mode="json"))
            self.database.set_setting("rulebook_revision", self.note_change())

    def in_lockdown(self) -> bool:
        return bool(self.database.setting("lockdown", False))

    def set_lockdown(self, active: bool) -> None:
        with self.transaction():
            self.database.set_setting("lockdown", active)
            self.note_change()
