"""Pairing and tallying, against sums worked out by hand."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.attendance.days import DAY, WEEK, Calendar, tally
from service.attendance.shifts import pair
from service.config.attendance import PayRules
from tests.service.attendance.office import BERLIN, at, march


def sheet(punches, first, last, **settings):
    rules = PayRules(**settings)
    calendar = Calendar(first - WEEK, last, BERLIN, rules)
    since_s, until_s = calendar.span_s(first)
    shifts = pair([punch for punch in punches if since_s <= punch[0] < until_s], rules)
    return [day for day in tally("a", shifts, (), calendar, 2e9, {}) if day.date >= first]


def tallied(text, first=1, last=31, **settings):
    parts = (item.rsplit(maxsplit=1) for item in text.split(","))
    punches = [(int(at(time).timestamp()), direction, 0) for time, direction in parts]
    return sheet(punches, march(first), march(last), **settings)


CASES = {
    "a night, then the next shift": ("2 18:30 in, 3 07:10 out, 3 14:00 in, 3 22:00 out", {2: 760, 3: 480}),
    "across the clock change": ("28 22:00 in, 29 06:00 out", {28: 420}),
    "break, in": ("2 08:00 in, 2 12:00 break, 2 12:30 in, 2 17:00 out", {2: 510}),
    "break, break": ("2 08:00 in, 2 12:00 break, 2 12:45 break, 2 17:00 out", {2: 495}),
    "break, break, in": ("2 08:00 in, 2 12:00 break, 2 12:30 break, 2 12:30:09 in, 2 17:00 out", {2: 510}),
    "a break over midnight": ("2 20:00 in, 2 23:45 break, 3 00:15 in, 3 04:00 out", {2: 450}),
    "double taps": (
        "2 08:00 in, 2 08:00:20 in, 2 12:00 break, 2 12:01 break, 2 13:00 in, 2 17:00 out, 2 17:01 out",
        {2: 480},
    ),
    "two shifts that touch": ("2 06:00 in, 2 10:00 in, 2 10:00 out, 2 12:00 out", {2: 360}),
    "seconds": ("2 08:00:30 in, 2 09:00 out", {2: 59.5}),
    "exactly 16 hours": ("2 06:00 in, 2 22:00 out", {2: 960}),
    "a second more": ("2 06:00 in, 2 22:00:01 out", {2: (0, "too_long")}),
    "too long, with a late break": (
        "2 06:00 in, 2 22:30 break, 2 23:00 in, 3 02:00 out",
        {2: (0, "too_long")},
    ),
    "no out": ("2 08:00 in, 3 08:00 in, 3 16:00 out", {2: (0, "missing_out"), 3: 480}),
    "no in": ("2 16:00 out", {2: (0, "missing_in")}),
    "no in before a break": ("2 12:00 break, 2 12:30 in, 2 16:00 out", {2: (0, "missing_in")}),
    "no end of break": ("2 08:00 in, 2 12:00 break, 2 17:00 out", {2: (0, "missing_break_end")}),
    "home from a break": (
        "2 08:00 in, 2 16:00 break, 3 08:00 in, 3 16:00 out",
        {2: (0, "missing_out"), 3: 480},
    ),
    "one good, one broken": ("2 08:00 in, 2 12:00 out, 2 13:00 in", {2: (240, "missing_out")}),
    "a week apart": ("2 08:00 in, 9 16:00 out", {2: (0, "missing_out"), 9: (0, "missing_in")}),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_a_days_minutes_and_flags(text, expected):
    found = {day.date.day: (day.worked_s / 60, *day.flags) for day in tallied(text)}
    assert found == {day: said if isinstance(said, tuple) else (said,) for day, said in expected.items()}


def test_a_shift_at_the_edge_counts_once_and_whole():
    text = "9 22:00 in, 10 06:00 out, 16 22:00 in, 17 06:00 out"
    assert [(day.date.day, day.worked_s, day.flags) for day in tallied(text, 10, 16)] == [(16, 8 * 3600, ())]


@pytest.mark.parametrize(("rounding", "paid"), [("nearest", 495), ("up", 495), ("down", 480)])
def test_rounding_and_paid_breaks_stand_beside_the_raw_time(rounding, paid):
    text = "2 08:00 in, 2 12:00 break, 2 12:30 in, 2 16:17:30 out"
    (day,) = tallied(text, round_to_minutes=15, rounding=rounding, paid_break_minutes=20)
    assert (day.worked_s / 60, day.break_s / 60, day.paid_s / 60) == (467.5, 30, paid)


@pytest.mark.parametrize(
    ("settings", "overtime"),
    [
        ({"weekly_overtime_hours": 40}, [0, 10, 10, 10, 0]),
        ({"daily_overtime_hours": 8}, [2, 2, 2, 2, 2]),
        ({"daily_overtime_hours": 8, "weekly_overtime_hours": 40}, [2, 2, 10, 10, 2]),
        ({"weekly_overtime_hours": 40, "week_starts": "Sunday"}, [0, 10, 10, 0, 0]),
    ],
)
def test_overtime_in_a_week_that_began_before_the_period(settings, overtime):
    text = ",".join(f"{day} 08:00 in, {day} 18:00 out" for day in range(2, 10))
    assert [day.overtime_s / 3600 for day in tallied(text, 5, 9, **settings)] == overtime


START_S = int(at("20 00:00").timestamp())
PUNCHES = st.lists(
    st.tuples(
        st.builds(
            lambda hours, s: START_S + 3600 * hours + s, st.integers(0, 280), st.sampled_from([0, 0, 50])
        ),
        st.sampled_from(["in", "in", "out", "out", "break"]),
        st.just(0),
    ),
    min_size=10,
    max_size=70,
)


@given(PUNCHES, st.randoms())
def test_order_and_repeats_do_not_matter(punches, chance):
    again = punches + chance.sample(punches, 8)
    chance.shuffle(again)
    assert pair(again, PayRules()) == pair(sorted(set(punches)), PayRules())


@given(PUNCHES, st.integers(20, 31))
def test_two_periods_add_up_to_the_one_that_spans_them(punches, split):
    first, last, rules = march(19), date(2026, 4, 3), {"weekly_overtime_hours": 10, "daily_overtime_hours": 4}
    whole = sheet(punches, first, last, **rules)
    assert whole == sheet(punches, first, march(split), **rules) + sheet(
        punches, march(split) + DAY, last, **rules
    )
    assert all(0 <= day.overtime_s <= day.paid_s for day in whole)
    assert sum(day.worked_s + day.break_s for day in whole) <= max(punches)[0] - min(punches)[0]
