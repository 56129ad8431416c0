"""Starts Mosquitto whenever none is running on this hub's config. It ends with the hub."""

import logging
import os
import shutil
import socket
import subprocess

from service.hub import broker
from service.site import Site

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 30.0
HEALTHY_AFTER_S = 5.0

log = logging.getLogger(__name__)


class BrokerKeeper:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._wanted = site.config.hub.start_broker and not site.config.mqtt.host
        self._child: subprocess.Popen[bytes] | None = None
        self._due_s, self._wait_s = 0.0, FIRST_WAIT_S
        self.obstacle: str | None = None  # to the last start, with its remedy

    def step(self, now_s: float) -> None:
        if not self._wanted or now_s < self._due_s or (self._child and self._child.poll() is None):
            return
        was_healthy = now_s - self._due_s > HEALTHY_AFTER_S
        self._wait_s = FIRST_WAIT_S if was_healthy else min(2 * self._wait_s, LONGEST_WAIT_S)
        self._due_s = now_s + self._wait_s
        obstacle = None if broker.running_process(self._site) else self._start()
        if obstacle and obstacle != self.obstacle:
            log.warning("No door can connect. %s", obstacle)
        elif self.obstacle and not obstacle:
            log.info("Mosquitto has been started, so doors can connect.")
        self.obstacle = obstacle

    def close(self) -> None:
        if self._child and self._child.poll() is None:
            self._child.terminate()
            self._child.wait()

    def _start(self) -> str | None:
        program, port = broker.find_mosquitto(), self._site.config.hub.port
        if program is None:
            return "Mosquitto is not installed. Try `apt install mosquitto`."
        try:
            socket.create_server((broker.listening_host(self._site), port)).close()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            return (
                f"The broker cannot listen on port {port}: {cause}. It starts once the port is free; "
                "or choose another with `gatelight hub init --port`."
            )
        if self._child:
            log.warning("Mosquitto has ended, and is started again.")
        tether = ["setpriv", "--pdeathsig", "TERM"] if shutil.which("setpriv") else []  # Linux only
        command = [*tether, program, "-c", str(broker.config_file(self._site))]
        self._child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2)
        return None
