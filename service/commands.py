"""Commands to doors, and their replies: through the hub, or straight to a lone terminal's daemon."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from models.errors import GatelightError, Refusal
from service import doors
from service.fleet.messages import Action, Enrol, Reply, SelfTest, Unlock
from service.hub.command_table import CommandTable, Outcome
from service.people import records
from service.site import Site
from service.store.ledger import subject_of
from service.terminal import control

if TYPE_CHECKING:
    from models.sighting import Sighting

POLL_S = 0.02

log = logging.getLogger(__name__)


def give(site: Site, door_names: Sequence[str], action: Action, *, actor: str | None = None) -> list[str]:
    """Returns the commands' IDs at once. One for an offline door fails, and is never delivered later."""
    site.directory.require_owner()
    table, actor, names = CommandTable(site), actor or site.actor, doors.select(site, door_names)
    if site.directory.role == "lone":
        command_id = table.add(names[0], action, actor)
        arguments = Site(site.state, site.config, actor), command_id
        threading.Thread(target=_perform_here, args=arguments, name="command", daemon=True).start()
        return [command_id]
    online, ids = doors.online_doors(site), []
    with site.journal.database.transaction():
        for name in names:
            ids.append(table.add(name, action, actor))
            if name not in online:
                table.fail(ids[-1], "offline", "It is offline. Check it, and that `gatelight hub run` runs.")
        person = action.person if isinstance(action, Enrol) else None
        site.audit(f"{action.kind}_ordered", person, ", ".join(names), actor=actor)
    return ids


def start_enrolment(
    site: Site, door: str, person_id: str, *, replace: bool = False, lookalike: bool = False
) -> str:
    """The person gives their consent on the door's screen."""
    person = records.find(site, person_id)
    action = Enrol(
        person=person.id,
        subject=subject_of(person.uid),
        replace=replace,
        lookalike=lookalike,
    )
    return give(site, [door], action)[0]


def outcome(site: Site, command_id: str) -> Outcome:
    found = CommandTable(site).get(command_id)
    if found is None:
        raise Refusal("no_such_command", "There is no such command. `gatelight fleet commands` lists them.")
    return _as_it_stands(found)


def recent(site: Site, count: int = 50) -> list[Outcome]:
    return [_as_it_stands(found) for found in CommandTable(site).recent(count)]


def as_they_finish(site: Site, command_ids: Sequence[str]) -> Iterator[Outcome]:
    for command_id in command_ids:
        while not (found := outcome(site, command_id)).finished:
            time.sleep(POLL_S)
        yield found


def wait(site: Site, command_ids: Sequence[str]) -> list[Outcome]:
    return list(as_they_finish(site, command_ids))


def finish_enrolment(site: Site, given: Outcome, packed_sighting: bytes) -> None:
    """On the hub, with what the door saw. Who it is comes from the command, never from the door."""
    from service.fleet.sightings import unpack_sighting

    assert isinstance(given.action, Enrol)
    with site, _recording_failure(site, given.id):
        CommandTable(site).take(given, _enrol(site, given.id, given.action, unpack_sighting(packed_sighting)))


def _as_it_stands(found: Outcome) -> Outcome:
    """A hub that is down cannot mark a command as overdue."""
    return (
        found.changed(state="failed", reason="no_answer", message=found.silence) if found.overdue else found
    )


@contextmanager
def _recording_failure(site: Site, command_id: str) -> Iterator[None]:
    try:
        yield
    except GatelightError as error:
        CommandTable(site).fail(command_id, error.reason, error.message)
    except Exception as error:  # On a thread of its own, so no one else would tell whoever waits.
        log.exception("The command %s failed", command_id)
        CommandTable(site).fail(
            command_id, "internal_error", f"{type(error).__name__}: {error}. The log says more."
        )


def _perform_here(site: Site, command_id: str) -> None:
    with site, _recording_failure(site, command_id):
        table, given = CommandTable(site), outcome(site, command_id)
        table.take(given, Reply(id=command_id, state="running"))
        table.take(given, _local_reply(site, command_id, given.action))


def _local_reply(site: Site, command_id: str, action: Action) -> Reply:
    from service.fleet.self_test import self_test

    if isinstance(action, Unlock):
        control.ask(site.state, control.Unlock(site.actor))
        return Reply(id=command_id, state="done", message="The lock is released.")
    if isinstance(action, Enrol):
        return _enrol(site, command_id, action, None)
    site.audit(action.kind)
    if isinstance(action, SelfTest):
        return self_test(site, command_id)
    control.ask(site.state, control.Restart())
    return Reply(id=command_id, state="done", message="It is restarting.")


def _enrol(site: Site, command_id: str, action: Enrol, sighting: "Sighting | None") -> Reply:
    from service.people.enrolment import Enrolment
    from service.people.gallery import open_gallery
    from service.terminal.jobs import take_capture

    gallery = open_gallery(site, fetch=False)
    enrolment = Enrolment(gallery, action.person, replace=action.replace, lookalike=action.lookalike)
    if sighting:
        enrolment.add(sighting)
    else:
        enrolment.add_capture(
            take_capture("enrol", site, records.find(site, action.person).name or action.person)
        )
    if subject_of(records.find(site, action.person).uid) != action.subject:
        raise Refusal("changed_meanwhile", f"The ID {action.person} is someone else's now. Enrol again.")
    enrolment.store()
    gallery.templates.packs.fill_gaps()  # A hub has no upkeep process.
    return Reply(id=command_id, state="done", message=f"{action.person} is enrolled.")
