import random
from datetime import timedelta

import pytest

from device.pins import Pins
from device.rules import Rule, check_access
from device.storage import StorageError
from models.errors import Refusal
from service import access, door_views, doors
from service.fleet.messages import Change, Reply
from service.fleet.posting import Posting
from service.fleet.replica import Replica
from service.hub import feed, terminals
from service.hub.command_table import CommandTable
from service.people import records
from service.store.templates import Templates
from tests.service.hub.network import NOON, due_to, holdings, put_person


def view(network, name):
    return next(door for door in door_views.list_doors(network.hub.site) if door.name == name)


def test_a_door_starts_with_no_rule_and_then_gets_only_its_own_people(network):
    hub, front, lab = network.hub.site, network.add("front"), network.add("lab", site="north")
    put_person(hub, "clerk", groups=["staff"], cards=["1"])
    put_person(hub, "김민준 A/B#+", b"lit", groups=["staff", "chemists"])
    network.run()
    assert (front.site.directory.rulebook().rules, holdings(front.site)) == ((), {})

    access.add_rule(hub, Rule(group="staff", door="front"))
    access.add_rule(hub, Rule(group="chemists", door="LAB"))
    network.run()
    assert list(holdings(lab.site)) == ["김민준 A/B#+"] and len(holdings(front.site)) == 2
    assert network.in_step()
    assert [rule.group for rule in lab.site.directory.rulebook().rules] == ["chemists"]
    assert Templates(front.site.directory).get("clerk").crops == b""
    assert not any(b"clerk" in payload for topic, payload in network.log if "/hub/" not in topic)


def test_a_replica_points_to_its_hub(network):
    door = network.add("front").site
    for edit in (
        lambda: records.add(door, "me"),
        lambda: access.add_rule(door, Rule()),
        lambda: doors.set_lockdown(door, False),
    ):
        with pytest.raises(Refusal, match="on the hub"):
            edit()
    assert not door.directory.people()


def test_a_new_card_does_not_send_the_face_again(network):
    hub, _ = network.hub.site, network.add("front")
    access.add_rule(hub, Rule())
    put_person(hub, "a", bytes(60_000))
    network.run()
    network.log.clear()
    records.change(hub, "a", lambda person: person.changed(cards=["7"]))
    network.run()
    assert network.in_step()
    assert sum(len(payload) for _, payload in network.sent("update")) < 3000


def test_a_link_that_drops_700_people_into_2000_leaves_the_old_list_and_resumes(network, monkeypatch):
    monkeypatch.setattr(feed, "PAGE_PEOPLE", 100)
    hub, door = network.hub.site, network.add("front")
    access.add_rule(hub, Rule())
    put_person(hub, "stays")
    put_person(hub, "leaver", cards=["9"])
    network.run()
    with hub.directory.transaction():
        for number in range(2000):
            put_person(hub, f"{number:04}")

    def staged():
        return door.site.directory.database.value("SELECT count(*) FROM staged")

    network.until(lambda: staged() == 700)
    door.stop()
    assert list(holdings(door.site)) == ["leaver", "stays"]

    records.erase(hub, "leaver")
    records.erase(hub, "0003")  # staged already
    network.log.clear()
    door.start()
    network.until(lambda: staged() > 700)
    assert list(holdings(door.site)) == ["stays"], "a revocation does not wait for the rest"
    network.until(lambda: not staged())
    assert network.in_step() and len(holdings(door.site)) == 2000
    assert len(network.sent("update")) <= 17


def test_pages_follow_each_other_without_a_pause(network, monkeypatch):
    monkeypatch.setattr(feed, "PAGE_PEOPLE", 1)
    access.add_rule(network.hub.site, Rule())
    for person_id in "abcdefgh":
        put_person(network.hub.site, person_id)
    network.add("front")
    network.run(20, 0.001)  # A door that paused would sleep until its next poll.
    assert network.in_step()


def test_two_changes_reach_a_door_one_at_a_time_and_in_order(network):
    door, table = network.add("front"), CommandTable(network.hub.site)
    door.hands.perform = lambda command, *_: Reply(id=command.id, state="running")
    ids = [table.add("front", Change(kind="config", sha256=c * 64, size_bytes=1), "tester") for c in "ab"]
    network.run(10, 0.5)
    assert [table.get(each).state for each in ids] == ["running", "waiting"]
    table.take(table.get(ids[0]), Reply(id=ids[0], state="done"))
    network.until(lambda: table.get(ids[1]).state == "running")


def test_the_hub_shows_who_has_not_heard_and_an_erasure_leaves_no_byte(network):
    hub, front, gate = network.hub.site, network.add("front"), network.add("gate")
    access.add_rule(hub, Rule())
    put_person(hub, "leaver", b"lit" * 9000, name="Unmistakable Name")
    network.run()
    sql = "SELECT embeddings, papers FROM templates JOIN template_pictures USING (person)"
    traces = {
        door: [b"Unmistakable", *(blob[20:60] for blob in door.site.directory.database.rows(sql)[0])]
        for door in (front, gate)
    }

    def traces_at(door):
        stored = b"".join(file.read_bytes() for file in door.folder.rglob("*") if file.is_file())
        return sum(trace in stored for trace in traces[door])

    gate.link.cut()
    records.erase(hub, "leaver")
    network.run()
    assert doors.confirmations(hub, hub.directory.ledger.size()) == {"front": True, "gate": False}
    assert (view(network, "gate").online, view(network, "gate").revocations_unheard) == (False, 1)
    assert (traces_at(front), traces_at(gate)) == (0, 3)

    gate.link.mend()
    network.run()
    assert traces_at(gate) == 0 and all(doors.confirmations(hub, 1).values())
    assert {topic.rsplit("/")[-1] for topic in network.retained} == {"status"}


def test_a_lost_revocation_is_sent_again_within_seconds(network):
    hub, door = network.hub.site, network.add("front")
    access.add_rule(hub, Rule())
    put_person(hub, "leaver")
    network.run()
    network.passes = lambda topic, _: not topic.endswith("update")
    records.erase(hub, "leaver")
    network.run()
    network.passes = lambda *_: True
    network.run(12, 0.5)
    assert not holdings(door.site)


def test_lockdown_is_state_for_a_door_a_site_or_all(network):
    hub = network.hub.site
    nodes = [network.add("a", site="north"), network.add("b", site="north"), network.add("c")]

    def locked():
        network.run()
        return [node.site.directory.in_lockdown() for node in nodes]

    doors.set_lockdown(hub, True, doors.select(hub, sites=["NORTH"]))
    assert locked() == [True, True, False]
    nodes[2].stop()
    doors.set_lockdown(hub, True)
    doors.set_lockdown(hub, False, ["A"])
    nodes[2].start()
    nodes.append(network.add("d"))
    assert locked() == [False, True, True, True]


def test_each_door_goes_by_its_own_time_zone(network):
    hub = network.hub.site
    berlin, chicago = network.add("b", timezone="Europe/Berlin"), network.add("c", timezone="Europe/Berlin")
    access.set_schedule(hub, "days", ["daily 09:00-17:00"])
    access.add_rule(hub, Rule(schedule="days"))
    put_person(hub, "a")
    terminals.change_doors(hub, ["c"], timezone="america/chicago")
    network.run()
    for site, door, reason in ((berlin.site, "b", "granted"), (chicago.site, "c", "outside_schedule")):
        assert (
            access.check(site, "a", door, NOON).reason == access.check(hub, "a", door, NOON).reason == reason
        )


def test_a_door_past_its_longest_silence_stays_locked_and_old_answers_do_not_help(network):
    hub, door = network.hub.site, network.add("front", longest_silence_s=100)
    access.add_rule(hub, Rule())
    person = put_person(hub, "a")

    def reason():
        directory, moment = door.site.directory, door.moment()
        place = Posting.read(directory.database).place(door.site.place, moment)
        return check_access(person, directory.rulebook(), place, moment).reason

    assert reason() == "out_of_date"
    network.run(150, 2)
    assert reason() == "granted"
    network.hub.stop()
    network.run(51, 2)
    for message in network.sent("update"):
        network.inject(*message)
    network.run()
    assert reason() == door.signals[-1].reason == "out_of_date"
    network.hub.start()
    network.run()
    assert reason() == "granted"
    door.boot = "b1"  # With no trusted clock, it may have been off for a year.
    assert reason() == "out_of_date"


def test_the_hubs_time_counts_only_as_the_prompt_answer_to_a_report(network):
    door = network.add("front")
    network.run()
    assert door.hands.times[-1] == pytest.approx(
        network.hub.site.timekeeper.moment().time.timestamp(), abs=30
    )
    door.hands.times.clear()
    network.passes = lambda topic, _: not topic.endswith("update")
    network.run(32, 1)
    held_back = network.sent("update")
    network.passes = lambda *_: False
    network.run(11, 1)
    for message in held_back:
        network.inject(*message)
    network.run()
    assert not door.hands.times


def test_a_door_on_another_model_gets_the_crops_to_make_its_own_templates(network):
    hub, door = network.hub.site, network.add("front")
    access.add_rule(hub, Rule())
    put_person(hub, "a")
    network.run()
    with door.site.state.config_file.open("a") as config:
        config.write('[matching]\nembedder = "other.toml"\n')
    door.start()
    network.run()
    assert Templates(door.site.directory).get("a").crops == b"the crops"


def change_something(hub, rng):
    person_id, groups = f"p{rng.randrange(12)}", rng.sample("xyz", rng.randrange(3))
    person, rule = hub.directory.person(person_id), Rule(group=rng.choice("xyz"), door=rng.choice("ab*"))
    free = [card for card in "123456" if not hub.directory.card_holder(card)]
    rules = hub.directory.rulebook().rules
    if person is None:
        return put_person(hub, person_id, groups=groups)
    return rng.choice(
        [
            lambda: records.erase(hub, person_id),
            lambda: hub.directory.put_person(person.changed(groups=groups, suspended=rng.random() < 0.3)),
            lambda: hub.directory.put_person(person.changed(cards=free[: rng.randrange(3)])),
            lambda: hub.directory.put_person(person.changed(valid_until=NOON + timedelta(rng.randrange(9)))),
            lambda: hub.directory.set_pins(person_id, Pins(salt="s", pin_hash=str(rng.random()))),
            lambda: hub.directory.remove_face(person_id),
            lambda: access.set_schedule(hub, "hours", [f"daily 0{rng.randrange(9)}:00-18:00"]),
            lambda: put_person(hub, person_id, rng.randbytes(9), uid=person.uid, groups=groups),
            lambda: (access.remove_rule if rule in rules else access.add_rule)(hub, rule),
        ]
    )()


@pytest.mark.parametrize("seed", range(2))
def test_under_any_loss_repeat_or_restart_replicas_end_equal_to_the_hub(network, monkeypatch, seed):
    monkeypatch.setattr(feed, "PAGE_PEOPLE", 3)
    rng, nodes = random.Random(seed), [network.hub, network.add("a"), network.add("b")]
    network.passes = lambda *_: rng.random() > 0.1
    for _ in range(150):
        change_something(network.hub.site, rng)
        network.run(rng.randrange(3), 1)
        if rng.random() < 0.3 and network.log:
            network.inject(*rng.choice(network.log))
        if rng.random() < 0.04:
            rng.choice(nodes).start()
    network.passes = lambda *_: True
    network.until(lambda: all(door.up_to_date for door in door_views.list_doors(network.hub.site)), 1)
    for name, door in network.doors.items():
        assert holdings(door.site) == due_to(network.hub.site, name)
        directory, hubs = door.site.directory, network.hub.site.directory
        assert directory.ledger.digest() == hubs.ledger.digest()
        assert directory.rulebook().schedules == hubs.rulebook().schedules
        assert directory.database.value("SELECT count(*) FROM pictures") == len(directory.face_kinds())


def test_a_page_that_was_reported_ahead_and_then_not_stored_comes_again_without_a_flood(network, monkeypatch):
    monkeypatch.setattr(feed, "PAGE_PEOPLE", 3)
    access.add_rule(network.hub.site, Rule())
    for number in range(20):
        put_person(network.hub.site, f"p{number:02}")
    stage, failures = Replica._stage, []

    def fail_on_the_third_page(replica, page):
        if "p07" in [entry.person.id for entry in page.entries]:
            failures.append(network.now_s)
            raise StorageError("disk_full", "No room.")
        stage(replica, page)

    with monkeypatch.context() as full_disk:
        full_disk.setattr(Replica, "_stage", fail_on_the_third_page)
        door = network.add("front")
        network.run(200)
    assert 1 <= len(failures) <= 5 and not holdings(door.site)
    network.until(network.in_step)
    assert len(holdings(door.site)) == 20
