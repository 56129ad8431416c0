"""What is fuzzed. Each is a generator: it sets up in a folder, and yields a function that tries one input.

That function returns if the input is taken, and raises a GatelightError if it is refused.
"""

import shutil
import zipfile
from contextlib import contextmanager
from unittest.mock import patch

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from device.rules import Rule
from drivers import wiegand
from drivers.clock import VirtualClock
from drivers.errors import DeviceError
from drivers.projector.remote import ProjectorRemote
from drivers.projector.tables import MAKES
from drivers.readers import decoders
from drivers.relay.switches import Wiring, modbus_crc
from drivers.serial_link import SerialLink
from models.errors import GatelightError
from service import access, commands
from service.backup import make_backup
from service.capture_folder import read_capture, write_capture
from service.fleet import signing
from service.fleet.joining import join
from service.fleet.membership import read_membership
from service.fleet.messages import Unlock
from service.hub.keys import HubKeys
from service.hub.loop import SEALED
from service.hub.terminals import add_door
from service.lab.rig.studio import scan_head
from service.mqtt.link import Received, _secure
from service.mqtt.topics import TO_DOOR, leaf_of
from service.people import records
from service.restore import restore
from service.scan.folder import read_scan
from tests.device.rangefinder.heads import egg
from tests.endurance.mutation import mutated_bytes, mutated_json
from tests.endurance.pages import populate
from tests.service.hub.network import Network, holdings, make_events, open_site, put_person
from tests.service.test_capture_folder import small_capture


def mutated(name, content, rng):
    return (mutated_json if name.endswith(("json", "join")) else mutated_bytes)(content, rng)


def _folder_reader(folder, read):
    (index,), frames = folder.glob("*.json"), sorted(folder.rglob("*.png"))

    def attempt(rng):
        file = rng.choice([index, index, rng.choice(frames[:3])])
        file.write_bytes(mutated(file.name, clean := file.read_bytes(), rng))
        try:
            read(folder)
        finally:
            file.write_bytes(clean)

    return attempt


def capture_folders(folder):
    write_capture(small_capture(), folder / "capture")
    yield _folder_reader(folder / "capture", read_capture)


def scan_folders(folder):
    scan_head(egg(), folder / "scan", scale=0.1)
    yield _folder_reader(folder / "scan", read_scan)


def reader_lines(folder):
    def bridge():
        return decoders.WiegandBridge((26, 34, 37))

    samples = [
        (lambda: decoders.number_parser(10, None), "018,04711\r\n"),
        (lambda: decoders.number_parser(16, 8), "04 a1 b2 c3\r"),
        (decoders.Em4100, "\x020100012345" + "66\x03"),
        *((bridge, wiegand.encode_card("18:4711", bits) + "\n") for bits in (26, 34, 37)),
        (bridge, "11100001\n"),
    ]

    def attempt(rng):
        parser, line = rng.choice(samples)
        lines = decoders.Lines(parser())
        for read in lines.feed(mutated_bytes(line.encode(), rng).decode("latin-1"), 0) + lines.feed("", 5):
            if isinstance(read, DeviceError):
                raise read

    yield attempt


class _Line(SerialLink):
    """The real link, on a script instead of a port, so that silence takes no time."""

    port = "the fuzzed line"

    def __init__(self, answer):
        self._answer, self._waiting = answer, b""

    def write(self, data):
        self._waiting = self._answer(data)

    def read(self, timeout_s, max_bytes=64):
        part, self._waiting = self._waiting[:max_bytes], self._waiting[max_bytes:]
        return part

    def drop_input(self):
        pass


def relay_replies(folder):
    coils = b"\x01\x01\x01\x01"
    boards = {
        "numato": lambda asked: asked[:-1] + (b"\n\ron\n\r>" if b"read" in asked else b"\n\r>"),
        "modbus": lambda asked: coils + modbus_crc(coils) if asked[1] == 1 else asked,
    }

    def attempt(rng):
        driver = rng.choice(list(boards))
        line = _Line(lambda asked: mutated_bytes(boards[driver](asked), rng))
        with patch("drivers.relay.switches.SerialLink", lambda *_: line):
            board = Wiring(driver).connect()
        rng.choice([board.is_energised, board.rest, lambda: board.energise(1)])()

    yield attempt


def projector_replies(folder):
    replies = {
        "epson": [b"PWR=01\r:", b"PWR=04\r:", b"PWR=02\r:", b"ERR\r:"],
        "benq": [b">*pow=?#\r\n*POW=ON#\r\n", b"*POW=OFF#", b"*Block item#", b"*BLANK=ON#"],
    }

    def attempt(rng):
        make = rng.choice(list(replies))
        line = _Line(lambda asked: mutated_bytes(rng.choice(replies[make]), rng))
        remote = ProjectorRemote(line, MAKES[make], VirtualClock())
        rng.choice([remote.power, remote.switch_on, remote.switch_off, lambda: remote.set_blank(True)])()

    yield attempt


def mqtt_payloads(folder):
    """A quarter are damaged on the way. The rest are damaged and then signed, as by a faulty release."""
    with Network(folder) as network:
        hub, door = network.hub, network.add("front")
        keys, hub_key = read_membership(door.site.state), HubKeys(hub.site).private
        access.add_rule(hub.site, Rule())
        put_person(hub.site, "stays", cards=["1"])
        network.run(30)

        def converse(rng):
            """Fresh messages, so that their nonces and tickets count. Returns them undelivered."""
            network.run(4, 1)
            network.log.clear()
            leaves = rng.choice(
                [["event"], ["report"], ["update"], ["command", "reply"], ["receipt", "call"]]
            )
            network.passes = lambda topic, payload: (
                leaf_of(topic) not in leaves[-1 if rng.random() < 0.5 else 0 :]
            )
            make_events(door.site, 1)
            records.change(
                hub.site, "stays", lambda person: person.changed(cards=[str(rng.randrange(99, 999))])
            )
            commands.give(hub.site, ["front"], Unlock())
            network.run(4, 1)
            network.passes = lambda topic, payload: True
            return [message for message in network.log if leaf_of(message[0]) in leaves] or network.log

        def attempt(rng):
            topic, payload = rng.choice(converse(rng))
            node, key = (door, hub_key) if leaf_of(topic) in TO_DOOR else (hub, keys.own_key)
            if rng.random() < 0.25:
                payload = mutated_bytes(payload, rng)
            elif leaf_of(topic) in SEALED:
                text = mutated_json(signing.opened(key.public_key(), keys.secret, topic, payload), rng)
                payload = signing.sealed(key, keys.secret, topic, text.decode(errors="replace"))
            else:
                text = mutated_json(signing.unsigned(payload), rng)
                payload = signing.signed(key, topic, text.decode(errors="replace"))
            node.link.news.append(Received(topic, payload, False))
            network.run(2)

        yield attempt
        # A signed falsehood may mislead a door, but must never stop it for good.
        door.start()
        hub.start()
        make_events(door.site, 1)
        last = door.site.journal.last_sequence()
        network.run(40, 1)
        assert hub.events(terminal="front")[-1]["sequence"] == last


def join_files(folder):
    with Network(folder) as network:
        add_door(network.hub.site, "front", file := folder / "front.join")
    clean = file.read_bytes()

    def attempt(rng):
        file.write_bytes(mutated(file.name, clean, rng))
        with open_site(folder / "door") as site:
            join(site, file)
        try:  # What was taken must work. This connects to nothing.
            with open_site(folder / "door") as site:
                _secure(Client(CallbackAPIVersion.VERSION2), site.config.mqtt, site.state.folder)
        except GatelightError as error:
            raise AssertionError(f"joining has left: {error}") from error

    yield attempt


def backup_files(folder):
    """The zip is damaged, or else one file in it, under a checksum that fits."""
    populate(folder / "original", people=3)
    with open_site(folder / "original", '[site]\nterminal = "front"\n') as site:
        make_backup(site, file := folder / "backup.zip")
        expected = holdings(site)
    clean = file.read_bytes()
    with zipfile.ZipFile(file) as bundle:
        members = {name: bundle.read(name) for name in bundle.namelist()}

    def attempt(rng):
        if whole := rng.random() < 0.6:
            file.write_bytes(mutated_bytes(clean, rng))
        else:
            name = rng.choice(list(members))
            with zipfile.ZipFile(file, "w") as bundle:
                for each, content in (members | {name: mutated(name, members[name], rng)}).items():
                    bundle.writestr(each, content)
        shutil.rmtree(folder / "site", ignore_errors=True)
        state = shutil.copytree(folder / "original", folder / "site")
        try:
            with open_site(state) as site:
                restore(site, file)
        except GatelightError:
            whole = True  # A refusal must change nothing.
            raise
        finally:
            with open_site(state) as site:
                try:
                    assert holdings(site) == expected or not whole
                except GatelightError as error:
                    # One face that was damaged before it was backed up is no reason to refuse the rest.
                    assert error.reason == "record_damaged" and not whole, f"the restore has left: {error}"

    yield attempt


PARSERS = {
    parser.__name__: contextmanager(parser)
    for parser in (
        *(capture_folders, scan_folders, reader_lines, relay_replies, projector_replies),
        *(mqtt_payloads, join_files, backup_files),
    )
}
