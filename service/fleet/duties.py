"""The hub's commands at a door: each is carried out once, and only while it is fresh."""

import logging
import queue
import threading
from collections.abc import Callable
from typing import Protocol

from models.errors import GatelightError
from service.fleet.download import Downloads
from service.fleet.messages import Command, Reply
from service.mqtt.status import Status

REMEMBERED_S = 600.0  # after its deadline, for a hub that missed the reply

log = logging.getLogger(__name__)


class Door(Protocol):
    """What the link to the hub needs of the rest of the terminal."""

    def perform(self, command: Command, signed: bytes, downloads: Downloads) -> Reply:
        """Called on a thread of its own. A reply that is still running is finished after a restart."""

    def review_change(self, status: Status | None, hub_answers: bool, now_s: float) -> Reply | None: ...
    def offer_time(self, time_s: float, uptime_s: float) -> None: ...
    def room_lux(self) -> float | None: ...


class Duties:
    def __init__(self, run: str, door: Door, downloads: Downloads, wake: Callable[[], None]) -> None:
        self._run, self._door, self._downloads, self._wake = run, door, downloads, wake
        self._known: dict[str, tuple[Reply, float]] = {}  # with the time at which it may be forgotten
        self._unsent: queue.SimpleQueue[Reply] = queue.SimpleQueue()

    def hear(self, command: Command, signed: bytes, now_s: float) -> None:
        if command.id in self._known:
            self._unsent.put(self._known[command.id][0])
        elif command.run == self._run and now_s <= command.deadline_s:
            running = Reply(id=command.id, state="running")
            self._known[command.id] = running, command.deadline_s
            self._unsent.put(running)
            threading.Thread(
                target=self._perform, args=(command, signed), name="command", daemon=True
            ).start()

    def replies(self, now_s: float) -> list[Reply]:
        self._known = {
            key: (reply, until_s)
            for key, (reply, until_s) in self._known.items()
            if reply.state == "running" or now_s <= until_s
        }
        replies = [self._unsent.get() for _ in range(self._unsent.qsize())]
        for reply in replies:
            known = self._known.get(reply.id)
            if known and known[0].state == "running" and reply.state != "running":
                self._known[reply.id] = reply, max(known[1], now_s) + REMEMBERED_S
        return replies

    def _perform(self, command: Command, signed: bytes) -> None:
        try:
            reply = self._door.perform(command, signed, self._downloads)
        except GatelightError as error:
            reply = Reply(id=command.id, state="failed", reason=error.reason, message=error.message[:4000])
        except Exception as error:  # Whoever gave the command must hear, and the door must go on.
            log.exception("The command %s failed", command.id)
            message = f"{type(error).__name__}: {error}"[:1000] + ". The door's log says more."
            reply = Reply(id=command.id, state="failed", reason="internal_error", message=message)
        self._unsent.put(reply)
        self._wake()
