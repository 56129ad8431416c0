"""Corrections, closing, the review index and the muster list, on a real journal."""

import io
import json
import random
from datetime import date, timedelta

import openpyxl
import pytest

from device.events import ClockEvent, DecisionEvent
from device.storage import StorageError
from models.errors import Refusal
from service.attendance import corrections, review
from service.attendance.closing import close
from service.attendance.export import timesheet_csv, timesheet_xlsx
from service.attendance.muster import muster
from service.attendance.records import adjustment_records, total_records
from service.attendance.timesheet import timesheet
from service.people import records
from service.store.journal import EventFilter, Journal
from tests.service.attendance.office import BERLIN, at, days, kiosk_event, march, open_office, punch, set_time


def adjustments(site, first, last):
    found = adjustment_records(timesheet(site, march(first), march(last)))
    return [
        (int(row["adjusts"][-2:]), row["paid_change_minutes"], row["overtime_change_minutes"])
        for row in found
    ]


def test_events_that_arrive_twice_shuffled_and_late_give_the_same_timesheet(site, tmp_path):
    kiosk = Journal(tmp_path / "kiosk.sqlite", "kiosk")
    kiosk.append(
        [
            kiosk_event("in", "1 00:00", trusted=False, uptime_s=0),  # three days and eight hours slow
            kiosk_event(ClockEvent(step_s=1), "4 09:00", uptime_s=3600),
            kiosk_event(DecisionEvent(person="a", granted=True, reason="granted", method="card"), "4 10:00"),
            *(kiosk_event(*item) for item in (("break", "4 12:00"), ("in", "4 12:30"), ("out", "4 17:00"))),
        ]
    )
    texts = [text for _, text in kiosk.own_events_after(0, 99)]
    kiosk.close()
    for number, order in enumerate((texts, texts[::-1], random.Random(1).sample(texts * 2, 12))):
        with open_office(tmp_path / str(number)) as hub:
            for text in order:
                hub.journal.store(json.loads(text), text)
            punch(hub, "4 08:00:40 in, 4 17:00 out")  # and again, from a second clock
            assert days(hub) == {4: (510, [])}


def test_an_untrusted_clock_pays_nothing_until_approved(site):
    site.journal.append([kiosk_event("in", "2 08:00", False), kiosk_event("out", "2 16:00", False, 28_800)])
    assert days(site) == {2: (0, ["clock_untrusted"])}
    corrections.approve(site, "a", march(2), "the times are right")
    assert days(site) == {2: (480, [])}


def test_an_approval_lapses_when_the_shift_changes(site):
    punch(site, "2 06:00 in, 2 23:00 out, 3 08:00 in")
    corrections.approve(site, "a", march(2), "stocktaking")
    assert days(site)[2] == (1020, [])
    corrections.replace(site, 2, "it was later", at("2 23:30"))
    assert days(site)[2] == (0, ["too_long"])
    with pytest.raises(Refusal, match="missing punch"):
        corrections.approve(site, "a", march(3), "please")


def test_a_correction_is_a_new_record_and_an_import_does_not_undo_it(site):
    text = "2 08:00 in, 2 19:00 out"
    punch(site, text)
    corrections.replace(site, 2, "left at four", at("2 16:00"))
    assert punch(site, text).added == 0
    assert days(site, keys=("worked_minutes", "notes")) == {2: (480, ["corrected", "not_in_directory"])}
    history = [(p["time"][11:16], p["why"], p["voided_by"]) for p in corrections.history(site, BERLIN)]
    assert history == [("08:00", None, None), ("16:00", "left at four", None), ("19:00", None, "clerk")]
    with pytest.raises(StorageError, match="never altered"):
        site.journal.database.execute("UPDATE punches SET time_s = 0")


@pytest.mark.parametrize(
    ("person", "time", "why", "reason"),
    [
        ("a", "2 16:00", " ", "no_reason"),
        ("b", "2 16:00", "x", "no_such_person"),
        ("a", "2 08:01", "x", "double_tap"),
    ],
)
def test_a_refused_correction_leaves_nothing(site, person, time, why, reason):
    punch(site, "2 08:00 in")
    with pytest.raises(Refusal) as refused:
        corrections.add(site, person, at(time), "in", why)
    assert (refused.value.reason, len(corrections.history(site, BERLIN))) == (reason, 1)


def test_an_import_can_be_undone_and_made_again(site):
    number = punch(site, "2 08:00 in, 2 16:00 out").number
    assert corrections.undo_import(site, number, "wrong zone") == 2
    assert days(site) == {}
    punch(site, "2 08:00 in, 2 16:00 out")
    assert days(site) == {2: (480, [])}


def test_a_closed_period_stays_and_each_later_change_is_paid_once(state_folder):
    with open_office(state_folder, weekly_overtime_hours=10) as site:
        punch(site, "2 08:00 in, 3 08:00 in, 3 16:00 out, 9 08:00 in, 9 09:00 out")
        with pytest.raises(Refusal, match="a on 2026-03-02"):
            close(site, march(1), march(8))
        close(site, march(1), march(8), force=True)
        closed = days(site, 1, 8)
        punch(site, "2 14:00 out, 5 08:00 in, 5 09:00 out")
        assert days(site, 1, 8) == closed == {2: (0, ["missing_out"]), 3: (480, [])}
        assert "2026-03-09" in timesheet(site, march(1), march(8)).remarks[0]
        owed = [(2, 360, 0), (3, 0, 240), (5, 60, 60)]
        assert (adjustments(site, 9, 15), adjustments(site, 10, 15)) == (owed, [])
        close(site, march(9), march(15))
        assert (adjustments(site, 9, 15), adjustments(site, 16, 22)) == (owed, [])
        corrections.void(site, corrections.history(site, BERLIN, at("5 00:00"))[0]["number"], "not there")
        assert (adjustments(site, 9, 15), adjustments(site, 16, 22)) == (owed, [(5, -60, -60)])
        (total,) = total_records(timesheet(site, march(1), march(31)))
        assert (total["paid_total_minutes"], total["overtime_total_minutes"]) == (900, 240)


def test_new_rules_and_another_zone_leave_a_closed_period_alone(state_folder):
    with open_office(state_folder) as site:
        punch(site, "8 09:00 in, 8 09:50 out, 8 23:30 in, 8 23:50 out, 9 00:30 in, 9 01:20 out")
        close(site, march(1), march(8))
        with pytest.raises(Refusal, match="begins on 2026-03-09"):
            close(site, march(8), march(15))
        with pytest.raises(Refusal, match="not over"):
            close(site, march(9), date(2026, 6, 30))
    with open_office(state_folder, round_to_minutes=60) as site:
        punch(site, "8 09:00:30 in")
        for zone in ("UTC", "Asia/Tokyo"):
            sheet = timesheet(site, march(1), march(31), zone)
            assert ([(day.date.day, day.paid_s / 60) for day in sheet.days], sheet.adjustments) == (
                [(8, 70), (9, 60)],
                [],
            )


def test_the_index_finds_the_same_flagged_days_as_the_timesheet(site):
    chance = random.Random(2)
    for _ in range(12):
        for person in "abc":
            times = (f"{chance.randint(1, 20)} {chance.randint(0, 23):02}:00" for _ in range(4))
            punch(site, ",".join(f"{time} {chance.choice(['in', 'out'])}" for time in times), person)
        flagged = [day for day in timesheet(site, march(3), march(18)).days if day.flags]
        flagged.sort(key=lambda day: (day.date, day.person))
        assert review.flagged_days(site, march(3), march(18), limit=99) == (len(flagged), flagged)
    assert review.flagged_days(site, march(3), march(18), offset=4, limit=7)[1] == flagged[4:11]
    assert review.people_with_punches(site, march(1), march(31), after="a") == ["b", "c"]


def test_muster_with_and_without_the_index(site):
    set_time(site, at("3 12:10"))
    punched = {
        "in": "3 08:00 in",
        "break": "3 08:00 in, 3 12:00 break",
        "gone": "3 08:00 in, 3 11:00 out",
        "forgot": "2 08:00 in",
        "later": "3 09:00 in, 3 18:00 out",
    }
    for person, text in punched.items():
        punch(site, text, person)
    for _ in range(2):
        found = {person: state for person, state, _ in muster(site).present.values()}
        assert found == {"in": "in", "break": "break", "forgot": "unsure", "later": "in"}
        review.refresh(site)
    assert [day.person for day in review.flagged_days(site, march(1), march(31))[1]] == ["forgot"]
    assert timesheet(site, march(3), march(3), people=["in"]).days[0].flags == ("still_in",)


def test_pay_outlives_erasure_and_the_pruning_of_events(site):
    records.add(site, "a", name="Ann")
    site.journal.append([kiosk_event("in", "2 08:00"), kiosk_event("out", "2 16:00")])
    records.erase(site, "a")
    site.journal.mark_delivered(site.journal.last_sequence(), at("2 17:00"))
    site.journal.prune(at("2 17:00") + timedelta(200))
    assert not list(site.journal.read(EventFilter()))
    assert days(site, keys=("name", "worked_minutes")) == {2: (None, 480)}


def test_text_stays_text_in_exports(site):
    names = {"00123": "김민준", "=1+1": "@SUM(A1)", "A/B#+": "ليلى O'Brien", "Jos\u00e9": "http://localhost"}
    for person, name in names.items():
        records.add(site, person, name=name)
        punch(site, "2 08:00 in, 2 16:00 out", person.replace("\u00e9", "e\u0301"))
    sheet = timesheet(site, march(1), march(31))
    book = openpyxl.load_workbook(io.BytesIO(timesheet_xlsx(sheet)))
    for title in ("Days", "Totals", "Weeks"):
        rows = list(book[title].iter_rows(min_row=2, max_col=2))
        assert {person.value: name.value for person, name in rows} == names
        assert {(cell.data_type, cell.hyperlink) for row in rows for cell in row} == {("s", None)}
    assert [cell.value for cell in book["Days"]["F"]] == ["worked_minutes", 480, 480, 480, 480]
    lines = timesheet_csv(sheet).decode("utf-8-sig").splitlines()
    assert lines[1].startswith("00123,김민준,2026-03-02") and lines[2].startswith("'=1+1,'@SUM(A1),")
