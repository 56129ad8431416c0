"""The next page of the directory for a door, from the position that the door reports.

Changes are walked in the order of their revisions. Someone who changes meanwhile moves to the end and is
sent again, so at the end of the walk the staged pages add up to exactly the present directory.
"""

import json
import logging
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from device.rules import ANY_DOOR, EVERYONE, Rule
from device.storage import StorageError
from models.matching.crops import without_pictures
from service.fleet.messages import LEDGER_PAGE, Entry, Face, Page, Position, Version
from service.hub.holdings import Holdings
from service.hub.keys import HubKeys
from service.pretrained.load import SFACE_NAME
from service.site import Site
from service.store.ledger import Revocation
from service.store.templates import Templates

PAGE_PEOPLE, PAGE_BYTES = 500, 1_000_000

log = logging.getLogger(__name__)


class Changed(NamedTuple):
    revision: int
    person: str
    face_revision: int
    groups: frozenset[str]  # empty for someone who is gone


@lru_cache(4096)
def _group_set(listed: str | None) -> frozenset[str]:
    return frozenset([EVERYONE, *json.loads(listed or "[]")])


class Feed:
    """Of one version of the directory. Use it within a transaction that still sees that version."""

    def __init__(self, site: Site, keys: HubKeys, version: Version) -> None:
        self.version, self.stamp = version, keys.stamp(version)
        self._directory, self._keys = site.directory, keys
        self._templates, self._holdings = Templates(site.directory), Holdings(site)
        self.ledger_size = site.directory.ledger.size()
        self._rulebook = site.directory.rulebook()
        self._rulebook_revision = site.directory.database.setting("rulebook_revision", 0)
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in self._rulebook.rules:
            self._rules[rule.door.lower()].append(rule)
        # After a change, a thousand doors ask for the same.
        self.revocations_after = lru_cache(16)(self._read_revocations)
        self._changes_after = lru_cache(16)(self._read_changes)
        self._entry = lru_cache(PAGE_PEOPLE)(self._read_entry)

    def page(self, door: str, position: Position) -> Page | None:
        """None if the door is up to date."""
        rules = (*self._rules[ANY_DOOR], *self._rules[door.lower()])
        groups = {rule.group for rule in rules}
        audience = self._holdings.audience_token(door, groups)
        if (position.version, position.audience, position.staging) == (self.version, audience, None):
            return None
        afresh, staging = position.version.epoch != self.version.epoch, position.staging
        held_at = 0 if afresh else position.version.revision
        if staging and (staging.epoch, staging.audience) == (self.version.epoch, audience):
            first, after = False, staging.after
        else:
            first, after = True, (held_at + 1 if position.audience == audience else 0, "")
        if first and afresh:
            self._holdings.drop_all(door, self.version.revision)
        changes = self._changes_after(after)
        entries, removed, looked_at = self._select(door, groups, changes, held_at, position.with_crops)
        last = looked_at == len(changes) < PAGE_PEOPLE
        new_rules = last and (afresh or self._rulebook_revision > held_at)
        return Page.model_construct(
            base=position,
            first=first,
            entries=tuple(entries),
            removed=tuple(removed),
            audience=audience,
            after=None if last else changes[looked_at - 1][:2],
            rulebook=self._rulebook.model_copy(update={"rules": rules}) if new_rules else None,
        )

    def _select(
        self, door: str, groups: set[str], changes: list[Changed], held_at: int, with_crops: bool
    ) -> tuple[list[Entry], list[str], int]:
        holdings = self._holdings.of(door, [change.person for change in changes])
        entries, removed, size_bytes, looked_at = [], [], 0, 0
        for change in changes:
            looked_at += 1
            holding = holdings.get(change.person)
            held = holding is not None and holding.certain_at(held_at)
            if groups.isdisjoint(change.groups):
                if holding and holding.possible_at(held_at):
                    removed.append(change.person)
            elif change.revision > held_at or not held:
                entry = self._entry(change.person, held and change.face_revision <= held_at, with_crops)
                entries.append(entry)
                if isinstance(face := entry.face, Face):
                    size_bytes += len(face.embeddings) + len(face.crops) + len(face.papers or b"")
                if size_bytes > PAGE_BYTES:
                    break
        sent = ((entry.person.id, isinstance(entry.face, Face)) for entry in entries)
        self._holdings.add(door, sent, self.version.revision)
        self._holdings.drop(door, removed, self.version.revision)
        return entries, removed, looked_at

    def _read_revocations(self, position: int) -> tuple[Revocation, ...]:
        return tuple(map(self._keys.signed_revocation, self._directory.ledger.after(position, LEDGER_PAGE)))

    def _read_changes(self, after: tuple[int, str]) -> list[Changed]:
        rows = self._directory.database.rows(
            "SELECT changes.revision, person, coalesce(face_changes.revision, 0), id, record -> '$.groups'"
            " FROM changes LEFT JOIN face_changes USING (person) LEFT JOIN people ON id = person"
            " WHERE (changes.revision, person) > (?, ?) ORDER BY 1, 2 LIMIT ?",
            *after,
            PAGE_PEOPLE,
        )
        return [
            Changed(revision, person, face_revision, _group_set(groups) if exists else frozenset())
            for revision, person, face_revision, exists, groups in rows
        ]

    def _read_entry(self, person_id: str, has_face: bool, with_crops: bool) -> Entry:
        person, pins, face = self._directory.person(person_id), None, None
        assert person is not None
        try:
            pins = self._directory.pins(person_id)
            face = None if has_face else self._face(person_id, with_crops)
        except StorageError as error:
            if error.reason != "record_damaged":
                raise
            log.error("%s", error)  # One damaged record must not hold up everyone else.
        return Entry.model_construct(person=person, pins=pins, face="unchanged" if has_face else face)

    def _face(self, person_id: str, with_crops: bool) -> Face | None:
        """The door gets only the crops' outlines, unless it and the hub may run different models."""
        entry = self._templates.entry(person_id)
        if entry is None:
            return None
        crops = self._templates.crops(person_id)
        return Face(
            model=entry.model,
            views=len(entry.embeddings),
            embeddings=entry.embeddings.tobytes(),
            crops=crops if with_crops or entry.model != SFACE_NAME else without_pictures(crops),
            papers=self._templates.papers(person_id) if entry.has_papers else None,
        )
