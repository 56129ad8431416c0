import json
import shutil
import tracemalloc
from datetime import timedelta

import pytest

from device.storage import StorageError
from service import door_views, doors
from service.hub import metrics
from service.mqtt.outbox import WINDOW
from service.store.journal import Journal
from tests.service.hub.network import NOON, make_events


def sequences(network):
    return [event["sequence"] for event in network.hub.events(terminal="front")]


def test_events_wait_for_the_hub_and_not_just_the_broker(network):
    door = network.add("front")
    network.run()
    network.hub.stop()
    make_events(door.site, 500)
    network.run(20, 1)
    assert WINDOW < len(network.sent("front/event")) < 300, "other subscribers still hear a trickle"
    assert door.site.journal.delivered_sequence() == 0
    network.hub.start()
    network.until(lambda: door.site.journal.delivered_sequence() == 500)
    assert sorted(sequences(network)) == list(range(1, 501))
    assert network.hub.events(terminal="front", type="decision")[-1] in door.events()


def test_a_hole_is_noticed_and_filled_without_doubling_anything(network):
    door, lost = network.add("front"), {3, 40}
    network.run()

    def passes(topic, payload):
        sequence = json.loads(payload)["sequence"] if topic.endswith("front/event") else None
        return sequence not in lost or lost.remove(sequence)

    network.passes = passes
    make_events(door.site, 50)
    network.run()
    assert len(sequences(network)) == 48
    network.run(14, 0.5)
    assert sorted(sequences(network)) == list(range(1, 51))


def test_events_that_the_door_no_longer_has_are_reported_as_lost(network):
    door = network.add("front")
    make_events(door.site, 9)
    door.site.journal.database.execute("DELETE FROM events WHERE sequence IN (4, 5)")
    network.run(30, 0.5)
    (view,) = door_views.list_doors(network.hub.site)
    assert (view.events_lost, view.backlog, sequences(network)) == (2, 0, [1, 2, 3, 6, 7, 8, 9])
    assert "4 to 5 of front" in network.hub.events(type="fault")[0]["message"]
    assert 'gatelight_door_lost_events{site="site",door="front"} 2.0\n' in metrics.render(network.hub.site)


def test_a_door_put_back_from_an_image_loses_no_event_to_a_reused_number(network, tmp_path):
    door = network.add("front")
    door.stop()
    door.site.close()
    shutil.copytree(door.folder, tmp_path / "image")
    for _ in range(2):
        make_events(door.start().site, 5)
        network.run(10, 0.5)
        door.stop()
        door.site.close()
        shutil.rmtree(door.folder)
        shutil.copytree(tmp_path / "image", door.folder)
    assert len({event["id"] for event in network.hub.events(terminal="front")}) == 10


def test_a_hub_that_cannot_store_gives_no_receipt(network, monkeypatch):
    door = network.add("front")
    network.run()
    make_events(door.site, 100)
    door.step()
    store = Journal.store

    def full_disk(journal, payload, text):
        if payload["sequence"] == 90:
            raise StorageError("disk_full", "full")
        return store(journal, payload, text)

    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(Journal, "store", full_disk)
        network.hub.step()
    assert not network.sent("receipt") and not sequences(network)
    network.run(20, 0.5)
    assert sorted(sequences(network)) == list(range(1, 101))


def test_a_backlog_costs_no_memory_and_is_never_pruned(network):
    door = network.add("front")
    door.link.cut()
    make_events(door.site, 2500)
    tracemalloc.start()
    for _ in range(20):
        network.run(1, 60)
    grown_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert grown_bytes < 300_000
    assert door.site.journal.prune(NOON + timedelta(days=999)) == 0
    assert doors.reported_until(network.hub.site) == {"front": None}
    door.link.mend()
    network.until(lambda: door.site.journal.delivered_sequence() == 2500)
    network.run(16, 2)
    assert sequences(network) == list(range(1, 2501))
    assert doors.reported_until(network.hub.site)["front"]
