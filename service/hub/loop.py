"""The hub, a step at a time: messages in; one transaction; and only then messages out."""

import logging
import time
from collections import Counter
from dataclasses import replace

from device.storage import StorageError
from drivers.signals import DeviceFault, Signal
from service import commands
from service.doors import OFFLINE_AFTER_S
from service.fleet import signing
from service.fleet.messages import Call, Fetch, Receipt, Reply, Report, Unlock, Wire
from service.fleet.signing import Rejected, parsed
from service.hub.dispatch import Dispatch
from service.hub.intake import Intake
from service.hub.keys import HubKeys
from service.hub.roster import Contact, Roster
from service.hub.sync import Sync
from service.mqtt import home_assistant
from service.mqtt.link import News, Received, Subscribed
from service.mqtt.speaker import Connect, Session, Speaker
from service.mqtt.status import Status
from service.mqtt.topics import INTRODUCTION, PRESS, TO_HUB, leaf_of, topic
from service.site import Site

LIMITS = TO_HUB | INTRODUCTION | PRESS
SEALED = ("update", "chunk", "report", "reply")
CALL_AFTER_S = 4.0
ANSWERING_S = 0.05  # of one step, so that events and commands get their turn

log = logging.getLogger(__name__)


def _log_fault(signal: Signal) -> None:
    if isinstance(signal, DeviceFault):
        log.warning("%s", signal.message)


class Hub(Speaker):
    """Its own audit trail goes out as a terminal's events do."""

    def __init__(self, site: Site, connect: Connect) -> None:
        self._keys = HubKeys(site)
        super().__init__(site, site.timekeeper.moment, _log_fault, connect)
        self.status = Status(online=True, terminal=site.config.site.terminal)
        self._rejected: Counter[str] = Counter()
        self._button = home_assistant.Button(self._moment())
        self._received: list[Received] = []
        self._outgoing: list[tuple[str, bytes]] = []
        self._greet_all = False
        self._sweep_at_s = 0.0
        self._start_afresh()
        self.mark_all_offline()

    @property
    def busy(self) -> bool:
        return bool(self._due)

    def step(self, news: list[News], now_s: float) -> None:
        super().step(news, now_s)
        received, self._received, self._outgoing = self._received, [], []
        try:
            with self._site.journal.database.transaction():
                self._work(received, now_s)
        except BaseException:
            self._start_afresh()
            raise
        for message in self._outgoing:
            self._link.send(*message)

    def mark_all_offline(self) -> None:
        self._site.journal.database.execute("UPDATE reports SET online = 0 WHERE online")

    def _start_afresh(self) -> None:
        """Memory that is ahead of a failed transaction would give receipts for events that are not stored."""
        site = self._site
        self._roster = Roster(site.directory, self._keys)
        self._intake, self._sync = Intake(site), Sync(site, self._keys)
        self._dispatch = Dispatch(site, self._roster, self._tell)
        self._due: dict[Contact, Receipt | None] = {}
        self._pushed = self._sync.feed().version

    def _session(self) -> Session:
        subscriptions = tuple(topic("+", "+", leaf) for leaf in LIMITS)
        return replace(super()._session(), limits=LIMITS, subscriptions=subscriptions)

    def _on_the_wire(self, leaf: str, text: str) -> bytes:
        return signing.signed(self._keys.private, self._topic(leaf), text)

    def _hear(self, news: News, now_s: float) -> None:
        super()._hear(news, now_s)
        self._greet_all |= isinstance(news, Subscribed)
        if isinstance(news, Received) and not news.retained:
            self._received.append(news)

    def _tell(self, contact: Contact, leaf: str, message: Wire) -> None:
        to, key, text = contact.topic(leaf), self._keys.private, message.model_dump_json()
        payload = (
            signing.sealed(key, contact.secret, to, text) if leaf in SEALED else signing.signed(key, to, text)
        )
        self._outgoing.append((to, payload))

    def _work(self, received: list[Received], now_s: float) -> None:
        self._meet_changes()
        for message in received:
            try:
                self._receive(message, now_s)
            except StorageError:
                raise
            except Exception as error:  # Whatever one door sends, the others are served.
                if not isinstance(error, Rejected) and not self._rejected:
                    log.exception("Cannot use a message on %r", message.topic)
                self._rejected[leaf_of(message.topic)] += 1
        for name, receipt in self._intake.receipts(now_s):
            if contact := self._roster.contacts.get(name):
                self._tell(contact, "receipt", receipt)
        with self._site.directory.transaction(write=False):
            self._meet_changes()
            self._answer(now_s)
        self._dispatch.step(now_s)
        if now_s >= self._sweep_at_s:
            self._sweep_at_s = now_s + 1
            self._sweep(now_s)

    def _meet_changes(self) -> None:
        new, gone = self._roster.refresh()
        settings = self._site.config.home_assistant
        for contact in gone:
            self._due.pop(contact, None)
            door = contact.charter
            for retained in (
                contact.topic("status"),
                home_assistant.discovery_topic(door.name, door.site, settings),
            ):
                self._link.publish(retained, b"", retain=True)
        for contact in self._roster.contacts.values() if self._greet_all else new:
            self._tell(contact, "call", Call())
            if settings.discovery and self.connected:
                door = contact.charter
                self._link.publish(*home_assistant.discovery(door.site, door.name, settings), retain=True)
        self._greet_all = False

    def _receive(self, message: Received, now_s: float) -> None:
        *_, name, leaf = f"/{message.topic}".split("/")
        if leaf == "introduction":
            return self._sync.readmit(message.payload)
        contact = self._roster.contacts.get(name)
        if name == self._site.config.site.terminal or not message.payload:
            return None
        if contact is None or message.topic != contact.topic(leaf):
            raise Rejected
        if leaf == "press":
            return self._on_press(contact, message)
        if leaf in SEALED:
            content = signing.opened(contact.key, contact.secret, message.topic, message.payload)
        else:
            content = signing.verified(contact.key, message.topic, message.payload)
        match leaf:
            case "event":
                self._intake.store(name, content)
            case "report":
                self._on_report(contact, parsed(Report, content), now_s)
            case "reply":
                self._dispatch.on_reply(contact, parsed(Reply, content))
            case "fetch":
                self._dispatch.on_fetch(contact, parsed(Fetch, content))
            case "status" if contact.report and parsed(Status, content).run == contact.report.run:
                self._set_offline(contact)
                self._tell(contact, "call", Call())  # If that was an old goodbye, the door says so.
        return None

    def _on_report(self, contact: Contact, report: Report, now_s: float) -> None:
        if not contact.accepts(report):
            self._tell(contact, "call", Call(nonce=report.nonce, ticket=contact.next_ticket))
            return
        contact.report, contact.heard_s, contact.online, contact.call_at_s = report, now_s, True, None
        self._sync.learn(contact, report)
        self._due[contact] = receipt = self._intake.answer(contact.charter.name, report)
        self._sync.record(contact, report, receipt)
        self._dispatch.on_report(contact, report)

    def _on_press(self, contact: Contact, press: Received) -> None:
        site, name = self._site, contact.charter.name
        if not (site.config.home_assistant.may_unlock(name) and self._button.pressed(press, self._moment())):
            raise Rejected
        commands.give(site, [name], Unlock(), actor=home_assistant.ACTOR)
        self._dispatch.look_again()

    def _answer(self, now_s: float) -> None:
        version = self._sync.feed().version
        if version != self._pushed:
            self._pushed = version
            for contact in self._roster.contacts.values():
                if contact.online and contact.settled:
                    self._due.setdefault(contact, None)
        moment, until_s = self._moment(), time.monotonic() + ANSWERING_S
        while self._due and time.monotonic() < until_s:
            contact = next(iter(self._due))
            receipt, report = self._due.pop(contact), contact.report
            assert report is not None
            update = self._sync.update(contact, report)
            if receipt:
                time_s = moment.time.timestamp() if moment.trusted else None
                update = update.model_copy(
                    update={"nonce": report.nonce, "receipt": receipt, "time_s": time_s}
                )
            contact.settled = not (update.page or update.revocations or update.wants_ledger_after is not None)
            contact.call_at_s = None if contact.settled else now_s + CALL_AFTER_S
            self._tell(contact, "update", update)

    def _sweep(self, now_s: float) -> None:
        for contact in self._roster.contacts.values():
            if contact.online and now_s - contact.heard_s > OFFLINE_AFTER_S:
                self._set_offline(contact)
            elif contact.online and contact.call_at_s and now_s >= contact.call_at_s:
                contact.call_at_s = None
                self._tell(contact, "call", Call())
        if self._rejected:
            database = self._site.journal.database
            database.set_setting("rejected", Counter(database.setting("rejected", {})) + self._rejected)
            self._rejected.clear()

    def _set_offline(self, contact: Contact) -> None:
        contact.online = False
        self._site.journal.database.execute(
            "UPDATE reports SET online = 0 WHERE terminal = ?", contact.charter.name
        )
