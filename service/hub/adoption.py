"""Moving a lone terminal's people to the hub, from its backup, with just the access that they had."""

from pathlib import Path
from typing import Any

from device.person import Person
from device.rules import ALWAYS, ANY_DOOR, EVERYONE, Rule, Rulebook
from models.errors import Refusal
from service.backup import opened_backup
from service.fleet.membership import Adopted
from service.site import Site
from service.store import hours, losses
from service.store.directory import Directory
from service.store.ledger import subject_of
from service.store.templates import Templates

_PEOPLE_AT_ONCE = 500


def adopt_people(hub: Site, backup: Path, door: str) -> tuple[Adopted, dict[str, Any]]:
    """Call within a transaction. Also returns what the door's charter takes over.

    Groups and schedules get the door's name in front, since the hub's own `staff` may open other doors.
    Someone who was adopted before is left as the hub has them, and one erased since does not come back.
    """
    with opened_backup(backup, hub.state) as lone:
        if lone.directory.role != "lone":
            raise Refusal("not_lone", f"{backup} is a hub's backup. Give one made on a lone terminal.")
        directory = hub.directory
        directory.replay(
            entry
            for entry in lone.directory.ledger.after(0)
            if entry.subject != losses.RULES and not hours.is_about_hours(entry.subject)
        )
        newcomers = _newcomers(lone.directory, directory)
        with lone.directory.transaction(write=False):
            for start in range(0, len(newcomers), _PEOPLE_AT_ONCE):
                _move(newcomers[start : start + _PEOPLE_AT_ONCE], lone.directory, directory, door)
        directory.set_rulebook(
            _merged(directory.rulebook(), lone.directory.rulebook(), lone.place.door, door)
        )
        schedule = lone.config.door.unlock_schedule
        settings = {"timezone": lone.config.site.timezone, "lockdown": lone.directory.in_lockdown()}
        return (
            Adopted(
                revision=lone.directory.revision(),
                unlock_schedule=schedule and _local_schedule(door, schedule),
            ),
            {key: value for key, value in settings.items() if value},
        )


def _newcomers(lone: Directory, hub: Directory) -> list[Person]:
    theirs, known = lone.people(), {record["id"]: record["uid"] for record in hub.records()}
    for person in theirs:
        if known.get(person.id, person.uid) != person.uid:
            raise Refusal(
                "id_taken",
                f"The hub has someone else with the ID {person.id}, so nothing was changed. If they are "
                "one person, erase them on the terminal and make a new backup.",
            )
    erased = hub.ledger.subjects_with(losses.ERASED)
    return [one for one in theirs if one.id not in known and subject_of(one.uid) not in erased]


def _move(people: list[Person], lone: Directory, hub: Directory, door: str) -> None:
    hub.put_people(
        [one.changed(groups=[_local(door, group) for group in (EVERYONE, *one.groups)]) for one in people]
    )
    ids, their_faces = [person.id for person in people], Templates(lone)
    for person_id in lone.with_pins(ids):
        hub.set_pins(person_id, lone.pins(person_id))
    if faces := {person_id: face for person_id in ids if (face := their_faces.get(person_id))}:
        Templates(hub).put_many(faces)


def _local(door: str, name: str) -> str:
    return (door if name == EVERYONE else f"{door}-{name}").lower()


def _local_schedule(door: str, name: str) -> str:
    return name if name == ALWAYS else f"{door}-{name}".lower()


def _merged(ours: Rulebook, theirs: Rulebook, old_name: str, door: str) -> Rulebook:
    rules = [
        Rule.checked(
            group=_local(door, rule.group),
            door=door,
            schedule=_local_schedule(door, rule.schedule),
        )
        for rule in theirs.rules
        if rule.door.lower() in (ANY_DOOR, old_name.lower())
    ]
    schedules = {_local_schedule(door, name): windows for name, windows in theirs.schedules.items()}
    return ours.changed(
        rules=tuple(dict.fromkeys((*ours.rules, *rules))),
        schedules=schedules | ours.schedules,
        holidays=theirs.holidays | ours.holidays,
    )
