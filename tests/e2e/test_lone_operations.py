"""A lone terminal answers the hub's operations for its one door, and takes no orders from a broker."""

import json
import time

from service import commands, door_views
from service.fleet.messages import SelfTest, Unlock
from tests.e2e.fleet import PLAIN_DOOR
from tests.e2e.terminal import RunningTerminal
from tests.mosquitto import Listener, Mosquitto
from tests.service.hub.network import open_site
from tests.waiting import wait_for


def test_commands_health_backup_and_the_chosen_button(gatelight, tmp_path):
    with Mosquitto(tmp_path) as broker, Listener(broker.port) as heard:
        gatelight.configure(
            PLAIN_DOOR + broker.toml() + '[clock]\ntrust = "system"\n[home_assistant]\nunlock = ["door"]\n'
        )
        site = open_site(gatelight.state_folder)

        def perform(action):
            return commands.wait(site, commands.give(site, ["DOOR"], action))[0]

        def unlocked_by():
            return [event["actor"] for event in heard.events("admin") if event["action"] == "unlock"]

        def press():
            heard.publish("gatelight/site/door/press", json.dumps({"time_s": time.time() + 4}))
            time.sleep(0.3)
            return "home-assistant" in unlocked_by()

        assert perform(Unlock()).reason == "not_running" and not door_views.list_doors(site)[0].online
        with site, RunningTerminal(gatelight):
            heard.publish("gatelight/site/door/command", '{"action": {"kind": "unlock"}}')
            assert (perform(Unlock()).state, perform(SelfTest()).state) == ("done", "done")
            (door,) = door_views.list_doors(site)
            assert door.online and door.health.disk_free_bytes > 0
            assert wait_for(unlocked_by) == ["tester"]
            wait_for(press)
            gatelight("backup", tmp_path / "b.zip")
            assert "Stop it first" in gatelight("restore", tmp_path / "b.zip", code=2).err
        assert gatelight.json("restore", tmp_path / "b.zip")[0]["journal_kept"]
