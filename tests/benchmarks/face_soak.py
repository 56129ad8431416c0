"""The face side's memory, threads and file handles, over many visits.

    python -m tests.benchmarks.face_soak month [ATTEMPTS]   the face loop, through 30 days of virtual time
    python -m tests.benchmarks.face_soak daemon [VISITS]    the real processes, in real time

Frames are rendered as they are needed, since none made beforehand could answer a fresh challenge.
"""

import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from device.link import Claim, Orders, Outcome
from device.person import Person
from drivers.sim import attacks
from drivers.sim.scene import Actor
from models.matching.basis import MIN_TRAINING_PEOPLE
from models.matching.papers import Papers
from models.vectors import unit
from service.lab.benchmark import VISITOR, add_crowd, enrol_visitor
from service.lab.stage import Stage, write_stage
from service.people import records
from service.people.gallery import open_gallery
from service.people.upkeep import keep_up
from service.terminal.heap import HeapTrimmer
from tests.benchmarks.processes import count_of, family, memory_mb
from tests.command_line import Gatelight
from tests.device.attempt.doorway import SMALL_SCREEN, Doorway, visitor
from tests.e2e.terminal import BENCH, RunningTerminal
from tests.endurance.soak import DAY_S, Usage
from tests.service.hub.network import open_site

PEOPLE, SAMPLES = 10_000, 10
MIX = {"face": 55, "card and face": 30, "stranger": 8, "print": 4, "daylight": 3}
TURNOVER_EVERY = 100  # attempts
TINY_SCREEN = replace(SMALL_SCREEN, size_px=(400, 240))  # Drawing a large one would take most of the time.


class Staff:
    """The bench's visitor, made-up people, and a few screen-lit ones who come and go, as the basis does."""

    def __init__(self, site):
        self._gallery, self._rng, self._hired = open_gallery(site), np.random.default_rng(1), 0
        enrol_visitor(self._gallery)
        add_crowd(self._gallery, PEOPLE)
        self._model = self._gallery.templates.get(VISITOR)
        for _ in range(MIN_TRAINING_PEOPLE):
            self._hire()

    def turn_over(self):
        records.erase(self._gallery.site, f"lit {self._hired - MIN_TRAINING_PEOPLE}")
        self._hire()
        keep_up(self._gallery)

    def _hire(self):
        papers, person_id = Papers.unpack(self._model.papers), f"lit {self._hired}"
        template = replace(
            self._model,
            embeddings=unit(self._rng.standard_normal(self._model.embeddings.shape, np.float32)),
            papers=replace(papers, views=self._rng.random(papers.views.shape)).pack(),
        )
        self._gallery.site.directory.put_person(Person(id=person_id))
        self._gallery.templates.put(person_id, template)
        self._hired += 1


@contextmanager
def staffed(folder):
    """Yields the turnover, which runs in another process, as enrolment and training do beside a terminal."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as office:
        office.submit(turn_over, folder).result()
        yield lambda: office.submit(turn_over, folder).result()


def turn_over(folder):
    staff_of(folder).turn_over()


@cache
def staff_of(folder):
    return Staff(open_site(folder))


def attempt(doorway, kind, number):
    """A visitor comes, is told a result under a name that the screen has never shown, and leaves."""
    head = visitor("hopper" if kind == "stranger" else "astronaut", doorway.finder)
    head = attacks.paper_print(head, 0) if kind == "print" else head
    doorway.stage(Actor(head), lux=20_000 if kind == "daylight" else 50 + number % 300)
    claim = Claim(str(number), VISITOR) if kind == "card and face" else None
    evidence = doorway.evidence(orders=Orders(watch=True, claim=claim))
    named = evidence.match and evidence.match.person
    doorway.stage()
    doorway.run(0.5, Orders(outcome=Outcome(bool(named), "granted" if named else "unknown", f"No. {number}")))
    doorway.run(1.0)
    doorway.shown.clear()
    doorway.reports.clear()
    return f"{kind}: {named or evidence.liveness.value}"


def month(folder, change_staff, attempts=3000):
    gallery = open_gallery(open_site(folder))

    class Recognising(Doorway):
        identify = staticmethod(gallery.identify)

    doorway, rng, results = (
        Recognising(gallery.finder, folder, screen=TINY_SCREEN),
        random.Random(1),
        Counter(),
    )
    calendar = SimpleNamespace(now=lambda: datetime.fromtimestamp(doorway.clock.now_s(), UTC))
    with patch("service.terminal.face_parts.datetime", calendar):
        for number in range(1, attempts + 1):
            results[attempt(doorway, *rng.choices(list(MIX), list(MIX.values())), number)] += 1
            if number % TURNOVER_EVERY == 0:
                change_staff()
            doorway.clock.sleep(max(number * 30 * DAY_S / attempts - doorway.clock.now_s(), 0))
            doorway.run(0.2)
            if number % (attempts // SAMPLES) == 0:
                HeapTrimmer().step(0, idle=True)  # as the real face process does after every visit
                print(number, Usage.now(), f"{time.process_time():.0f} CPU s", flush=True)
    print(dict(sorted(results.items())))


def daemon(folder, change_staff, visits=100):
    gatelight, results = Gatelight(folder), Counter()
    gatelight.configure(BENCH + '[relay]\ndriver = "bench"\n')
    write_stage(folder, Stage(who=None))
    with RunningTerminal(gatelight) as terminal:
        terminal.wait_for_face()
        door, face = family(terminal.process.pid)[:2]
        for number in range(1, visits + 1):
            stage = Stage(who="astronaut" if number % 10 != 1 else "hopper", lux=50 + number % 300)
            results[terminal.decision_after(lambda stage=stage: write_stage(folder, stage))["reason"]] += 1
            write_stage(folder, Stage(who=None))
            time.sleep(2.5)
            if number % (visits // SAMPLES) == 0:
                time.sleep(4)
                usage = f"{count_of(door, 'task')} + {count_of(face, 'task')} threads, "
                usage += f"{count_of(door, 'fd')} + {count_of(face, 'fd')} handles"
                print(number, f"{memory_mb(door, 'Rss:'):.1f} MB in all, {usage}", flush=True)
                change_staff()
    print(dict(results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, staffed(Path(scratch)) as change:
        {"month": month, "daemon": daemon}[sys.argv[1]](Path(scratch), change, *map(int, sys.argv[2:]))
