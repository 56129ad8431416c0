"""A hub, Mosquitto with TLS and doors, as real processes on loopback."""

import subprocess
from contextlib import ExitStack

from service import door_views
from service.fleet.joining import join
from service.hub import broker
from service.hub.setup import init_hub
from service.hub.terminals import add_door
from service.lab.demo.broker import free_port
from tests.command_line import Gatelight
from tests.e2e.terminal import CARDS_ONLY
from tests.mosquitto import MOSQUITTO, accepts, require_mosquitto
from tests.service.hub.network import open_site
from tests.waiting import wait_for

PLAIN_DOOR = CARDS_ONLY + '[relay]\ndriver = "bench"\n'


class Daemon:
    """A process that can be killed and started again, with its log in a file."""

    def __init__(self, log_file, launch):
        self.log_file, self._launch, self.process = log_file, launch, None

    def start(self):
        with self.log_file.open("a") as log:
            self.process = self._launch(stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.kill()


class Fleet(ExitStack):
    def __init__(self, folder, settings=""):
        """`settings` go on from the config's [hub] table."""
        super().__init__()
        require_mosquitto()
        self.folder, self.port, self.daemons = folder, free_port(), []
        toml = f'[clock]\ntrust = "system"\n[console]\nenabled = false\n[hub]\n{settings}'
        self.site = self.enter_context(open_site(folder / "hub", toml))
        init_hub(self.site, port=self.port)
        self.gatelight = Gatelight(folder / "hub")
        self.callback(self._check_logs)

    def start_broker(self):
        command = [MOSQUITTO, "-c", broker.config_file(self.site)]
        daemon = self._daemon("broker", lambda **streams: subprocess.Popen(command, **streams))
        wait_for(lambda: accepts(self.port))
        return daemon

    def start_hub(self):
        return self._daemon("hub", lambda **streams: self.gatelight.start("hub", "run", **streams))

    def commission(self, name, toml=PLAIN_DOOR, **fields):
        add_door(self.site, name, self.folder / f"{name}.join", **fields)
        with open_site(self.folder / name, toml) as site:
            join(site, self.folder / f"{name}.join")
        return Gatelight(self.folder / name)

    def start_door(self, name, **environment):
        gatelight = Gatelight(self.folder / name, **environment)
        return self._daemon(name, lambda **streams: gatelight.start("run", **streams))

    def view(self, name):
        return next(door for door in door_views.list_doors(self.site) if door.name == name)

    def settle(self, timeout_s=40):
        def settled(door):
            return (
                door.online and door.up_to_date and door.status and not (door.backlog or door.status.faults)
            )

        wait_for(lambda: all(map(settled, door_views.list_doors(self.site))), timeout_s)

    def _daemon(self, name, launch):
        self.daemons.append(daemon := Daemon(self.folder / f"{name}.log", launch).start())
        self.callback(daemon.stop)
        return daemon

    def _check_logs(self):
        for daemon in self.daemons:
            assert "Traceback" not in (log := daemon.log_file.read_text()), log
