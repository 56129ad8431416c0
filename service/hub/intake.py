"""Stores the doors' events, each once, and counts how far each door's journal is whole."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from device.events import EVENT_TYPES, Event, FaultEvent
from service.fleet.messages import Receipt, Report
from service.fleet.signing import Rejected
from service.mqtt.envelope import Envelope
from service.mqtt.outbox import WINDOW
from service.site import Site

RECEIPT_EVERY_S = 1.0
MAX_STREAMS_IN_MEMORY = 200_000


@dataclass
class _Stream:
    stored: int
    receipted: int
    receipt_due_s: float | None = None


class Intake:
    """Call within a transaction of the journal, and send receipts only after it."""

    def __init__(self, site: Site) -> None:
        self._site, self._journal, self._database = site, site.journal, site.journal.database
        self._streams: dict[tuple[str, str], _Stream] = {}
        self._touched: set[tuple[str, str]] = set()
        self._owed: set[tuple[str, str]] = set()

    def store(self, door: str, content: bytes) -> None:
        payload, text = _checked(content)
        key = door, payload["journal"]
        is_its_own = (payload["terminal"], payload["id"]) == (door, f"{door}:{key[1]}:{payload['sequence']}")
        if not is_its_own or payload["journal"] == self._journal.id:
            raise Rejected
        self._touched.add(key)
        if payload["sequence"] <= self._stream(key).stored or not self._journal.store(payload, text):
            self._keep_if_another(payload)

    def answer(self, door: str, report: Report) -> Receipt:
        """Also gives up on events that the door no longer has, and says so."""
        key = door, report.journal
        stream = self._advance(key)
        if report.delivered <= stream.stored < report.next_kept - 1:
            first, last = stream.stored + 1, report.next_kept - 1
            self._database.execute("INSERT INTO gaps VALUES (?, ?, ?, ?)", *key, first, last)
            message = (
                f"Events {first} to {last} of {door} never reached the hub, and the door has them no more."
            )
            fault = FaultEvent(device=door, active=True, reason="events_lost", message=message)
            self._journal.append([Event(self._site.timekeeper.moment(), fault)])
            self._advance(key, last)
        return self._receipt(key)

    def receipts(self, now_s: float) -> list[tuple[str, Receipt]]:
        for key in self._touched:
            stream = self._advance(key)
            stream.receipt_due_s = stream.receipt_due_s or now_s + RECEIPT_EVERY_S
        self._owed |= self._touched
        self._touched.clear()
        if len(self._streams) > MAX_STREAMS_IN_MEMORY:
            self._streams = {key: self._streams[key] for key in self._owed}
        due = [
            key
            for key in self._owed
            if now_s >= ((stream := self._streams[key]).receipt_due_s or 0)
            or stream.stored - stream.receipted >= WINDOW // 4
        ]
        return [(key[0], self._receipt(key)) for key in due]

    def _receipt(self, key: tuple[str, str]) -> Receipt:
        stream = self._streams[key]
        stream.receipted, stream.receipt_due_s = stream.stored, None
        self._owed.discard(key)
        return Receipt(journal=key[1], stored=stream.stored)

    def _stream(self, key: tuple[str, str]) -> _Stream:
        if key not in self._streams:
            stored = (
                self._database.value("SELECT stored FROM streams WHERE terminal = ? AND journal = ?", *key)
                or 0
            )
            self._streams[key] = _Stream(stored, stored)
        return self._streams[key]

    def _advance(self, key: tuple[str, str], at_least: int = 0) -> _Stream:
        stream = self._stream(key)
        stored = max(stream.stored, at_least)
        sql = "SELECT sequence FROM events WHERE (terminal, journal) = (?, ?) AND sequence > ?"
        sql += " ORDER BY 1 LIMIT ?"
        while True:
            rows = self._database.rows(sql, *key, stored, WINDOW)
            following = sum(sequence == expected for expected, (sequence,) in enumerate(rows, stored + 1))
            stored += following
            if following < WINDOW:
                break
        if stored != stream.stored:
            self._database.execute("INSERT OR REPLACE INTO streams VALUES (?, ?, ?)", *key, stored)
            stream.stored = stored
        return stream

    def _keep_if_another(self, payload: dict[str, Any]) -> None:
        """A door whose card was put back from an image uses its numbers a second time."""
        kept = self._database.value(
            "SELECT payload FROM events WHERE journal = ? AND sequence = ? AND terminal = ?",
            payload["journal"],
            payload["sequence"],
            payload["terminal"],
        )
        if kept and any(json.loads(kept)[key] != payload[key] for key in ("time", "boot", "uptime_s")):
            journal = hashlib.sha256(
                f"{payload['id']} {payload['boot']} {payload['time']}".encode()
            ).hexdigest()[:16]
            payload |= {"journal": journal, "id": f"{payload['terminal']}:{journal}:{payload['sequence']}"}
            self._journal.store(payload, json.dumps(payload, ensure_ascii=False))


def _checked(content: bytes) -> tuple[dict[str, Any], str]:
    """A type or key from a newer door is kept as it is; a key that an older door lacks gets its default."""
    try:
        envelope = Envelope.model_validate_json(content, strict=True, extra="ignore")
        payload, kind = from_json(content, allow_inf_nan=False), EVENT_TYPES.get(envelope.type)
        datetime.fromisoformat(payload["time"])
        what = kind and kind.model_validate_json(content, strict=True, extra="ignore")
    except (ValidationError, ValueError) as error:
        raise Rejected from error
    if what and len(what.model_fields_set) < len(type(what).model_fields):
        payload = what.model_dump(mode="json") | payload
        return payload, json.dumps(payload, ensure_ascii=False)
    return payload, content.decode()
