"""`gatelight run`: the thin runner around the door loop."""

import os
import signal
import sys
import threading
from collections.abc import Callable

from drivers.clock import SystemClock
from service.console.keeper import beside_terminal
from service.housekeeping import keeping_house
from service.site import Site
from service.systemd_notify import Notifier
from service.terminal.wiring import door_process

TICK_S = 0.05


def run_terminal(site: Site, on_ready: Callable[[], None]) -> None:
    """Until a signal stops it, or its desktop window is closed. A restart keeps the process ID."""
    environment = dict(os.environ)
    run = _run_in_fleet if site.state.membership_file.exists() else _run
    if run(site, on_ready):
        os.execve(sys.executable, sys.orig_argv, environment)


def _run_in_fleet(site: Site, on_ready: Callable[[], None]) -> bool:
    """A config from the hub that stops the daemon is undone."""
    from service.fleet.changes import note_start, undo_config_on_trial

    try:
        return note_start(site.state) or _run(site, on_ready)
    except Exception as error:
        if undo_config_on_trial(site.state, str(error)):
            return True
        raise


def _run(site: Site, on_ready: Callable[[], None]) -> bool:
    """Whether to start again."""
    notifier, clock, stop = Notifier(), SystemClock(), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    with door_process(site, clock) as process, keeping_house(site, process.inbox.put), beside_terminal(site):
        notifier.ready()
        on_ready()
        status = None
        while not (stop.is_set() or process.face.dismissed or process.loop.restarting):
            messages = process.inbox.take(TICK_S)
            process.loop.step(messages, clock.now_s())
            process.recorder.check()
            notifier.feed(clock.now_s())
            if status != (status := process.loop.status):
                notifier.status(" ".join((status.faults or {}).values()) or "Working.")
                if process.reporter:
                    process.reporter.set_status(status)
        if not process.loop.restarting:
            notifier.stopping()
    return process.loop.restarting and not stop.is_set()
