"""What a daemon or a hub does by itself: the twins, the retention periods, the index of loose shifts."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from drivers.signals import Emit
from service.failure_log import FailureLog
from service.site import Site
from service.twin_keeper import TwinKeeper

FIRST_AFTER_S, EVERY_S = 3.0, 20.0
RETENTION_EVERY = 180  # rounds: an hour

log = logging.getLogger(__name__)


@contextmanager
def keeping_house(given: Site, emit: Emit = lambda signal: None) -> Iterator[None]:
    """On a thread and connections of its own, so that no door waits for it."""
    stop = threading.Event()
    twins = TwinKeeper(emit, stop.is_set)

    def run() -> None:
        failures = FailureLog(log)
        for number in count():
            if stop.wait(EVERY_S if number else FIRST_AFTER_S):
                return
            with failures.surviving(), Site(given.state, given.config, "retention") as site:
                twins.step(site, time.monotonic())
                _keep_house(site, with_retention=number % RETENTION_EVERY == 0)

    thread = threading.Thread(target=run, name="housekeeping", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(2)


def _keep_house(site: Site, *, with_retention: bool) -> None:
    from service.attendance.review import refresh  # Not before the door is ready.
    from service.people.retention import apply_retention

    if with_retention and (gone := apply_retention(site)):
        site.audit("retention", detail=", ".join(f"{count} {kind}" for kind, count in gone.items()))
    refresh(site)
