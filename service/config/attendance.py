"""The [attendance] table."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from service.config.section import Section

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS = get_args(Weekday)


class PayRules(Section):
    longest_shift_hours: float = Field(16, ge=1, le=36)
    """A longer shift, breaks included, is flagged and not paid until it is corrected or approved."""
    double_tap_s: int = Field(120, ge=0, le=900)
    """A punch that repeats the one before it within this time is ignored."""
    paid_break_minutes: int = Field(0, ge=0, le=1440)
    """How much of a day's breaks is paid. 1440 pays them all."""
    round_to_minutes: int = Field(0, ge=0, le=60)
    """Round each day's paid time to a multiple of this. The raw time is always shown too."""
    rounding: Literal["nearest", "up", "down"] = "nearest"
    """With "nearest", exactly half goes up."""
    daily_overtime_hours: float | None = Field(None, gt=0, le=24, examples=[8])
    """Paid time in a day beyond this is overtime."""
    weekly_overtime_hours: float | None = Field(None, gt=0, le=168, examples=[40])
    """Paid time in a week beyond this is overtime. No hour counts as both daily and weekly overtime."""
    week_starts: Annotated[Weekday, BeforeValidator(lambda day: str(day).strip().lower())] = "monday"
    """For weekly overtime and weekly totals."""


class AttendanceConfig(PayRules):
    mode: Literal["off", "kiosk", "door+kiosk"] = "off"
    """Whether this terminal's screen takes punches. A "kiosk" opens no door for a face or a card; at a
    "door+kiosk", whoever touches In, Break or Out first is punched, and anyone else is let in as usual."""
