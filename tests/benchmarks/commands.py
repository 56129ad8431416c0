"""Whole commands and the daemon's footprint, with few and with many people enrolled.

    python -m tests.benchmarks.commands [PEOPLE...]

All but one are made-up people with a random embedding and a card. Times are elapsed, the best of three.
"""

import itertools
import resource
import sys
import time
from functools import partial

from service.capture_folder import write_capture
from service.config.root import Config
from service.lab.benchmark import VISITOR, add_crowd, elapsed_ms, enrol_visitor
from service.lab.portraits import portrait_path
from service.lab.scratch import scratch_state
from service.lab.stage import Stage, write_stage
from service.people.gallery import open_gallery
from service.site import Site
from tests.benchmarks.processes import cpu_s, memory_mb
from tests.command_line import Gatelight
from tests.e2e.terminal import BENCH, RunningTerminal

IDLE_S = 10


def footprint(gatelight):
    gatelight.configure(BENCH)
    write_stage(gatelight.state_folder, Stage(who=None))
    start_s = time.monotonic()
    with RunningTerminal(gatelight) as terminal:
        door_s, pid = time.monotonic() - start_s, terminal.process.pid
        terminal.wait_for_face()
        print(f"  ready for cards in {door_s:.2f} s, for faces in {time.monotonic() - start_s:.2f} s")
        terminal.decision_after(lambda: write_stage(gatelight.state_folder, Stage()))
        write_stage(gatelight.state_folder, Stage(who=None))
        time.sleep(5)
        before_s = cpu_s(pid)
        time.sleep(IDLE_S)
        print(
            f"  idle after a visit: {(cpu_s(pid) - before_s) / IDLE_S:.1%} of a core,",
            end=" ",
        )
        print(f"{memory_mb(pid, 'Rss:'):.0f} MB resident, {memory_mb(pid, 'Pss:'):.0f} MB proportional")


def one_more_person(gatelight, state, photo):
    """With the gallery open here, as the face process has it."""
    with Site(state, Config()) as site:
        gallery = open_gallery(site)
        load_ms = elapsed_ms(gallery.refresh)
        blocks = resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock
        gatelight("enrol", "one more", photo, "--consent")
        written_kb = (resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock - blocks) * 512 / 1000
        print(
            f"  the gallery loads in {load_ms:.0f} ms; one more person writes {written_kb:.0f} kB,", end=" "
        )
        print(f"and an open gallery takes them in {elapsed_ms(gallery.refresh):.1f} ms")


def main(people):
    with scratch_state() as state:
        with Site(state, Config()) as site:
            gallery = open_gallery(site)
            write_capture(enrol_visitor(gallery), state.folder / "visit")
            add_crowd(gallery, people - 1)
        print(f"{people:,} people")
        gatelight, photo = Gatelight(state.folder), portrait_path("hopper")
        commands = {
            "--help": ["--help"],
            "enrol": ["enrol", "new", photo, "--consent"],
            "identify": ["identify", photo],
            "people erase": ["people", "erase", "new", "--yes"],
            "replay": ["replay", state.folder / "visit"],
            "people show": ["people", "show", VISITOR],
            "people list": ["people", "list"],
            "access check": ["access", "check", VISITOR],
            "events": ["events", "--last", "50"],
        }
        times_ms = {name: [] for name in commands}
        for _, (name, arguments) in itertools.product(range(3), commands.items()):
            times_ms[name].append(elapsed_ms(partial(gatelight, *arguments)))
        print("  " + ", ".join(f"{name} {min(times) / 1000:.2f} s" for name, times in times_ms.items()))
        one_more_person(gatelight, state, photo)
        footprint(gatelight)


if __name__ == "__main__":
    for count in sys.argv[1:] or (10, 10_000, 200_000):
        main(int(count))
