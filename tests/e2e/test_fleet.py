"""The fleet as its administrator meets it: real commands and processes, and Mosquitto with TLS."""

import json
import socket
import subprocess
import time
import urllib.request
from datetime import UTC, datetime, timedelta

from device.rules import Rule
from service import access, commands
from service.fleet.messages import Restart, SelfTest
from service.hub import accounts, certificates, terminals
from service.hub.rollout import roll_out
from service.lab.demo.broker import free_port
from service.people import records
from tests.benchmarks.fleet_faults import fault_run
from tests.command_line import Gatelight
from tests.drivers.serial_fakes import FakeLcus, FakeReader
from tests.e2e.fleet import PLAIN_DOOR, Fleet
from tests.e2e.terminal import CARDS_ONLY
from tests.mosquitto import accepts
from tests.waiting import wait_for


def client(fleet, program, folder, name, *arguments):
    files = (
        "--cafile",
        folder / "authority.crt",
        "--cert",
        folder / f"{name}.crt",
        "--key",
        folder / f"{name}.key",
    )
    command = [program, "-h", "127.0.0.1", "-p", str(fleet.port), "-V", "5", *files, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=20, check=False)


def test_from_hub_init_to_a_revoked_door(tmp_path):
    metrics_port = free_port()
    with (
        FakeLcus(tmp_path / "relay") as relay,
        FakeReader(tmp_path / "reader") as reader,
        Fleet(tmp_path, f"metrics_port = {metrics_port}") as fleet,
    ):
        hub, door = fleet.gatelight, Gatelight(tmp_path / "front")
        daemon = fleet.start_hub()  # with the broker
        door.configure(CARDS_ONLY + relay.toml() + reader.toml() + "[door]\nrelease_s = 0.2 # mine\n")
        hub("fleet", "add", "front", "--site", "north", "--longest-silence", "12h", cwd=tmp_path)
        door("join", tmp_path / "front.join")
        assert "# mine" in (tmp_path / "front/gatelight.toml").read_text()
        assert not (tmp_path / "front.join").exists()
        fleet.start_door("front")
        records.add(fleet.site, "00123", cards=["4711"])
        access.add_rule(fleet.site, Rule())
        fleet.settle()
        wait_for(lambda: fleet.view("front").status.clock_trusted)

        reader.present("4711")
        wait_for(lambda: len(relay.pulses) == 1 and not relay.released)
        assert hub.json("unlock", "FRONT")[0]["state"] == "done"
        wait_for(lambda: len(relay.pulses) == 2)
        assert hub.json("lockdown", "on", "--site", "north") == [{"door": "front", "lockdown": True}]
        assert hub.json("unlock", "--all", code=1)[0]["reason"] == "lockdown"
        assert "on the hub" in door("lockdown", "off", code=1).err
        for action in (SelfTest(), Restart()):
            (outcome,) = commands.wait(fleet.site, commands.give(fleet.site, ["front"], action))
            assert outcome.state == "done", outcome
        events = hub.json("events", "--door", "front")
        assert [event["person"] for event in events if event["type"] == "decision"] == ["00123"]
        assert {event["action"]: event["actor"] for event in events if event["type"] == "admin"}[
            "self_test"
        ] == "tester"
        with urllib.request.urlopen(f"http://127.0.0.1:{metrics_port}/metrics") as page:
            assert b'gatelight_door_people{site="north",door="front"} 1.0' in page.read()

        terminals.add_subscriber(fleet.site, "payroll", reader_keys := tmp_path / "payroll")
        status = ("-t", "gatelight/north/front/status", "-C", "1", "-W", "1")
        heard = wait_for(lambda: client(fleet, "mosquitto_sub", reader_keys, "client", *status).stdout)
        assert json.loads(heard)["online"]
        hub("fleet", "add", "other", cwd=tmp_path)
        others = ("-q", "1", "-m", "{}", "-t")
        assert (
            "Not authorized"
            in client(
                fleet, "mosquitto_pub", reader_keys, "client", *others, "gatelight/north/front/command"
            ).stderr
        )
        stolen = (fleet, "mosquitto_pub", tmp_path / "front/fleet", "terminal", *others)
        assert "Not authorized" in client(*stolen, "gatelight/site/other/event").stderr
        assert not client(*stolen, "gatelight/north/front/event").stderr

        hub("fleet", "revoke", "front")
        wait_for(lambda: client(*stolen, "gatelight/north/front/event").returncode)
        assert [door["name"] for door in hub.json("status")] == ["other"]
        assert len(relay.pulses) == 2
        daemon.stop()
        assert not accepts(fleet.port)


def test_a_hub_whose_port_is_taken_says_so_and_starts_its_broker_once_it_is_free(tmp_path):
    with Fleet(tmp_path) as fleet:
        with socket.create_server(("127.0.0.1", fleet.port)):
            log_file = fleet.start_hub().log_file
            wait_for(lambda: "waiting for its broker" in log_file.read_text())
        assert f"cannot listen on port {fleet.port}" in log_file.read_text()
        assert "is running" not in log_file.read_text()
        wait_for(lambda: fleet.site.journal.delivered_sequence())


def test_changes_are_tried_first_and_undone_and_certificates_renewed(tmp_path, monkeypatch):
    with Fleet(tmp_path) as fleet:
        with monkeypatch.context() as patch:
            patch.setattr(certificates, "LIFE", timedelta(days=30))
            fleet.commission("a")
        fleet.commission("b", PLAIN_DOOR + "[door]\nrelease_s = 2\n")
        configs = [tmp_path / name / "gatelight.toml" for name in "ab"]
        fleet.start_hub()
        for name in "ab":
            fleet.start_door(name)
        fleet.settle()
        renewed = accounts.find_charter(fleet.site.directory, "a").certificate
        assert certificates.expiry(renewed) > datetime.now(UTC) + timedelta(days=999)
        assert (tmp_path / "a/fleet/terminal.crt").read_text() == renewed

        def change(toml, kind="config", within_s=30):
            (source := tmp_path / "change.toml").write_text(toml)
            ids = roll_out(fleet.site, kind, source, ["a", "b"], settle_s=0, within_s=within_s)
            return [outcome.reason or outcome.state for outcome in commands.wait(fleet.site, ids)]

        assert change("[door]\nheld_open_s = 45\n") == ["done", "done"]
        good = [config.read_text() for config in configs]
        assert all("held_open_s = 45" in text for text in good) and "release_s = 2" in good[1]
        assert change(f"[mqtt]\nport = {free_port()}\n", within_s=1) == ["undone", "stopped"]
        assert change('[mqtt]\nca_file = "absent.crt"\n') == ["undone", "stopped"]
        assert change("[mqtt]\ntls = false\n") == ["bad_config", "stopped"]
        assert [config.read_text() for config in configs] == good


def test_home_assistants_button_unlocks_once_and_only_where_it_is_chosen(tmp_path):
    with Fleet(tmp_path, '[home_assistant]\ndiscovery = true\nunlock = ["a"]\n') as fleet:
        for name in "ab":
            fleet.commission(name)
        terminals.add_subscriber(fleet.site, "assistant", keys := tmp_path / "keys", home_assistant=True)
        fleet.start_hub()
        fleet.start_door("a")
        wait_for(lambda: fleet.view("a").online)
        announced = client(fleet, "mosquitto_sub", keys, "client", "-t", "homeassistant/#", "-C", "2").stdout
        found = {
            each["device"]["name"]: each["components"] for each in map(json.loads, announced.splitlines())
        }
        assert "unlock" not in found["b"]

        def press(topic, time_s):
            return client(
                fleet,
                "mosquitto_pub",
                keys,
                "client",
                "-q",
                "1",
                "-t",
                topic,
                "-m",
                json.dumps({"time_s": time_s}),
            )

        assert "Not authorized" in press("gatelight/site/b/press", time.time()).stderr

        def pressed():
            time.sleep(0.5)
            return commands.recent(fleet.site) or not press(
                found["a"]["unlock"]["command_topic"], time.time() + 4
            )

        first = wait_for(pressed)[0]
        assert (commands.wait(fleet.site, [first.id])[0].state, first.actor) == ("done", "home-assistant")


def test_a_small_fault_run_loses_and_doubles_nothing(tmp_path):
    result = fault_run(tmp_path, events=1500, door_count=2, faults=5, seed=3)
    assert (result["decisions"], result["lost"], result["doubled"], result["directories that differ"]) == (
        1500,
        0,
        0,
        [],
    )


def test_the_demo(gatelight, networks):
    events = gatelight.json("demo", "--fleet")
    assert len({event["id"] for event in events}) == len(events)
    decisions = [(event["terminal"], event["reason"]) for event in events if event["type"] == "decision"]
    assert [each for each in decisions if each[1] not in ("unmeasurable", "late")] == [
        ("gate", "granted"),
        ("gate", "suspended"),
    ]
    assert not gatelight.state_folder.exists()
