"""A hub and Mosquitto with TLS as real processes, and many doors' real sync code in a few more.

python -m tests.benchmarks.fleet_scale [--doors 1000] [--people 10000] [--lit 0.0] [--door-folder /dev/shm]

Each door has its own keys, TLS connection and databases. Their files are in memory by default, since real
doors do not share one disk; the hub's files, and those of the new door, are on disk.
"""

import argparse
import multiprocessing
import os
import random
import resource
import selectors
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from device.rules import Rule
from service import access, door_views
from service.fleet.member import Member
from service.hub import broker
from service.mqtt.link import BrokerLink
from service.mqtt.status import Status
from service.people import records
from tests.e2e.fleet import Fleet
from tests.service.hub.network import Hands, make_events, open_site, put_person
from tests.waiting import wait_for

TICK_S = 1.0
EVENTS = 40_000


class SharedThreadLink(BrokerLink):
    """paho's own thread cannot watch a descriptor above 1024, so one selector drives them all."""

    def _start(self):
        self._client.connect(*self._config.address, keepalive=600)
        self.socket = self._client.socket()

    def read(self):
        self._client.loop_read()
        while self.socket.pending():
            self._client.loop_read()

    def flush(self):
        if self._client.want_write():
            self._client.loop_write()


class Crowd:
    def __init__(self):
        self.sites, self._doors, self._selector = [], [], selectors.DefaultSelector()
        self._turn, self._tick_s = 0, time.monotonic()

    def add(self, folder):
        site, links = open_site(folder), []

        def connect(session):
            options = {"will": session.will, "subscriptions": session.subscriptions, "limits": session.limits}
            links.append(SharedThreadLink(site.config.mqtt, folder, session.client_id, **options))
            return links[0]

        member = Member(site, site.timekeeper.moment, lambda _: None, connect, Hands())
        member.status = Status(online=True, terminal=folder.name, lockdown=False)
        self.sites.append(site)
        self._doors.append(door := (links[0], member))
        self._selector.register(links[0].socket, selectors.EVENT_READ, door)

    def step(self, link, member):
        member.step(link.news(0), time.monotonic())
        link.flush()

    def turn(self):
        for key, _ in self._selector.select(0.01):
            key.data[0].read()
            self.step(*key.data)
        due = min(int((time.monotonic() - self._tick_s) / TICK_S * len(self._doors)), 20)
        if due:
            self._tick_s = time.monotonic()
        for _ in range(due):
            self._turn = (self._turn + 1) % len(self._doors)
            self.step(*self._doors[self._turn])

    def serve(self, folders, parent):
        """Runs in a process of its own, and does as `parent` says: a method's name and its argument."""
        name = None
        for folder in folders:
            self.add(folder)
            self.turn()
        while True:
            while name != "make_events" and not parent.poll():  # Those wait for the clock to start.
                self.turn()
            name, argument = parent.recv()
            parent.send(getattr(self, name)(argument))

    def await_suspension(self, person_id):
        for site in reversed(self.sites):
            while not site.directory.person(person_id).suspended:
                self.turn()

    def make_events(self, count):
        for site in self.sites:
            make_events(site, count)

    def send_events(self, _):
        for door in self._doors:
            self.step(*door)


class Crowds:
    """The doors, shared among as many processes as there are cores."""

    def __init__(self, folders, cleanup):
        cores, self._pipes, self.process_ids = len(os.sched_getaffinity(0)), [], []
        for number in range(cores):
            ours, theirs = multiprocessing.Pipe()
            process = multiprocessing.get_context("spawn").Process(
                target=serve, args=(folders[number::cores], theirs)
            )
            process.start()
            cleanup(process.kill)
            self._pipes.append(ours)
            self.process_ids.append(process.pid)

    def tell(self, name, argument=None):
        for pipe in self._pipes:
            pipe.send((name, argument))

    def wait(self):
        for pipe in self._pipes:
            pipe.recv()


def serve(folders, parent):
    Crowd().serve(folders, parent)


def poll(condition, every_s):
    wait_for(lambda: time.sleep(every_s) or condition(), 600)


def cpu_s(process_ids):
    stats = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in process_ids)
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


@contextmanager
def timed(title, processes, count=None):
    before, start_s = {name: cpu_s(ids) for name, ids in processes.items()}, time.monotonic()
    yield
    wall_s = time.monotonic() - start_s
    used = ", ".join(f"{name} {cpu_s(ids) - before[name]:.2f}" for name, ids in processes.items())
    rate = f" = {count / wall_s:,.0f}/s" if count else ""
    print(f"{title}: {wall_s:.2f} s{rate} (CPU seconds: {used}; load {os.getloadavg()[0]:.1f})", flush=True)


def start_hub(fleet):
    return {"broker": [fleet.start_broker().process.pid], "hub": [fleet.start_hub().process.pid]}


def measure_crowd(fleet, door_folder, count):
    hub, database, names = (
        fleet.site,
        fleet.site.journal.database,
        [f"door-{number}" for number in range(count)],
    )
    access.add_rule(hub, Rule(group="staff"))
    for number in range(20):
        put_person(hub, f"staff-{number}", groups=["staff"], cards=[str(number)])
    with patch.object(broker, "refresh"):  # once for all, below
        for number, name in enumerate(names):
            (door_folder / name).mkdir()
            (fleet.folder / name).symlink_to(door_folder / name)
            fleet.commission(name, site=f"site-{number % 3}")
    broker.refresh(hub)
    processes = start_hub(fleet)
    crowds = Crowds([door_folder / name for name in names], fleet.callback)
    processes["doors"] = crowds.process_ids

    def settle():
        poll(lambda: all(door.up_to_date and not door.backlog for door in door_views.list_doors(hub)), 3)

    for number in range(3):
        settle()
        with timed(f"Revocation confirmed to the hub by all {count}", processes):
            with timed(f"Revocation in force on all {count}", processes):
                records.change(hub, f"staff-{number}", lambda person: person.changed(suspended=True))
                crowds.tell("await_suspension", f"staff-{number}")
                crowds.wait()
            poll(
                lambda least=number: database.value("SELECT min(ledger_confirmed) FROM reports") > least, 0.05
            )

    settle()
    total = EVENTS // count * count
    goal = database.value("SELECT max(position) FROM events") + total
    crowds.tell("make_events", EVENTS // count)
    crowds.wait()
    with timed(f"{total:,} events stored", processes, total):
        crowds.tell("send_events")
        poll(lambda: database.value("SELECT max(position) FROM events") >= goal, 0.1)


def measure_new_door(fleet, people, lit):
    hub, rng = fleet.site, random.Random(1)
    with hub.directory.transaction():
        for number in range(people):
            papers = rng.randbytes(60_000) if rng.random() < lit else None
            put_person(
                hub,
                f"{number:06}",
                papers,
                name=f"Person {number}",
                groups=["many"],
                cards=[str(10**6 + number)],
            )
    access.add_rule(hub, Rule(group="many", door="new"))
    fleet.commission("new")
    processes = start_hub(fleet)
    poll(lambda: hub.journal.delivered_sequence(), 0.1)
    with open_site(fleet.folder / "new") as site:
        processes = processes | {"door": [fleet.start_door("new").process.pid]}
        with timed(f"A new door starts and takes {people:,} people, {lit:.0%} of them screen-lit", processes):
            poll(lambda: site.directory.database.value("SELECT count(*) FROM people") >= people, 0.05)


def main():
    parser = argparse.ArgumentParser()
    for name, default in (("doors", 1000), ("people", 10_000), ("lit", 0.0), ("door-folder", "/dev/shm")):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    given = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory(dir=given.door_folder) as door_folder,
    ):
        if given.doors:
            with Fleet(Path(folder, "crowd"), "start_broker = false") as fleet:
                measure_crowd(fleet, Path(door_folder), given.doors)
        if given.people:
            with Fleet(Path(folder, "new"), "start_broker = false") as fleet:
                measure_new_door(fleet, given.people, given.lit)


if __name__ == "__main__":
    main()
