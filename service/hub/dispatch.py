"""Takes commands from the hub's table to the doors, and their replies back."""

import threading
import time
from collections.abc import Callable

from service import commands
from service.fleet.messages import Change, Chunk, Command, Enrol, Fetch, Reply, Report, Restart, Wire
from service.fleet.signing import Rejected
from service.hub.command_table import GRACE_S, CommandTable, Outcome
from service.hub.rollout import files_folder
from service.hub.roster import Contact, Roster
from service.site import Site

CHUNK_BYTES = 256_000
FRESH_S = 30.0  # the longest that any command may spend on its way
RESEND_S = {"waiting": 1.0, "running": 10.0}


class Dispatch:
    def __init__(self, site: Site, roster: Roster, tell: Callable[[Contact, str, Wire], None]) -> None:
        self._site, self._roster, self._tell, self._table = site, roster, tell, CommandTable(site)
        self._open: dict[str, list[Outcome]] = {}  # by door
        self._sent_s: dict[str, float] = {}
        self._enrolling: set[str] = set()
        self._data_version, self._look_at_s = 0, 0.0

    def look_again(self) -> None:
        self._look_at_s = 0.0

    def step(self, now_s: float) -> None:
        data_version = self._site.journal.database.value("PRAGMA data_version")
        if data_version == self._data_version and now_s < self._look_at_s:
            return
        self._data_version, self._look_at_s = data_version, now_s + 1
        self._table.advance_rollouts()
        self._open = {}
        for given in self._table.under_way():
            contact = self._roster.contacts.get(given.door)
            if contact is None:
                self._table.fail(given.id, "door_revoked", "The door is no longer in service.")
            elif given.overdue:
                self._table.fail(given.id, "no_answer", given.silence)
            else:
                earlier = self._open.setdefault(given.door, [])
                # A door that was away for two changes takes them one at a time, and in order.
                changing = any(isinstance(each.action, Change) for each in earlier)
                if not (changing and isinstance(given.action, Change)):
                    earlier.append(given)
                    self._send(contact, given, now_s)
        open_ids = {given.id for each in self._open.values() for given in each}
        self._sent_s = {key: sent_s for key, sent_s in self._sent_s.items() if key in open_ids}
        self._enrolling &= open_ids

    def on_report(self, contact: Contact, report: Report) -> None:
        for given in self._open.get(contact.charter.name, ()):
            if report.change and report.change.id == given.id and isinstance(given.action, Change):
                self._table.take(given, report.change)
            elif given.run is None or given.run == report.run or given.id in self._enrolling:
                continue
            elif isinstance(given.action, Change):  # It had not begun its trial, so it can start again.
                self._table.bind(given.id, None)
            elif isinstance(given.action, Restart):
                self._table.take(given, Reply(id=given.id, state="done", message="It has restarted."))
            else:
                self._table.fail(given.id, "interrupted", "The door restarted before it answered. Try again.")
            self.look_again()

    def on_reply(self, contact: Contact, reply: Reply) -> None:
        """It counts only for a command that was given to this very door, and is still open."""
        given = next((each for each in self._open.get(contact.charter.name, ()) if each.id == reply.id), None)
        if given is None or given.id in self._enrolling:
            return
        if isinstance(given.action, Enrol) and reply.state == "done":
            self._enrolling.add(given.id)
            arguments = Site(self._site.state, self._site.config, given.actor), given, reply.sighting or b""
            threading.Thread(
                target=commands.finish_enrolment, args=arguments, name="enrol", daemon=True
            ).start()
        else:
            self._table.take(given, reply)

    def on_fetch(self, contact: Contact, fetch: Fetch) -> None:
        actions = (given.action for given in self._open.get(contact.charter.name, ()))
        if not any(isinstance(action, Change) and action.sha256 == fetch.sha256 for action in actions):
            raise Rejected
        try:
            with (files_folder(self._site) / fetch.sha256).open("rb") as file:
                file.seek(fetch.offset)
                self._tell(contact, "chunk", Chunk(**dict(fetch), content=file.read(CHUNK_BYTES)))
        except OSError as error:
            raise Rejected from error

    def _send(self, contact: Contact, given: Outcome, now_s: float) -> None:
        report, wall_s = contact.report, time.time()
        if not (report and contact.online) or given.run not in (None, report.run):
            return
        if now_s - self._sent_s.get(given.id, float("-inf")) < RESEND_S[given.state]:
            return
        self._sent_s[given.id] = now_s
        if given.run is None:
            self._table.bind(given.id, report.run)
            self.look_again()
        # From when the report arrived, so a broker that held it back has only made the deadline earlier.
        uptime_s = report.uptime_s + now_s - contact.heard_s
        left_s = min(given.due_s - wall_s, FRESH_S) if wall_s >= given.given_s - GRACE_S else -1.0
        action = given.action
        if isinstance(action, Enrol) and (person := self._site.directory.person(action.person)):
            action = action.changed(name=person.name)
        command = Command(
            id=given.id,
            run=report.run,
            deadline_s=uptime_s + left_s,
            given_s=given.given_s,
            actor=given.actor,
            action=action,
        )
        self._tell(contact, "command", command)
