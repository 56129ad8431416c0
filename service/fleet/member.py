"""A fleet door's side of the conversation with its hub, a step at a time."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from cryptography import x509

from device.storage import StorageError
from device.wall_clock import Moment
from drivers.signals import DeviceFault, DeviceRecovered, Emit
from service.files import write_atomically
from service.fleet import signing
from service.fleet.download import Downloads
from service.fleet.duties import Door, Duties
from service.fleet.membership import certificate_file, read_membership
from service.fleet.messages import (
    LEDGER_PAGE,
    Call,
    Chunk,
    Command,
    Fetch,
    Page,
    Position,
    Receipt,
    Reply,
    Report,
    Update,
    Wire,
)
from service.fleet.replica import Replica
from service.fleet.signing import Rejected, parsed
from service.health import Health, measure
from service.mqtt.limits import Allowance
from service.mqtt.link import Connected, News, Received, Subscribed
from service.mqtt.outbox import HubOutbox
from service.mqtt.speaker import Connect, Session, Speaker
from service.mqtt.status import Status
from service.mqtt.topics import LOBBY, TO_DOOR, leaf_of, topic
from service.site import Site

DEVICE = "hub"
REPORT_EVERY_S = 30.0
FIRST_PATIENCE_S = 3.0
RECEIPT_WITHIN_S = 3.0
REPORTS_PER_S = 150  # while pages follow each other; within what the hub admits
TIME_WITHIN_S = 10.0  # an answer that the broker held for longer does not set the clock
_REMEMBERED_REPORTS = 8


@dataclass(frozen=True)
class _Asked:
    at_s: float
    at_broker: int


def _completes_new_people(page: Page | None) -> bool:
    """Only then can the count of people, or their models, have changed."""
    if page is None or page.after is not None:
        return False
    return not page.first or bool(page.removed) or any(entry.face != "unchanged" for entry in page.entries)


class Member(Speaker):
    outbox: HubOutbox

    def __init__(
        self, site: Site, moment: Callable[[], Moment], emit: Emit, connect: Connect, door: Door
    ) -> None:
        self._keys, self._door, self._run = read_membership(site.state), door, secrets.token_hex(8)
        self._replica = Replica(site.directory, with_crops=site.config.matching.embedder is not None)
        self._charter = self._replica.charter
        super().__init__(site, moment, emit, connect)
        self._downloads = Downloads(self._fetch)
        self._duties = Duties(self._run, door, self._downloads, self._link.wake)
        self._ticket = self._took = ""
        self._count = 0
        self._pace, self._ticket_is_new = Allowance(REPORTS_PER_S, REPORTS_PER_S), False
        self._fresh_s: float | None = None
        self._asked: dict[str, _Asked] = {}
        self._wanted_ledger_after: int | None = None
        self._reported: object = None
        self._change: Reply | None = None
        self._health: tuple[Health, float] | None = None
        self._patience_s = FIRST_PATIENCE_S
        self._due_s = self._quiet_until_s = float("inf")
        self._progress = (0, 0.0)  # the sequence delivered, and since when
        self._out_of_date = self.answered = False
        self._certificate = self._install_certificate()

    @property
    def offline(self) -> Status:
        return super().offline.model_copy(update={"run": self._run})

    def step(self, news: list[News], now_s: float) -> None:
        try:
            super().step(news, now_s)
        finally:  # A door with a damaged journal must still hear of leavers.
            self._converse(now_s)

    def _converse(self, now_s: float) -> None:
        for reply in self._duties.replies(now_s):
            self._send_sealed("reply", reply)
        with suppress(StorageError):  # The hub is told, and shows the erasure as not yet confirmed.
            self._replica.scrub()
        self._watch_age()
        self._change = self._door.review_change(self.status, self.answered and bool(self.connected), now_s)
        if self._progress[0] != self.outbox.delivered or self.outbox.delivered == self.outbox.at_broker:
            self._progress = (self.outbox.delivered, now_s)
        stalled = now_s - self._progress[1] > RECEIPT_WITHIN_S
        state = self.status, self._change, self._replica.scrubbed
        due = now_s >= self._due_s or stalled or state != self._reported
        may_speak = self.connected and now_s >= self._quiet_until_s and self.status != self.offline
        if due and may_speak and self._pace.available(now_s):
            self._reported = state
            self._send_report(self._report(now_s), now_s)

    def _topic(self, leaf: str) -> str:
        return topic(self._charter.site, self._charter.name, leaf)

    def _open_outbox(self) -> HubOutbox:
        return HubOutbox(self._site.journal, lambda event: self._publish("event", event))

    def _session(self) -> Session:
        subscriptions = tuple(map(self._topic, TO_DOOR))
        return replace(
            super()._session(), client_id=self._charter.account, limits=TO_DOOR, subscriptions=subscriptions
        )

    def _on_the_wire(self, leaf: str, text: str) -> bytes:
        return signing.signed(self._keys.own_key, self._topic(leaf), text)

    def _send_sealed(self, leaf: str, message: Wire) -> None:
        to, keys = self._topic(leaf), self._keys
        self._link.send(to, signing.sealed(keys.own_key, keys.secret, to, message.model_dump_json()))

    def _fetch(self, fetch: Fetch) -> None:
        self._link.send(self._topic("fetch"), self._on_the_wire("fetch", fetch.model_dump_json()))

    def _hear(self, news: News, now_s: float) -> None:
        super()._hear(news, now_s)
        if isinstance(news, Connected):
            self._quiet_until_s, self._patience_s = now_s + FIRST_PATIENCE_S, FIRST_PATIENCE_S
        elif isinstance(news, Subscribed):
            self._due_s = self._quiet_until_s = now_s
        elif isinstance(news, Received) and not news.retained:
            try:
                self._receive(leaf_of(news.topic), news.payload, now_s)
            except Rejected:
                return
            except StorageError as error:
                self._emit(DeviceFault("replica", error.reason, error.message))

    def _receive(self, leaf: str, payload: bytes, now_s: float) -> None:
        keys, own_topic = self._keys, self._topic(leaf)
        if leaf in ("update", "chunk"):
            content = signing.opened(keys.hub_key, keys.secret, own_topic, payload)
        else:
            content = signing.verified(keys.hub_key, own_topic, payload)
        match leaf:
            case "update":
                self._on_update(parsed(Update, content), now_s)
            case "chunk":
                self._downloads.deliver(parsed(Chunk, content))
            case "command":
                self._duties.hear(parsed(Command, content), payload, now_s)
            case "receipt" if (receipt := parsed(Receipt, content)).journal == self._site.journal.label:
                self.outbox.confirm(receipt.stored)
            case "call":
                call = parsed(Call, content)
                if self._asked.pop(call.nonce, None):
                    self._ticket, self._ticket_is_new = call.ticket, True
                elif call.nonce:
                    return
                else:  # The hub is back, or has just let this door in; the broker may have lost its status.
                    self._status_sent = None
                self._due_s = self._quiet_until_s = now_s

    def _on_update(self, update: Update, now_s: float) -> None:
        replica, asked = self._replica, self._asked.pop(update.nonce, None)
        if asked:
            self._on_answer(update, asked, now_s)
            if (position := replica.position_after(update)) and self._pace.available(now_s):
                self._stage_while_asking(update, position, now_s)
                return
        charter_before = replica.standing.charter
        changed = replica.take(update)
        if changed:
            self._emit(DeviceRecovered("replica"))
            if _completes_new_people(update.page):
                self._health = None
        if replica.standing.charter != charter_before:
            self._charter = replica.charter
            self._certificate = self._install_certificate()
        if asked and replica.standing.position.version == update.version:
            self._fresh_s = asked.at_s
        if self._fresh_s is not None:
            replica.note_fresh(self._moment(), now_s - self._fresh_s)
        unfinished = update.page or update.revocations or update.wants_ledger_after is not None
        if changed or (asked and unfinished and not update.version < replica.standing.seen):
            self._took, self._wanted_ledger_after, self._due_s = update.id, update.wants_ledger_after, now_s
        if asked:
            self._quiet_until_s = now_s

    def _stage_while_asking(self, update: Update, position: Position, now_s: float) -> None:
        """The hub makes the next page while this one is stored. If the storing fails, that will not fit."""
        self._took, self._wanted_ledger_after = update.id, None
        self._send_report(self._report(now_s).model_copy(update={"position": position}), now_s)
        try:
            self._replica.take(update)
        except StorageError:
            self._asked.clear()  # An answer would make it ask again at once, and fail again.
            raise
        self._emit(DeviceRecovered("replica"))

    def _on_answer(self, update: Update, asked: _Asked, now_s: float) -> None:
        waited_s, self._ticket_is_new = now_s - asked.at_s, False
        self._asked = {nonce: later for nonce, later in self._asked.items() if later.at_s > asked.at_s}
        self.answered, self._patience_s = True, min(max(FIRST_PATIENCE_S, 3 * waited_s), 4 * REPORT_EVERY_S)
        longest_s = self._replica.posting.longest_silence_s or float("inf")
        self._due_s = now_s + min(REPORT_EVERY_S, longest_s / 4)
        if update.receipt and update.receipt.journal == self._site.journal.label:
            self.outbox.reconcile(update.receipt.stored, asked.at_broker)
            self._progress = (self.outbox.delivered, now_s)
        if update.time_s and waited_s <= TIME_WITHIN_S:
            self._door.offer_time(update.time_s + waited_s / 2, now_s)

    def _report(self, now_s: float) -> Report:
        journal, directory, standing = self._site.journal, self._site.directory, self._replica.standing
        time_s = self._moment().time.timestamp()
        delivered, after = self.outbox.delivered, self._wanted_ledger_after
        last, next_kept = self.outbox.at_broker, delivered + 1
        with suppress(StorageError):
            last = journal.last_sequence()
            next_kept = next((sequence for sequence, _ in journal.own_events_after(delivered, 1)), last + 1)
            if self._health is None or now_s - self._health[1] >= REPORT_EVERY_S / 2:
                self._health = measure(self._site, time_s, self._door.room_lux()), now_s
        self._count += 1
        return Report(
            ticket=self._ticket,
            count=self._count,
            nonce=secrets.token_hex(16),
            run=self._run,
            uptime_s=now_s,
            status=self.status,
            health=self._health[0].model_copy(update={"time_s": time_s}) if self._health else None,
            certificate_expires=self._certificate.not_valid_after_utc,
            journal=journal.label,
            last_sequence=last,
            delivered=delivered,
            next_kept=next_kept,
            position=standing.position,
            seen=standing.seen,
            stamp=standing.stamp,
            lockdown=self._charter.lockdown,
            charter=standing.charter if self._ticket_is_new else None,
            took=self._took,
            ledger_size=directory.ledger.size(),
            ledger_digest=directory.ledger.digest(),
            scrubbed=self._replica.scrubbed,
            offered_after=after,
            offered=() if after is None else tuple(directory.ledger.after(after, LEDGER_PAGE)),
            change=self._change,
        )

    def _send_report(self, report: Report, now_s: float) -> None:
        if self._asked:  # No answer came. A hub restored from an old backup may not know this door.
            lobby = topic(LOBBY, self._charter.account, "introduction")
            self._link.send(lobby, self._replica.standing.charter.encode())
            self._patience_s = max(self._patience_s, min(2 * self._patience_s, REPORT_EVERY_S))
        self._asked = dict(list(self._asked.items())[1 - _REMEMBERED_REPORTS :])
        self._asked[report.nonce] = _Asked(now_s, self.outbox.at_broker)
        self._due_s = self._quiet_until_s = now_s + self._patience_s
        self._pace.spend(1)
        self._send_sealed("report", report)

    def _watch_age(self) -> None:
        if self._out_of_date != (out_of_date := self._replica.posting.out_of_date(self._moment())):
            self._out_of_date = out_of_date
            message = (
                "This door has gone without an update from its hub for longer than it may, so it stays "
                "locked. Check the network, the broker and the hub."
            )
            self._emit(
                DeviceFault(DEVICE, "out_of_date", message) if out_of_date else DeviceRecovered(DEVICE)
            )

    def _install_certificate(self) -> x509.Certificate:
        """Returns the one in use, which is the older one if the disk takes no other."""
        file, renewed = certificate_file(self._site.state), self._charter.certificate.encode()
        if file.read_bytes() != renewed:
            with suppress(OSError):
                write_atomically(file, renewed)
                self._link.reload_certificates()
        return x509.load_pem_x509_certificate(file.read_bytes())
