"""What the hub learns from a door's report, and what it tells the door next."""

import logging
import secrets
import time

from device.storage import StorageError
from service.fleet.messages import Receipt, Report, Update
from service.hub import accounts, broker
from service.hub.feed import Feed
from service.hub.keys import HubKeys
from service.hub.roster import Contact, Exchange
from service.site import Site
from service.store import losses, recorder

log = logging.getLogger(__name__)


class Sync:
    def __init__(self, site: Site, keys: HubKeys) -> None:
        self._site, self._keys, self._directory = site, keys, site.directory
        self._feed = Feed(site, keys, accounts.current_version(site.directory))

    def feed(self) -> Feed:
        """Call within the transaction in which it is used."""
        if self._directory.revision() != self._feed.version.revision:
            self._feed = Feed(self._site, self._keys, accounts.current_version(self._directory))
        return self._feed

    def readmit(self, signed_charter: bytes) -> None:
        """Take back a door that was added after the backup that this hub was restored from."""
        directory = self._directory
        charter = self._keys.own_charter(signed_charter)
        known = accounts.charter_named(directory, charter.name)
        is_superseded = known and known.added_s >= charter.added_s
        if not (is_superseded or directory.ledger.last_about(charter.serial)):
            with directory.transaction():
                if known:
                    accounts.shut_out(directory, known.serial)
                accounts.put_charter(directory, charter)
            broker.refresh(self._site)
            self._site.audit("door_readmitted", detail=charter.name)

    def learn(self, contact: Contact, report: Report) -> None:
        """Whatever a door knows that a restored hub has forgotten. Only the hub's own signature counts."""
        directory, version = self._directory, self._feed.version
        if version < report.seen and self._keys.stamped(report.seen, report.stamp):
            version = accounts.current_version(directory)
            if version < report.seen:
                log.warning(
                    "%s has a newer directory than this hub, whose files were put back.", contact.charter.name
                )
                accounts.begin_epoch(self._site, above=report.seen.epoch)
                version = accounts.current_version(directory)
        if 0 < report.seen.epoch < version.epoch:
            self._recall_settings(contact, report)
        exchange = contact.exchange
        if exchange and exchange.taking and report.offered_after == exchange.taken:
            for entry in report.offered:
                self._keys.check_revocation(entry)
            if new := directory.replay(report.offered):
                directory.ledger.copy_to_file()
                directory.database.scrub()
                self._site.audit(
                    "ledger_merged", detail=f"{len(new)} revocations from {contact.charter.name}"
                )
                if any(losses.ACCOUNT in entry.losses for entry in new):
                    broker.refresh(self._site)
            exchange.taken += len(report.offered)
            exchange.taking = bool(report.offered) and exchange.taken < report.ledger_size
        if exchange and exchange.on_the_way and exchange.on_the_way[0] == report.took:
            exchange.given = exchange.on_the_way[1]

    def _recall_settings(self, contact: Contact, report: Report) -> None:
        theirs = self._keys.own_charter(report.charter.encode()) if report.charter else contact.charter
        if accounts.recalled(contact.charter, theirs, lockdown=report.lockdown) != contact.charter:
            with self._directory.transaction():
                if ours := accounts.charter_named(self._directory, contact.charter.name):
                    accounts.put_charter(
                        self._directory, accounts.recalled(ours, theirs, lockdown=report.lockdown)
                    )

    def record(self, contact: Contact, report: Report, receipt: Receipt) -> None:
        now_s = time.time()
        position = self._directory.ledger.position_of(report.ledger_digest) if report.scrubbed else None
        holds_back = report.status and recorder.DEVICE in (report.status.faults or {})
        self._site.journal.database.execute(
            "INSERT INTO reports VALUES (?1, ?2, ?3, 1, coalesce(?4, 0), ?5) ON CONFLICT DO UPDATE SET"
            " report = ?2, heard_s = ?3, online = 1, ledger_confirmed = coalesce(?4, ledger_confirmed),"
            " complete_s = coalesce(?5, complete_s)",
            contact.charter.name,
            report.model_dump_json(exclude={"offered", "charter"}),
            now_s,
            position,
            now_s if receipt.stored >= report.last_sequence and not holds_back else None,
        )

    def update(self, contact: Contact, report: Report) -> Update:
        """No page goes out before the two ledgers are the same, so none brings a leaver back."""
        feed = self._feed
        forgotten = report.seen.epoch != feed.version.epoch or report.seen.revision < contact.charter_revision
        update = Update(
            id=secrets.token_hex(8),
            version=feed.version,
            stamp=feed.stamp,
            charter=self._keys.signed_charter(contact.charter) if forgotten else None,
        )
        given = self._directory.ledger.position_of(report.ledger_digest)
        exchange = contact.exchange = (contact.exchange or Exchange()) if given is None else None
        if exchange and exchange.taking:
            return update.model_copy(update={"wants_ledger_after": exchange.taken})
        given = exchange.given if exchange else given or 0
        revocations = feed.revocations_after(given)
        if exchange:
            exchange.on_the_way = update.id, given + len(revocations)
        page = None
        if given + len(revocations) == feed.ledger_size:
            try:
                page = feed.page(contact.charter.name, report.position)
            except StorageError as error:
                if not error.reason.startswith("key_"):
                    raise
                log.error("%s", error)  # Without the data key, revocations and lockdowns still go out.
        return update.model_copy(update={"revocations": revocations, "page": page})
