import shutil
import zipfile
from datetime import date, timedelta
from pathlib import Path

import pytest

from device.pins import Pins
from device.rules import Rule
from models.errors import Refusal
from service import access, door_views, doors
from service.backup import make_backup
from service.console import accounts
from service.fleet.joining import join
from service.hub import terminals
from service.people import records
from service.restore import restore
from tests.service.hub.network import NOON, holdings, make_events, open_site, put_person

PEOPLE = ("stays", "erased", "suspended", "lost card", "moved", "ends", "withdrew", "new pin")


def fill(site):
    for number, person_id in enumerate(PEOPLE):
        put_person(site, person_id, b"lit", groups=["staff", "vault"], cards=[f"{number}1", f"{number}2"])
        site.directory.set_pins(person_id, Pins(salt="s", pin_hash="old"))
    for group in ("staff", "vault"):
        access.add_rule(site, Rule(group=group))


def take_access_away(site):
    records.erase(site, "erased")
    changes = {
        "suspended": {"suspended": True},
        "lost card": {"cards": ["32"]},
        "moved": {"groups": ["staff"]},
        "ends": {"valid_until": NOON},
        "withdrew": {"consent": None},
    }
    for person_id, fields in changes.items():
        site.directory.put_person(site.directory.person(person_id).changed(**fields))
    site.directory.remove_face("withdrew")
    site.directory.set_pins("new pin", None)
    access.remove_rule(site, Rule(group="vault"))
    return holdings(site), site.directory.rulebook()


@pytest.mark.parametrize("directory", ["healthy", "corrupt"])
def test_on_a_lone_terminal_no_leaver_is_back_and_no_event_is_missing(tmp_path, directory):
    with open_site(tmp_path / "lone") as site:
        fill(site)
        trace = site.directory.database.value("SELECT embeddings FROM templates WHERE person = 'erased'")[
            20:60
        ]
        make_backup(site, tmp_path / "b.zip")
        expected = take_access_away(site)
        put_person(site, "added later")
        make_events(site, 5)
        last = site.journal.last_sequence()
    if directory == "corrupt":
        for file in site.state.folder.glob("directory*.sqlite"):  # with its twin
            file.write_bytes(b"no database" * 999)
    with open_site(tmp_path / "lone") as site:
        restore(site, tmp_path / "b.zip")
    with open_site(tmp_path / "lone") as site:
        assert (holdings(site), site.directory.rulebook()) == expected
        assert site.journal.last_sequence() == last + 1
    assert not any(trace in file.read_bytes() for file in (tmp_path / "lone").rglob("*") if file.is_file())
    assert (tmp_path / "b.zip").stat().st_mode & 0o077 == 0
    assert b"erased" not in (tmp_path / "lone/ledger.jsonl").read_bytes().replace(b'["erased"]', b"")


def test_a_hub_restored_on_a_new_machine_learns_the_rest_from_its_doors(network, tmp_path):
    hub, front, behind = network.hub, network.add("front"), network.add("behind")
    network.add("stolen")
    fill(hub.site)
    network.run()
    make_backup(hub.site, tmp_path / "b.zip")
    behind.stop()
    expected = take_access_away(hub.site)
    terminals.revoke(hub.site, "stolen")
    newer = network.add("newer", timezone="Asia/Tokyo")
    doors.set_lockdown(hub.site, True, ["front"])
    for door in (front, newer):
        make_events(door.site, 7)
    network.run(20, 0.5)
    assert front.site.journal.delivered_sequence() == 7

    hub.stop()
    hub.site.close()
    shutil.rmtree(hub.folder)
    with open_site(hub.folder) as site:
        restore(site, tmp_path / "b.zip")
    hub.reopen()
    assert hub.site.directory.person("erased")
    records.change(hub.site, "stays", lambda person: person.changed(valid_until=NOON + timedelta(9)))
    expected[0]["stays"] = holdings(hub.site)["stays"]  # So the two ledgers have each gone their own way.
    hub.start()
    behind.start()
    for _ in range(50):
        network.run(1, 2)
        assert not front.site.directory.person("erased") and front.site.directory.in_lockdown()

    assert (holdings(hub.site), hub.site.directory.rulebook()) == expected
    assert holdings(front.site) == holdings(behind.site) == holdings(newer.site) == expected[0]
    views = door_views.list_doors(hub.site)
    assert [(door.name, door.up_to_date, door.revocations_unheard) for door in views] == [
        (name, True, 0) for name in ("behind", "front", "newer")
    ]
    assert views[2].timezone == "Asia/Tokyo" and "newer/event" in (hub.folder / "hub/acl").read_text()
    assert len(hub.events(type="decision")) == 14


def test_a_hub_whose_files_were_simply_put_back_notices(network, tmp_path):
    hub, door = network.hub, network.add("front")
    fill(hub.site)
    hub.stop()
    hub.site.close()
    shutil.copytree(hub.folder, tmp_path / "snapshot")
    hub.start()
    expected, _ = take_access_away(hub.site)
    network.run(20)
    hub.stop()
    hub.site.close()
    shutil.rmtree(hub.folder)
    shutil.copytree(tmp_path / "snapshot", hub.folder)
    hub.start()
    network.run(20)
    assert holdings(hub.site) == holdings(door.site) == expected
    assert door_views.list_doors(hub.site)[0].up_to_date


def test_a_damaged_backup_changes_nothing(tmp_path):
    with open_site(tmp_path / "lone") as site:
        fill(site)
        make_backup(site, whole := tmp_path / "b.zip")
        before = holdings(site)
        (tmp_path / "cut.zip").write_bytes(whole.read_bytes()[:-300])
        zipfile.ZipFile(tmp_path / "other.zip", "w").close()
        for name in ("cut.zip", "other.zip"):
            with pytest.raises(Refusal, match="not a Gatelight backup"):
                restore(site, tmp_path / name)
        with pytest.raises(Refusal, match="replaces nothing"):
            make_backup(site, whole)
        assert holdings(site) == before


def test_a_lone_terminals_people_and_events_move_to_the_hub_and_gain_no_other_door(network, tmp_path):
    hub, vault = network.hub.site, network.add("strongroom")
    access.add_rule(hub, Rule(group="staff", door="strongroom"))
    with open_site(
        tmp_path / "shop", '[site]\ntimezone = "Asia/Tokyo"\n[door]\nunlock_schedule = "open"'
    ) as lone:
        fill(lone)
        access.set_schedule(lone, "open", ["daily 09:00-17:00"])
        make_events(lone, 3)
        terminals.add_door(hub, "hasty", tmp_path / "hasty.join")
        with pytest.raises(Refusal, match="8 people"):
            join(lone, tmp_path / "hasty.join")
        make_backup(lone, tmp_path / "b.zip")
        before = holdings(lone)
    shop = network.add("shop", adopt=tmp_path / "b.zip")
    network.run(20)
    assert {key: value[1:] for key, value in holdings(shop.site).items()} == {
        key: value[1:] for key, value in before.items()
    }
    assert access.check(shop.site, "stays", "shop", NOON).allowed and not holdings(vault.site)
    assert shop.site.config.door.unlock_schedule in shop.site.directory.rulebook().schedules
    assert str(shop.site.place.zone) == "Asia/Tokyo"
    assert len(network.hub.events(terminal="shop", type="decision")) == 3


def test_adopting_again_brings_no_leaver_back_and_refuses_a_taken_id(network, tmp_path):
    hub = network.hub.site
    with open_site(tmp_path / "shop") as lone:
        for person_id in ("stays", "leaves"):
            put_person(lone, person_id)
        make_backup(lone, backup := tmp_path / "b.zip")
    terminals.add_door(hub, "shop", tmp_path / "1.join", adopt=backup)
    hub.directory.remove_person("leaves")
    terminals.add_door(hub, "shop", tmp_path / "2.join", adopt=backup, replace=True)
    assert list(holdings(hub)) == ["stays"]
    put_person(hub, "leaves")
    with pytest.raises(Refusal, match="someone else with the ID leaves"):
        terminals.add_door(hub, "shop", tmp_path / "3.join", adopt=backup, replace=True)


def set_hours(site):
    put_person(site, "cleaner")
    for name, window in ("days", "daily 06:00-22:00"), ("guards", "hol"), ("open", "daily"):
        access.set_schedule(site, name, [window])
    access.add_rule(site, Rule(schedule="days"))
    access.add_holiday(site, date(2027, 5, 1), "May Day")


def cut_hours(site):
    for window in "daily 05:00-23:00", "mon-fri 18:00-20:00":
        access.set_schedule(site, "days", [window])
    access.remove_schedule(site, "open")
    access.remove_holiday(site, date(2027, 5, 1))
    access.add_holiday(site, date(2027, 12, 25), "")
    return site.directory.rulebook()


def test_no_hours_come_back_and_a_stricter_config_stays(tmp_path):
    with open_site(tmp_path / "lone", '[door]\nunlock_schedule = "days"') as site:
        set_hours(site)
        make_backup(site, tmp_path / "b.zip")
        expected = cut_hours(site)
    with open_site(tmp_path / "lone", "") as site:
        (warning,) = restore(site, tmp_path / "b.zip").warnings
    with open_site(tmp_path / "lone") as site:
        assert (site.directory.rulebook(), site.config.door.unlock_schedule) == (expected, None)
    assert "unlock_schedule" in Path(warning.split()[-1].rstrip(".")).read_text()


def test_doors_give_a_new_hub_their_hours_and_settings_but_undo_no_later_edit(network, tmp_path):
    hub, door = network.hub, network.add("front")
    set_hours(hub.site)
    make_backup(hub.site, tmp_path / "b.zip")
    expected = cut_hours(hub.site)
    terminals.change_doors(hub.site, ["front"], timezone="Asia/Tokyo", longest_silence_s=3600)
    network.run(20)
    hub.stop()
    hub.site.close()
    shutil.rmtree(hub.folder)
    with open_site(hub.folder) as site:
        restore(site, tmp_path / "b.zip")
    hub.reopen()
    access.set_schedule(hub.site, "days", ["mon 18:00-19:00"])
    expected = expected.changed(schedules=expected.schedules | {"days": ("mon 18:00-19:00",)})
    hub.start()
    network.run(30, 2)
    assert hub.site.directory.rulebook() == door.site.directory.rulebook() == expected
    (view,) = door_views.list_doors(hub.site)
    assert (view.timezone, view.longest_silence_s, view.up_to_date) == ("Asia/Tokyo", 3600, True)


def test_a_lockdown_that_an_offline_door_has_yet_to_hear_survives(network, tmp_path):
    hub = network.hub
    network.add("front").stop()
    make_backup(hub.site, tmp_path / "b.zip")
    doors.set_lockdown(hub.site, True)
    hub.stop()
    restore(hub.site, tmp_path / "b.zip")
    hub.reopen()
    assert door_views.list_doors(hub.site)[0].lockdown and hub.site.directory.in_lockdown()


def test_a_new_card_is_told_what_it_cannot_know_and_takes_no_old_password(tmp_path, gatelight):
    with open_site(tmp_path / "lone") as site:
        accounts.add(site, "leaver", "administrator", password := "correct horse battery")
        make_backup(site, tmp_path / "b.zip")
    said = gatelight("restore", tmp_path / "b.zip").err
    assert "CAN PASS AGAIN" in said and "accounts password" in said
    with open_site(gatelight.state_folder) as site:
        assert not accounts.matches(accounts.password_hash(site, "leaver"), password)
