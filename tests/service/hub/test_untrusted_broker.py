"""What the broker, or the holder of one terminal's keys, can send; and that it changes nothing."""

import json
import random

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.rules import Rule
from service import access, commands, door_views, doors
from service.fleet import signing
from service.fleet.membership import read_membership
from service.fleet.messages import Reply, Report, Unlock, Version
from service.hub import accounts, terminals
from service.mqtt.limits import Gate
from service.mqtt.topics import TO_DOOR, TO_HUB
from service.people import records
from service.store.ledger import Revocation, subject_of
from tests.service.hub.network import holdings, make_events, put_person


@pytest.fixture
def busy(network):
    """A fleet that has used every topic."""
    hub, front, _ = network.hub.site, network.add("front"), network.add("gate")
    access.add_rule(hub, Rule())
    put_person(hub, "stays", cards=["1"])
    put_person(hub, "leaver", cards=["2"])
    make_events(front.site, 3)
    network.run(30)
    unlock(network)
    records.erase(hub, "leaver")
    doors.set_lockdown(hub, True)
    network.run(10, 0.5)
    return network


def unlock(network, door="front"):
    (command_id,) = commands.give(network.hub.site, [door], Unlock())
    network.until(lambda: commands.outcome(network.hub.site, command_id).finished, 0.001)
    return commands.outcome(network.hub.site, command_id)


def everything(network):
    network.run(6)
    hub = network.hub
    return (
        [
            (holdings(node.site), node.site.directory.revision(), node.events(), len(node.hands.performed))
            for node in (hub, *network.doors.values())
        ],
        [
            (door.up_to_date, door.revocations_unheard, door.online)
            for door in door_views.list_doors(hub.site)
        ],
        commands.recent(hub.site),
    )


def check_harmless(network, messages):
    before = everything(network)
    for number, message in enumerate(messages):
        network.inject(*message)
        if number % 5 == 0:
            network.run(1, 0.01)
    assert everything(network) == before
    put_person(network.hub.site, "newcomer")
    make_events(network.doors["gate"].site, 1)
    network.run(10, 1)
    assert network.in_step() and network.hub.events(terminal="gate"), "and stops nothing"


def test_replayed(busy):
    check_harmless(busy, list(busy.log))


def test_altered(busy):
    rng = random.Random(1)

    def altered(payload):
        place = rng.randrange(len(payload) - 6)
        return payload[:place] + bytes([payload[place] ^ 1]) + payload[place + 1 :]

    busy.passes = lambda *_: False  # so that the true ones below never arrive
    make_events(busy.doors["front"].site, 2)
    busy.run(1)
    check_harmless_while_cut(
        busy, [(topic, altered(payload)) for topic, payload in busy.log for _ in range(3)]
    )


def check_harmless_while_cut(network, messages):
    before = everything(network)
    for message in messages:
        network.inject(*message)
    assert everything(network) == before
    network.passes = lambda *_: True
    network.run(20, 1)
    assert len(network.hub.events(terminal="front")) == 5


def test_misaddressed(busy):
    to_gate = [
        (topic.replace("/front/", "/gate/"), payload) for topic, payload in busy.log if "/front/" in topic
    ]
    to_other_site = [(topic.replace("/site/", "/north/"), payload) for topic, payload in busy.log]
    to_other_leaf = [
        (f"gatelight/site/front/{leaf}", payload)
        for leaf in TO_DOOR | TO_HUB
        for _, payload in busy.log[-12:]
    ]
    check_harmless(busy, to_gate + to_other_site + to_other_leaf)


@pytest.mark.parametrize("forger", ["a stranger", "another door"])
def test_forged(busy, forger):
    key = (
        read_membership(busy.doors["gate"].site.state).own_key
        if forger == "another door"
        else Ed25519PrivateKey.generate()
    )
    (command_topic, command), (event_topic, event) = (
        busy.sent("front/command")[-1],
        busy.sent("front/event")[-1],
    )
    command = json.loads(signing.unsigned(command)) | {"id": "ab", "deadline_s": 1e9}
    event = json.loads(signing.unsigned(event))
    event |= {"sequence": 4, "id": f"front:{event['journal']}:4"}
    charter = accounts.find_charter(busy.hub.site.directory, "gate").changed(name="new", serial="ab")
    check_harmless(
        busy,
        [
            (command_topic, signing.signed(key, command_topic, json.dumps(command))),
            (command_topic, json.dumps(command).encode()),
            (event_topic, signing.signed(key, event_topic, json.dumps(event))),
            (
                "gatelight/site/gate/event",
                signing.signed(key, "gatelight/site/gate/event", json.dumps(event)),
            ),
            ("gatelight/_/x/introduction", signing.signed(key, "charter", charter.model_dump_json())),
            ("gatelight/site/front/press", b'{"time_s": 1e10}'),
        ],
    )


def test_malformed_and_oversized_even_if_signed(busy):
    keys, event = (
        read_membership(busy.doors["front"].site.state),
        json.loads(signing.unsigned(busy.sent("front/event")[-1][1])),
    )
    event |= {"sequence": 4, "id": f"front:{event['journal']}:4"}
    faults = [
        {"granted": "yes"},
        {"time": "9999-12-31T23:59:59Z"},
        {"time": "5"},
        {"person": ["a"]},
        {"uptime_s": 1e300},
        {"detail": "x" * 70_000},
        {"x": float("nan")},
    ]
    texts = [json.dumps(event | fault) for fault in faults] + ['{"a":1}', '{"a":' + "[" * 20_000 + "}"]
    messages = []
    for topic in (f"gatelight/site/front/{leaf}" for leaf in TO_DOOR | TO_HUB):
        messages += [(topic, junk) for junk in (b"", b"\xff\x00", b"[]", bytes(200), bytes(1_100_000))]
        messages += [(topic, signing.signed(keys.own_key, topic, text)) for text in texts]
        messages += [(topic, signing.sealed(keys.own_key, keys.secret, topic, texts[-1]))]
    check_harmless(busy, messages)


def test_a_flood_on_one_topic_uses_only_its_own_allowance():
    gate = Gate(TO_HUB)
    assert sum(gate.admits("gatelight/s/a/report", 10, 50.0) for _ in range(1000)) == 400
    assert gate.admits("gatelight/s/b/report", 10, 50.0) and gate.admits("gatelight/s/a/report", 10, 50.1)
    assert not gate.admits("gatelight/s/b/event", 64_001, 50.0)


def test_an_unlock_that_is_retained_doubled_old_or_from_before_a_restart_gives_no_pulse(network):
    door = network.add("front")
    network.run()
    assert unlock(network).state == "done"
    first = network.sent("command")[-1]
    network.inject(*first)

    def held_back():
        network.passes = lambda topic, _: not topic.endswith("command")
        commands.give(network.hub.site, ["front"], Unlock())
        network.run(2)
        return network.sent("command")[-1]

    network.inject(*held_back(), retained=True)
    before_restart = held_back()
    door.start()
    network.run()
    network.inject(*before_restart)
    network.inject(*first)
    old = held_back()
    network.hub.stop()
    network.run(1, 3600)
    network.inject(*old)
    network.passes = lambda *_: True
    door.start()
    network.hub.start()
    network.run()
    last = unlock(network)
    assert [command.id for command in door.hands.performed] == [json.loads(first[1])["id"], last.id]
    assert [outcome.reason for outcome in commands.recent(network.hub.site)] == ["", *["interrupted"] * 3, ""]


def test_an_unlock_for_an_offline_door_fails_and_is_never_delivered(network):
    door = network.add("front")
    network.run()
    door.link.cut()
    network.run()
    assert unlock(network).reason == "offline"
    door.link.mend()
    network.run(30)
    assert not network.sent("command")
    assert network.hub.events(type="admin")[-1]["actor"] == "tester"


def test_a_door_cannot_enrol_anyone_unasked_or_answer_for_another(busy):
    hub, keys = busy.hub.site, read_membership(busy.doors["gate"].site.state)
    busy.passes = lambda topic, _: not topic.endswith("command")
    command_id = commands.start_enrolment(hub, "front", "stays")
    topic = "gatelight/site/gate/reply"
    replies = [Reply(id=each, state="done", sighting=b"a face") for each in (command_id, "ab")]
    before = everything(busy)
    for reply in replies:
        busy.inject(topic, signing.sealed(keys.own_key, keys.secret, topic, reply.model_dump_json()))
    assert everything(busy) == before

    busy.passes, busy.doors["front"].hands.answer = (lambda *_: True), {"sighting": b"not a face"}
    busy.until(lambda: commands.outcome(hub, command_id).finished, 0.01)
    assert commands.outcome(hub, command_id).reason == "bad_enrolment"


def test_a_door_cannot_make_up_a_revocation_or_an_epoch(busy):
    hub, door = busy.hub.site, busy.doors["gate"]
    keys, topic = read_membership(door.site.state), "gatelight/site/gate/report"
    last = Report.model_validate_json(
        signing.opened(keys.own_key.public_key(), keys.secret, topic, busy.sent("gate/report")[-1][1])
    )
    door.link.up = False
    entry = Revocation(
        id="1" * 32,
        subject=subject_of(hub.directory.person("stays").uid),
        losses=("erased",),
        signature="AAAA",
    )
    lie = last.changed(seen=Version(epoch=2**50), ledger_digest="f" * 32, offered_after=0, offered=[entry])
    before = accounts.current_version(hub.directory)
    for count in range(1, 4):
        text = lie.changed(count=last.count + count).model_dump_json()
        busy.inject(topic, signing.sealed(keys.own_key, keys.secret, topic, text))
        busy.run(2)
    assert hub.directory.person("stays") and accounts.current_version(hub.directory) == before


def test_a_revoked_door_is_neither_heard_nor_told_and_its_templates_are_listed(busy):
    hub, stolen = busy.hub.site, busy.doors["gate"]
    records.add(hub, "card only")
    busy.run()
    stolen.link.cut()
    records.erase(hub, "stays")
    put_person(hub, "later")
    busy.run()
    assert terminals.revoke(hub, "GATE") == ["stays"]
    busy.run()
    busy.log.clear()
    make_events(stolen.site, 1)
    stolen.link.mend()
    busy.run(20, 1)
    assert busy.sent("introduction") and not busy.sent("gate/update") and not busy.hub.events(terminal="gate")
    assert [door.name for door in door_views.list_doors(hub)] == ["front"]
    assert "gate/" not in (hub.state.hub_folder / "acl").read_text()
