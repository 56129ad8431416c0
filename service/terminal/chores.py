"""The door process's slow housekeeping, on a thread where it cannot delay a card."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from device.events import Event
from device.storage import Recorder
from service.failure_log import FailureLog
from service.site import Site
from service.terminal.child import Child

EVERY_S = 1.0
PRUNE_EVERY_S = 600.0
UPKEEP_GAP_S = 20.0

log = logging.getLogger(__name__)


class Chores:
    def __init__(self, site: Site, recorder: Recorder) -> None:
        self._site, self._recorder = site, recorder
        self._upkeep: Child | None = None
        self._faces_revision = 0
        self._prune_at_s = self._upkeep_at_s = 0.0

    def step(self, now_s: float) -> None:
        self.keep_time()
        moment = self._site.timekeeper.moment()
        # A lone terminal's journal is the only one, so there the retention period decides.
        if now_s >= self._prune_at_s and moment.trusted and self._site.directory.role == "replica":
            self._prune_at_s = now_s + PRUNE_EVERY_S
            self._site.journal.prune(moment.time)
        if self._upkeep and self._upkeep.exit_code is not None:
            self._end_upkeep()
        if self._upkeep is None and now_s >= self._upkeep_at_s:
            self._start_upkeep(now_s)

    def keep_time(self) -> None:
        timekeeper = self._site.timekeeper
        if event := timekeeper.step():
            self._recorder.record([Event(timekeeper.moment(), event)])

    def close(self) -> None:
        self._end_upkeep()
        self._site.timekeeper.save()

    def _start_upkeep(self, now_s: float) -> None:
        revision = self._site.directory.faces_revision()
        if revision != self._faces_revision:
            self._faces_revision, self._upkeep_at_s = revision, now_s + UPKEEP_GAP_S
            self._upkeep = Child("service.terminal.upkeep_main", self._site.state, self._site.config)

    def _end_upkeep(self) -> None:
        if self._upkeep:
            self._upkeep.kill()
        self._upkeep = None


@contextmanager
def doing_chores(chores: Chores) -> Iterator[None]:
    stop = threading.Event()

    def run() -> None:
        now_s, failures = 0.0, FailureLog(log)
        while not stop.wait(EVERY_S):
            now_s += EVERY_S
            with failures.surviving():  # Were this thread to end, the clock would never gain trust.
                chores.step(now_s)

    chores.keep_time()
    thread = threading.Thread(target=run, name="chores", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(5)
        chores.close()
