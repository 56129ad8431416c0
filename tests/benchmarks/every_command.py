"""The commands that `commands.py` leaves out, and those that cross MQTT, in one site's story.

    python -m tests.benchmarks.every_command [PEOPLE...]

A lone terminal is run, backed up and restored. Then a hub adopts it, commands it and revokes it. For each
person there are two events; a hundredth of them punch for a month, and there is a door for each 200.
Each command runs once, as a process of its own. Its CPU time leaves out that of the daemons.
"""

import json
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from device.kiosk.layout import Layout
from device.kiosk.view import Mode, View
from drivers.sim.specs import TEN_INCH
from service import commands
from service.fleet.messages import Restart, SelfTest, Unlock
from service.hub import broker, terminals
from service.lab.benchmark import VISITOR, add_crowd, enrol_visitor
from service.lab.stage import Stage, write_stage
from service.mqtt.home_assistant import PRESS_FRESH_S
from service.people import records
from service.people.gallery import open_gallery
from service.pretrained.folder import models_folder
from tests.command_line import Gatelight
from tests.e2e.fleet import Fleet
from tests.e2e.terminal import BENCH, RunningTerminal
from tests.mosquitto import Mosquitto
from tests.service.hub.network import make_events, open_site
from tests.waiting import wait_for

DOOR = BENCH + '[relay]\ndriver = "bench"\n[clock]\ntrust = "system"\n'
BUTTON = '[home_assistant]\nunlock = ["door"]\n'
MONTH = "--from 2026-10-01 --to 2026-10-31 --timezone UTC"
PATIENCE_S = 900

ON_A_LONE_TERMINAL = f"""
status
unlock
lockdown on
lockdown off
clock status
clock confirm
people add new --card 999999999
people set new --group staff
people pin new
people consent {VISITOR}
people export {VISITOR} --with-face --out export.json
people consent 000001 --withdraw
schedules set office 'mon-fri 08:00-18:00'
schedules list
holidays add 2030-12-25
holidays list
holidays remove 2030-12-25
rules add staff --schedule office
rules list
rules remove staff --schedule office
schedules remove office
events --person {VISITOR}
events --type decision --since 2020-01-01 --json
import people.csv
punches import later.csv
punches import punches.csv
punches list {MONTH}
punches add 000000 in '2026-10-03 06:00' --why test --timezone UTC
punches add 000000 out '2026-10-03 23:50' --why test --timezone UTC
punches correct 1 --time '2026-11-02 05:50' --why test --timezone UTC
punches void 2 --why test
punches undo 1 --why test
punches approve 000000 2026-10-03 --why test --timezone UTC
timesheet {MONTH}
periods close {MONTH} --force
periods list
muster
accounts add clerk
accounts add guard --role guard
accounts password guard
accounts role guard administrator
accounts token guard
accounts list
accounts remove guard
models fetch
wording
schemas schemas
doctor --only storage
backup lone.zip
"""
ON_A_STOPPED_TERMINAL = """
relock
clock restore
capture visit --bench
restore lone.zip --yes
"""
ON_A_HUB = """
status
fleet status
hub metrics
fleet add spare
fleet set --all --timezone Europe/Berlin
fleet renew --all
fleet commands
unlock door
lockdown on door
lockdown off door
people erase 000002 --yes
fleet self-test door
fleet restart door
"""


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def timed(what):
    cpu_s, start_s = children_cpu_s(), time.monotonic()
    yield
    print(f"  {time.monotonic() - start_s:7.3f} s  {children_cpu_s() - cpu_s:6.2f} CPU s  {what}", flush=True)


def run(gatelight, folder, lines):
    for line in lines.strip().splitlines():
        secret = "4711" if "pin" in line else "correct horse battery staple"
        with timed(line):
            gatelight(*shlex.split(line), stdin=secret, cwd=folder)


def fill(site, folder, people):
    gallery = open_gallery(site)
    enrol_visitor(gallery)
    add_crowd(gallery, people - 1)
    make_events(site, 2 * people)
    rows = (f"{number:06},Person {number}" for number in range(5 + people // 100))
    (folder / "people.csv").write_text("\n".join(["id,name", *rows]))
    days = (datetime(2026, 10, day, 6, tzinfo=UTC) for day in range(1, 32))
    punches = (
        f"{number:06},{(day + timedelta(hours=hours)).isoformat()},{direction}"
        for day in days
        if day.weekday() < 5
        for hours, direction in ((0, "in"), (4, "break"), (4.5, "in"), (8.5, "out"))
        for number in range(1 + people // 100)
    )
    (folder / "punches.csv").write_text("\n".join(["person,time,direction", *punches]))
    later = "".join(f"000000,2026-11-0{day}T06:00Z,in\n" for day in (2, 3, 4))
    (folder / "later.csv").write_text(f"person,time,direction\n{later}")


def await_true(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.002)


def press_button(door, topic, *connection):
    def unlocks():
        sql = "SELECT count(*) FROM events WHERE type = 'admin' AND payload ->> 'action' = 'unlock'"
        return door.journal.database.value(sql)

    before = unlocks()
    time.sleep(PRESS_FRESH_S)  # None counts so soon after a start.
    press = ["-t", topic, "-m", json.dumps({"time_s": time.time()})]
    with timed("MQTT: Home Assistant's button, to the door's journal"):
        subprocess.run(["mosquitto_pub", "-h", "127.0.0.1", *map(str, connection), *press], check=True)
        await_true(lambda: unlocks() > before)


def alone(folder, people):
    gatelight = Gatelight(folder / "door")
    run(gatelight, folder, "init")
    with Mosquitto(folder) as mosquitto, open_site(folder / "door", DOOR + BUTTON + mosquitto.toml()) as site:
        fill(site, folder, people)
        site.journal.mark_delivered(site.journal.last_sequence(), datetime.now(UTC))
        write_stage(site.state.folder, Stage(who=None))
        with RunningTerminal(gatelight) as terminal:
            terminal.wait_for_face()
            press_button(site, "gatelight/site/door/press", "-p", mosquitto.port)
            run(gatelight, folder, ON_A_LONE_TERMINAL)
    write_stage(folder / "door", Stage())
    run(gatelight, folder, ON_A_STOPPED_TERMINAL)
    write_stage(folder / "door", Stage(who=None))
    gatelight("backup", folder / "last.zip")
    with open_site(folder / "door", DOOR) as site:  # Sending the old events on would take minutes.
        site.journal.database.execute("DELETE FROM events")
        site.journal.begin_anew()


def send_commands(fleet, door):
    hub = fleet.site
    for action in (Unlock(), SelfTest()):
        with timed(f"MQTT: {action.kind}, to its reply"):
            (outcome,) = commands.wait(hub, commands.give(hub, ["door"], action))
        assert outcome.state == "done", outcome
    with timed("MQTT: a suspension, to the door's directory"):
        records.change(hub, "000003", lambda person: person.changed(suspended=True))
        await_true(lambda: door.directory.person("000003").suspended)
    with timed("MQTT: restart, to its reply"):
        (outcome,) = commands.wait(hub, commands.give(hub, ["door"], Restart()))
    assert outcome.state == "done", outcome


def enrol_at_the_door(fleet):
    """The visitor is there already, and agrees at once."""
    layout = Layout(TEN_INCH.size_px)
    agree = layout.buttons(View(Mode.CONSENT))[-1].box
    tap = Stage(who="hopper", lux=100, touches=((agree.x / layout.width, agree.y / layout.height),))
    with ThreadPoolExecutor() as pool:
        enrolling = pool.submit(run, fleet.gatelight, fleet.folder, "enrol new --door door --consent")
        while not enrolling.done():
            write_stage(fleet.folder / "door", tap)
            time.sleep(0.3)
        enrolling.result()
    write_stage(fleet.folder / "door", Stage(who=None))


def in_a_fleet(folder, people):
    run(Gatelight(folder / "another hub"), folder, "hub init")
    with Fleet(folder, BUTTON) as fleet:
        hub = fleet.gatelight
        with patch.object(broker, "refresh"):  # The next command does it for all.
            for number in range(people // 200):
                terminals.add_door(fleet.site, f"offline-{number}", folder / f"{number}.join")
        run(hub, folder, "fleet subscriber assistant --home-assistant --out keys")
        run(hub, folder, "fleet add door --adopt last.zip")
        run(Gatelight(folder / "door"), folder, "join door.join")
        fleet.start_hub()

        def ready():
            time.sleep(0.2)
            view = fleet.view("door")
            return view.online and view.up_to_date and not view.backlog and view.status.face == "ready"

        with open_site(folder / "door") as door:
            with timed("MQTT: the door starts and takes its people"):
                fleet.start_door("door")
                wait_for(lambda: time.sleep(0.1) or door.directory.person(VISITOR), PATIENCE_S)
            await_true(ready)
            tls = ("--cafile", "authority.crt"), ("--cert", "client.crt"), ("--key", "client.key")
            files = [word for option, name in tls for word in (option, folder / "keys" / name)]
            press_button(door, "gatelight/site/door/press", "-p", fleet.port, *files)
            send_commands(fleet, door)
        await_true(ready)
        run(hub, folder, ON_A_HUB)
        await_true(ready)
        enrol_at_the_door(fleet)
        (folder / "change.toml").write_text("[door]\nheld_open_s = 45\n")
        for change in ("config change.toml", f"models {models_folder()}"):
            run(hub, folder, f"fleet change {change} door --settle 0")
        run(hub, folder, "fleet revoke door")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (10, 200_000)):
        print(f"{count:,} people")
        with tempfile.TemporaryDirectory() as scratch:
            alone(Path(scratch), count)
            in_a_fleet(Path(scratch), count)
