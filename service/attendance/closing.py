"""Closing a period: its days then stay as they are, and later changes become adjustments."""

from datetime import date

from models.errors import Refusal
from service.attendance.days import DAY, Period, midnight_s
from service.attendance.timesheet import Timesheet, open_book, timesheet
from service.listing import some_of
from service.site import Site


def periods(site: Site) -> list[Period]:
    return open_book(site, date.min).periods()


def close(site: Site, first: date, last: date, zone_name: str | None = None, force: bool = False) -> Period:
    """With `force`, flagged shifts close unpaid, and are paid as adjustments once they are corrected."""
    book, now_s = open_book(site), int(site.timekeeper.moment().time.timestamp())
    with book.database.transaction():
        if (closed := book.periods()) and first != closed[-1].last + DAY:
            raise Refusal(
                "not_next_period",
                f"The days from {closed[0].first} to {closed[-1].last} are closed, "
                f"so the next period to close begins on {closed[-1].last + DAY}.",
            )
        sheet = timesheet(site, first, last, zone_name)
        end_s = midnight_s(last + DAY, sheet.zone)
        if now_s < end_s:
            raise Refusal(
                "not_over", f"{last} is not over yet, and closing cannot be undone. Check the dates."
            )
        if not force:
            _require_complete(sheet, book.kiosks(), end_s)
        period = Period(first, last, sheet.zone.key, sheet.rules, now_s, site.actor)
        book.close(period, sheet.days, sheet.adjustments)
        site.audit("period_closed", detail=f"{first} to {last}")
    return period


def _require_complete(sheet: Timesheet, kiosks: set[str], end_s: int) -> None:
    otherwise = "or close with --force; what comes later is then an adjustment."
    behind = [
        name
        for name, time in sheet.kiosks.items()
        if name in kiosks and (time is None or time.timestamp() < end_s)
    ]
    if behind:
        raise Refusal(
            "kiosk_behind", f"Not reported up to the period's end: {some_of(behind)}. Wait, {otherwise}"
        )
    if flagged := [f"{day.person} on {day.date}" for day in (*sheet.days, *sheet.adjustments) if day.flags]:
        raise Refusal("flagged_days", f"Flagged and unpaid: {some_of(flagged)}. Correct them, {otherwise}")
