from device.rules import Rule
from service import access
from service.store.database import MIGRATIONS
from service.store.templates import Templates
from tests.service.hub.network import Network, put_person


def test_an_upgraded_hub_sends_outlines_to_a_door_that_has_none(tmp_path, monkeypatch):
    with Network(tmp_path) as network:
        hub, door = network.hub.site, network.add("front")
        access.add_rule(hub, Rule())
        put_person(hub, "a")
        network.run()
        assert Templates(door.site.directory).crops("a") == b""
        monkeypatch.setattr("service.hub.feed.without_pictures", lambda crops: b"outlines")
        with hub.directory.transaction():
            for statement in (MIGRATIONS / "directory" / "006_outlines.sql").read_text().split(";")[:-1]:
                hub.directory.database.execute(statement)
        network.run()
        assert Templates(door.site.directory).crops("a") == b"outlines"
