from datetime import timedelta

import pytest

from models.errors import Refusal
from service.attendance import corrections
from service.attendance.closing import close
from service.attendance.elsewhere import ACTION
from service.attendance.handover import hand_over_hours
from service.attendance.timesheet import timesheet
from service.config.attendance import PayRules
from service.config.retention import RetentionConfig
from service.importing.punches import import_punches
from service.importing.table import TableFile
from service.people.export import export_person
from service.people.retention import apply_retention
from tests.service.attendance.office import BERLIN, at, days, kiosk_event, march, open_office, punch, set_time
from tests.service.hub.network import Network


def test_a_lone_kiosk_gives_the_hub_its_open_days_as_corrected_and_no_paid_one(tmp_path):
    with open_office(tmp_path / "kiosk") as lone:
        times = ("8 22:00", "9 06:00", "10 08:00", "10 19:00")
        lone.journal.append(list(map(kiosk_event, ("in", "out") * 2, times)))
        close(lone, march(1), march(8))
        corrections.replace(lone, 4, "left at four", at("10 16:00"))
        punch(lone, "11 08:00 in, 11 09:00 out")
    with Network(tmp_path) as network:
        kiosk = network.add("kiosk")

        def sheet():
            return timesheet(network.hub.site, march(1), march(31), "Europe/Berlin")

        network.until(lambda: sheet().kiosks["kiosk"], step_s=0.5)
        assert [(day.date.day, day.worked_s / 3600, day.flags) for day in sheet().days] == [
            (10, 8, ()),
            (11, 1, ()),
        ]
        assert len(network.hub.events(person="a", type="admin")) == 7
        assert days(kiosk.site, 1, 8) == {8: (480, [])}
        with pytest.raises(Refusal, match="up to 2026-03-08 are still here"):
            days(kiosk.site, 1, 9)

        own = corrections.history(kiosk.site, BERLIN)
        kiosk.site.journal.append([kiosk_event("in", "12 08:00")])
        set_time(kiosk.site, at("31 00:00"))
        assert apply_retention(kiosk.site) == {}
        kiosk.site.journal.database.execute("DELETE FROM events")
        assert apply_retention(kiosk.site) == {"punches": 1}
        assert corrections.history(kiosk.site, BERLIN) == own


def test_a_change_to_a_closed_day_is_settled_before_joining(tmp_path):
    with open_office(tmp_path) as lone:
        close(lone, march(1), march(8))
        punch(lone, "3 08:00 in, 3 16:00 out")
        with pytest.raises(Refusal, match="a on 2026-03-03"):
            hand_over_hours(lone)
        close(lone, march(9), march(9))
        hand_over_hours(lone)


def test_a_shift_that_closed_unpaid_is_put_right_before_joining(tmp_path):
    with open_office(tmp_path) as lone:
        punch(lone, "8 22:00 in")
        close(lone, march(1), march(8), force=True)
        with pytest.raises(Refusal, match="unpaid: a on 2026-03-08"):
            hand_over_hours(lone)
        punch(lone, "9 06:00 out")
        close(lone, march(9), march(9))
        hand_over_hours(lone)


WEEK = "2 08:00 in, 2 18:00 out, 3 22:00 in, 4 08:00 out, 5 08:00 in, 5 18:00 out"


@pytest.fixture
def hub_after_midweek_closing(tmp_path):
    """Ten hours each on Monday and on Tuesday's night were closed on the kiosk, and Thursday's were not."""
    with open_office(tmp_path / "kiosk") as lone:
        punch(lone, WEEK)
        close(lone, march(1), march(3))
    with Network(tmp_path) as network:
        network.add("kiosk")
        hub = network.hub.site
        network.until(lambda: timesheet(hub, march(1), march(31), "Europe/Berlin").days, step_s=0.5)
        network.until(lambda: len(corrections.history(hub, BERLIN)) == 2)
        hub.journal.database.execute("DELETE FROM events")  # as their retention period does
        yield hub


def test_the_hub_goes_on_with_the_weeks_overtime(hub_after_midweek_closing):
    rules = PayRules(weekly_overtime_hours=24)
    sheet = timesheet(hub_after_midweek_closing, march(4), march(31), "Europe/Berlin", rules=rules)
    assert [(day.date.day, day.paid_s / 3600, day.overtime_s / 3600) for day in sheet.days] == [(5, 10, 6)]
    assert not any("before it joined" in remark for remark in sheet.remarks)


def test_closed_hours_are_kept_for_as_long_as_a_kept_day_shares_their_week(hub_after_midweek_closing):
    hub, rules = hub_after_midweek_closing, PayRules(weekly_overtime_hours=24)
    hub.config = hub.config.changed(retention=RetentionConfig(pay_records_years=1))
    set_time(hub, at("31 12:00") + timedelta(days=400))

    close(hub, march(1), march(3), "Europe/Berlin", force=True)
    apply_retention(hub)
    (thursday,) = timesheet(hub, march(4), march(31), "Europe/Berlin", rules=rules).days
    assert thursday.overtime_s == 6 * 3600
    assert export_person(hub, "a")["closed_on_kiosks"]["kiosk"]["regular_s"] == {
        "2026-03-02": 36_000,
        "2026-03-03": 36_000,
    }

    close(hub, march(4), march(31), "Europe/Berlin", force=True)
    apply_retention(hub)
    assert not hub.journal.database.rows("SELECT * FROM closed_elsewhere")


def test_the_hub_pays_no_day_again_that_the_kiosk_closed(hub_after_midweek_closing):
    hub = hub_after_midweek_closing
    parts = (item.rsplit(maxsplit=1) for item in WEEK.split(","))
    rows = "".join(f"a,{at(time).isoformat()},{direction}\n" for time, direction in parts)
    report = import_punches(hub, TableFile("clock.csv", f"person,time,direction\n{rows}".encode()))
    assert [(line, why.reason) for line, why in report.refused] == [
        (line, "closed_elsewhere") for line in (2, 3, 4, 5)
    ]
    assert (report.added, report.known) == (0, 2)
    with pytest.raises(Refusal, match="up to 2026-03-03 were closed on kiosk"):
        corrections.add(hub, "a", at("2 08:00"), "in", "seems to be missing")
    sheet = timesheet(hub, march(1), march(31), "Europe/Berlin")
    assert [day.date.day for day in sheet.days] == [5]
    assert any("up to 2026-03-03 were closed on kiosk" in remark for remark in sheet.remarks)


def test_their_shift_at_another_door_can_still_be_corrected(hub_after_midweek_closing):
    hub = hub_after_midweek_closing
    hub.journal.append([kiosk_event("in", "3 08:00")])
    hub.audit(ACTION, "a", "not what a kiosk would send")
    corrections.add(hub, "a", at("3 12:00"), "out", "forgot")
    assert [day.worked_s / 3600 for day in timesheet(hub, march(3), march(3), "Europe/Berlin").days] == [4]
