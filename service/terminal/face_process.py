"""The face loop at work: for the door process, or for one job."""

import queue
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from device.link import Job, JobDone, Orders, Report
from drivers.clock import Clock, VirtualClock
from service.terminal.face_parts import FaceParts
from service.terminal.face_runners import InlineRunner, ThreadedRunner


def run_face_process(connection: Connection, parts: FaceParts) -> None:
    """Obey the `Orders` that come over the connection, and answer with reports, until it closes."""
    mail: queue.SimpleQueue[Orders | None] = queue.SimpleQueue()
    with closing(ThreadedRunner(parts)) as runner:

        def listen() -> None:
            with suppress(EOFError, OSError):
                while True:
                    mail.put(connection.recv())
                    runner.wake()
            mail.put(None)
            runner.wake()

        threading.Thread(target=listen, name="orders", daemon=True).start()
        orders: Orders | None = Orders()
        while orders is not None:
            for report in runner.step(orders):
                try:
                    connection.send(report)
                except OSError:
                    return
            runner.wait()
            if not mail.empty():
                orders = mail.get()  # one at a time, so that even a brief one ends what came before


def run_job(job: Job, parts: FaceParts, clock: Clock) -> JobDone:
    """Do one job, for a command that has the devices to itself."""

    def until_done(step: Callable[[Orders], list[Report]], wait: Callable[[], None]) -> JobDone:
        while True:
            for report in step(Orders(job=job)):
                if isinstance(report, JobDone):
                    return report
            wait()

    if isinstance(clock, VirtualClock):
        return until_done(InlineRunner(parts, clock).step, lambda: None)
    with closing(ThreadedRunner(parts)) as runner:
        return until_done(runner.step, runner.wait)
