"""The [retention] table."""

from pydantic import Field

from service.config.section import Section


class RetentionConfig(Section):
    """How long things are kept. 0 is for ever. Nothing is deleted while the clock is not trusted."""

    events_days: int = Field(365, ge=0, le=36_500)
    """Decisions, alarms and the audit trail. Punches and the record of consent are not events."""
    leaver_face_days: int = Field(90, ge=0, le=36_500)
    """A face is erased this long after its owner's validity ended."""
    leaver_days: int = Field(0, ge=0, le=36_500)
    """The same for the whole person: name, cards and PIN too. Their pay records stay."""
    visitor_days: int = Field(30, ge=0, le=36_500)
    """A visitor is erased this long after their validity ended."""
    pay_records_years: int = Field(0, ge=0, le=100)
    """Punches, corrections and closed days. Only those of closed periods are ever deleted."""
