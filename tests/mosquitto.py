"""A real Mosquitto on loopback, and what `mosquitto_sub` hears from it."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

from service.hub.broker import find_mosquitto
from service.lab.demo.broker import free_port
from tests.waiting import wait_for

MOSQUITTO = find_mosquitto()


def require_mosquitto():
    if not (MOSQUITTO and shutil.which("mosquitto_sub")):
        pytest.skip("Mosquitto and its clients are not installed")


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true"):
        require_mosquitto()
        self.port = free_port()
        self.config_file = folder / f"mosquitto-{self.port}.conf"
        user = pwd.getpwuid(os.getuid()).pw_name
        self.config_file.write_text(f"user {user}\nlistener {self.port} 127.0.0.1\n{settings}\n")

    def __enter__(self):
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.config_file], stdout=quiet, stderr=quiet)
        wait_for(lambda: accepts(self.port))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def toml(self):
        return f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n'


class Listener:
    """`mosquitto_sub` on all of Gatelight's topics."""

    def __init__(self, port, *options):
        self._address = ["-h", "127.0.0.1", "-p", str(port), *map(str, options)]
        self.messages = []

    def __enter__(self):
        command = ["mosquitto_sub", *self._address, "-q", "1", "-v", "-t", "gatelight/#", "-t", "ready"]
        self.publish("ready", "{}", "-r")
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, encoding="utf-8")
        threading.Thread(target=self._read, daemon=True).start()
        wait_for(lambda: self.on("ready"))
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def publish(self, topic, payload, *options):
        command = ["mosquitto_pub", *self._address, "-q", "1", "-t", topic, "-m", payload, *options]
        subprocess.run(command, check=True)

    def _read(self):
        for line in self._process.stdout:
            topic, _, payload = line.partition(" ")
            self.messages.append((topic, payload))

    def on(self, leaf):
        return [json.loads(payload) for topic, payload in self.messages if topic.rsplit("/", 1)[-1] == leaf]

    def events(self, kind):
        return [event for event in self.on("event") if event["type"] == kind]
