"""The door process: a month of attempts with the broker down, and the bytes that a day writes.

python -m tests.benchmarks.soak month [ATTEMPTS]   (TMPDIR=/dev/shm spares the disk and the time)
python -m tests.benchmarks.soak day [ATTEMPTS]     (TMPDIR must be on a real disk)
"""

import sys
import tempfile
import time
from pathlib import Path

from service.timekeeper import SAVE_EVERY_S
from tests.endurance.soak import DAY_S, SoakedDoor, outage, written_bytes
from tests.mosquitto import Mosquitto

ROOMY_BROKER = "allow_anonymous true\nmax_queued_messages 0"


def month(folder, attempts=100_000):
    def tell(*words):
        print(*words, f"{time.process_time():.0f} CPU s", flush=True)

    _, events = outage(folder, Mosquitto(folder, ROOMY_BROKER), attempts, days=30, tell=tell)
    size_mb = (folder / "state/journal.sqlite").stat().st_size / 1e6
    print(f"All {events:,} events were delivered. The journal takes {size_mb:.0f} MB, and its twin as much.")


def day(folder, attempts=500):
    with Mosquitto(folder) as broker, SoakedDoor(folder / "state", broker) as door:
        door.attempt(10, await_broker=True)
        before = written_bytes()
        for _ in range(attempts):
            door.attempt(DAY_S / attempts, await_broker=True)
        busy = written_bytes() - before
        time.sleep(3)  # for the last delivery to be noted
        before = written_bytes()
        for _ in range(round(DAY_S / SAVE_EVERY_S)):
            door.clock.sleep(SAVE_EVERY_S)
            door.step()
            door.site.timekeeper.step()
        idle = written_bytes() - before
    print(f"A day of {attempts} attempts writes {busy / 1e6:.1f} MB, {busy / attempts / 1e3:.0f} kB each.")
    print(f"A day without any writes {idle / 1e6:.1f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"month": month, "day": day}[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:]))
