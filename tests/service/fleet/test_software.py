"""New software from request to rollback, with the real installer in a scratch root."""

import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from models.errors import Refusal
from service.fleet import signing, software, software_installer
from service.fleet.changes import Changes
from service.fleet.download import Downloads, sha256_of
from service.fleet.messages import Change, Chunk, Command
from service.hub.keys import HubKeys
from service.mqtt.status import Status
from tests.service.hub.network import Network
from tests.systemd.test_installer import PROGRAM, Machine, script

TOPIC = "gatelight/site/front/command"
WELL = Status(online=True, terminal="front", faults={}, face="ready")


@dataclass
class Door:
    machine: Machine
    state: object
    key: Ed25519PrivateKey

    def fetch(self, version, fails="nothing"):
        """As the daemon does, up to leaving its request."""
        source, archive = self.machine.source, self.machine.source.with_suffix(".tar.gz")
        (source / "pyproject.toml").write_text(f'version = "{version}"\n')
        script(source / "service/program", PROGRAM.format(version=version, schema=1, fails=fails))
        installer = source / "systemd/install.sh"
        installer.write_text(
            installer.read_text().replace("python=/usr/bin/python3", f"python={self.machine.python}")
        )
        with tarfile.open(archive, "w:gz") as bundle:
            bundle.add(source, f"gatelight-{version}")
        change = Change(kind="software", sha256=sha256_of(archive), size_bytes=archive.stat().st_size)
        command = Command(id=f"{version}0", run="", deadline_s=0, given_s=version, actor="a", action=change)
        downloads = Downloads(
            lambda at: downloads.deliver(Chunk(**dict(at), content=archive.read_bytes()[at.offset :][:999]))
        )
        signed = signing.signed(self.key, TOPIC, command.model_dump_json())
        Changes(self.state, None).begin(command, change, signed, downloads, WELL)
        return signed

    def apply(self):
        return software_installer.apply_request(self.state.folder)

    def verdict(self, status=WELL):
        changes = Changes(self.state, None)
        return [changes.review(status, True, now_s) for now_s in (1, 2, 200)][-1]


@pytest.fixture
def door(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    machine.install("1")
    monkeypatch.setenv("GATELIGHT_ROOT", str(machine.root))
    monkeypatch.setenv("GATELIGHT_SETTLE_S", "0")
    with Network(tmp_path) as network:
        door = Door(machine, network.add("front").site.state, HubKeys(network.hub.site).private)
        with pytest.raises(Refusal, match="software allow"):
            door.fetch(2)
        software_installer.allow(door.state, TOPIC)
        yield door


def test_a_release_is_kept_if_the_door_is_well_and_undone_if_not(door):
    first = door.fetch(2)
    door.apply()
    assert (door.machine.running, door.verdict().state) == ("2", "done")

    door.fetch(3, fails="run")
    door.apply()
    assert (door.machine.running, door.verdict().reason) == ("2", "undone")

    door.fetch(4)
    door.apply()
    blind = WELL.changed(faults={"face": "The camera has stopped."})
    assert (door.machine.running, door.verdict(blind).state) == ("4", "running")
    door.apply()
    assert (door.machine.running, door.verdict().message) == ("2", "It was undone. The camera has stopped.")

    for verb, subject in (("install", first), ("undo", b"40"), ("undo", b"20")):
        software.request(door.state.folder, verb, subject)
        assert door.apply() is None


def test_root_installs_nothing_that_the_hub_did_not_sign(door):
    signed = door.fetch(2)
    software.request(
        door.state.folder,
        "install",
        signing.signed(Ed25519PrivateKey.generate(), TOPIC, signing.unsigned(signed).decode()),
    )
    with pytest.raises(Refusal, match="not from the allowed hub"):
        door.apply()
    software.request(door.state.folder, "install", signed)
    (archive,) = Path(software.downloads_folder(door.state.folder)).iterdir()
    archive.write_bytes(archive.read_bytes()[::-1])
    assert "not the one that the hub signed" in door.apply().message
    assert door.machine.running == "1"
