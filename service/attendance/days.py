"""From one person's shifts to their days: raw time, paid time and overtime."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import accumulate, groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

from service.attendance.shifts import HOUR_S, REACH_S, Shift
from service.config.attendance import WEEKDAYS, PayRules

DAY = timedelta(days=1)
WEEK = 7 * DAY

FLAG_MEANINGS = {
    "missing_in": "A shift has no punch in. Add it, or void the stray punch.",
    "missing_out": "A shift has no punch out. Add it, or void the stray punch.",
    "missing_break_end": "A break has no end. Add it, or void the break.",
    "too_long": "A shift is longer than allowed. Add the punches that are missing, or approve it.",
    "clock_untrusted": "The kiosk's clock could not be trusted. Correct the times, or approve them.",
    "still_in": "A shift is still going on. It counts once they punch out.",
}


class Day(NamedTuple):
    """The times are of the day's sound shifts only: a flagged shift adds nothing."""

    person: str
    date: date
    worked_s: int  # raw, without breaks
    break_s: int
    paid_s: int  # with the paid part of the breaks, and rounded
    overtime_s: int  # the part of `paid_s` that is overtime
    first_s: int | None = None
    last_s: int | None = None
    flags: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def amounts(self) -> tuple[int, int, int, int]:
        return self.worked_s, self.break_s, self.paid_s, self.overtime_s


@dataclass(frozen=True)
class Period:
    """A closed period keeps the zone and the rules that it was closed under."""

    first: date
    last: date
    zone: str
    rules: PayRules
    closed_s: int
    actor: str


class Amendment(NamedTuple):
    """A punch added or voided by hand or, with `end_s`, a shift approved."""

    time_s: int
    end_s: int | None


def midnight_s(day: date, zone: tzinfo | None) -> int:
    return round(datetime.combine(day, time(), zone).timestamp())


def is_closed(day: date, periods: Sequence[Period]) -> bool:
    return bool(periods) and periods[0].first <= day <= periods[-1].last


def week_of(day: date, rules: PayRules) -> date:
    return day - (day.weekday() - WEEKDAYS.index(rules.week_starts)) % 7 * DAY


class Calendar:
    """When each date from `first` to `last` begins, and its rules. Every instant is on exactly one date."""

    def __init__(
        self, first: date, last: date, zone: tzinfo | None, rules: PayRules, closed: Sequence[Period] = ()
    ) -> None:
        def period_of(day: date) -> Period | None:
            index = bisect_right(closed, day, key=lambda period: period.first) - 1
            return closed[index] if index >= 0 and day <= closed[index].last else None

        def start_s(day: date) -> int:
            period = period_of(day - DAY) or period_of(day)
            return midnight_s(day, ZoneInfo(period.zone) if period else zone)

        self.dates = [first + count * DAY for count in range((last - first).days + 1)]
        self.starts_s = list(accumulate(map(start_s, [*self.dates, last + DAY]), max))
        self.rules = [period.rules if (period := period_of(day)) else rules for day in self.dates]
        self.weeks = list(map(week_of, self.dates, self.rules))

    def index_of(self, time_s: float) -> int:
        """-1 before the first date, and the number of dates after the last."""
        return bisect_right(self.starts_s, time_s) - 1

    def span_s(self, first: date) -> tuple[int, int]:
        """The punches that can bear on the dates from `first` on, by a shift or by weekly overtime."""
        index = max((first - self.dates[0]).days, 0)
        weekly = any(rules.weekly_overtime_hours for rules in self.rules[index : index + 7])
        return self.starts_s[max(index - 6 * weekly, 0)] - REACH_S, self.starts_s[-1] + REACH_S + 1


def tally(
    person: str,
    shifts: Sequence[Shift],
    amendments: Collection[Amendment],
    calendar: Calendar,
    now_s: float,
    regular_elsewhere_s: Mapping[date, int],
) -> list[Day]:
    """Each shift belongs to the date on which it began. Time paid elsewhere counts towards its week."""
    days = []
    amended = {_amended_index(amendment, shifts, calendar) for amendment in amendments}
    week, regular_in_week_s = None, 0
    for index, group in groupby(shifts, lambda shift: calendar.index_of(shift.start_s)):
        if not 0 <= index < len(calendar.dates):
            continue
        rules = calendar.rules[index]
        longest_s = rules.longest_shift_hours * HOUR_S
        worked_s = break_s = 0
        flags: tuple[str, ...] = ()
        todays = list(group)
        for shift in todays:
            if raised := shift.flags(longest_s, (shift.start_s, shift.last_s) in amendments):
                if shift is shifts[-1] and shift.is_running(now_s, longest_s):
                    raised = tuple("still_in" if flag == "missing_out" else flag for flag in raised)
                flags = tuple(dict.fromkeys(flags + raised))
            else:
                worked_s += shift.last_s - shift.start_s - shift.break_s
                break_s += shift.break_s
        paid_s = regular_s = _rounded(worked_s + min(break_s, 60 * rules.paid_break_minutes), rules)
        if calendar.weeks[index] != week:
            week = calendar.weeks[index]
            regular_in_week_s = sum(
                time_s for day, time_s in regular_elsewhere_s.items() if week_of(day, rules) == week
            )
        if rules.daily_overtime_hours:
            regular_s = min(regular_s, round(rules.daily_overtime_hours * HOUR_S))
        if rules.weekly_overtime_hours:
            regular_s = min(
                regular_s, max(round(rules.weekly_overtime_hours * HOUR_S) - regular_in_week_s, 0)
            )
        regular_in_week_s += regular_s
        days.append(
            Day(
                person,
                calendar.dates[index],
                worked_s,
                break_s,
                paid_s,
                paid_s - regular_s,
                todays[0].start_s if todays[0].has_in else None,
                todays[-1].last_s if todays[-1].state == "out" else None,
                flags,
                ("corrected",) if index in amended else (),
            )
        )
    return days


def _amended_index(amendment: Amendment, shifts: Sequence[Shift], calendar: Calendar) -> int:
    time_s = amendment.time_s
    within = (shift.start_s for shift in shifts if shift.start_s <= time_s <= shift.last_s)
    return calendar.index_of(next(within, time_s))


def _rounded(time_s: int, rules: PayRules) -> int:
    step_s = 60 * rules.round_to_minutes
    if not step_s:
        return time_s
    return (time_s + {"nearest": step_s // 2, "up": step_s - 1, "down": 0}[rules.rounding]) // step_s * step_s


def differences(live: Sequence[Day], settled: Sequence[Day]) -> list[Day]:
    """For each date, what must be added to all that was settled to make it what the punches now say."""
    owed = {day.date: day._replace(first_s=None, last_s=None, notes=()) for day in live}
    for day in settled:
        before = owed.get(day.date) or Day(day.person, day.date, 0, 0, 0, 0)
        worked_s, break_s, paid_s, overtime_s = (
            a - b for a, b in zip(before.amounts, day.amounts, strict=True)
        )
        known = {*day.flags, *(["missing_out"] if "still_in" in day.flags else ())}
        flags = tuple(flag for flag in before.flags if flag not in known)
        owed[day.date] = Day(day.person, day.date, worked_s, break_s, paid_s, overtime_s, flags=flags)
    return [day for _, day in sorted(owed.items()) if any(day.amounts) or day.flags]
