"""What to say to each make of projector, and how to read its replies."""

import re

from pydantic import BaseModel, ConfigDict, Field, field_validator


class CommandTable(BaseModel):
    """Commands are sent as written, one byte a character. Replies are matched by regular expressions."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    baud: int = Field(9600, ge=300, le=1_000_000)
    """The make's usual speed."""

    power_on: str
    """The command that wakes the projector from standby."""

    power_off: str
    """The command that puts it in standby."""

    power_query: str
    """The command that asks whether it is on."""

    select_input: str
    """The command that selects the input that the fringes come in on."""

    blank: str
    """The command that hides the picture and leaves the lamp on."""

    unblank: str
    """The command that shows the picture again."""

    is_on: str
    """Matches the reply to power_query when the projector is ready."""

    is_off: str
    """Matches it in standby."""

    is_busy: str
    """Matches it during warming up or cooling down."""

    accepted: str
    """Matches the reply to any other command that was obeyed."""

    refused: str
    """Matches the reply to a command that was not."""

    reply_s: float = Field(5, gt=0, le=60)
    """How long a reply may take."""

    warm_up_s: float = Field(90, gt=0, le=600)
    """How long it may take to become ready, even if it must first cool down."""

    @field_validator("power_on", "power_off", "power_query", "select_input", "blank", "unblank")
    @classmethod
    def _bytes(cls, command: str) -> str:
        if not 0 < len(command) <= 100 or max(command) > "\xff":
            raise ValueError("a command is 1 to 100 characters from \\u0000 to \\u00FF")
        return command

    @field_validator("is_on", "is_off", "is_busy", "accepted", "refused")
    @classmethod
    def _pattern(cls, pattern: str) -> str:
        try:
            if re.search(pattern, ""):
                raise ValueError("this matches silence; it must match some of the reply")
        except re.error as error:
            raise ValueError(f"this is not a regular expression ({error})") from error
        return pattern


MAKES = {
    "epson": CommandTable(
        power_on="PWR ON\r",
        power_off="PWR OFF\r",
        power_query="PWR?\r",
        select_input="SOURCE 30\r",
        blank="MUTE ON\r",
        unblank="MUTE OFF\r",
        is_on=r"PWR=01\s*:",
        is_off=r"PWR=0[0459]\s*:",
        is_busy=r"PWR=0[23]\s*:",
        accepted=":",
        refused=r"ERR\s*:",
    ),
    # Whether a BenQ echoes the command varies; its own reply is in capitals.
    "benq": CommandTable(
        baud=115200,
        power_on="\r*pow=on#\r",
        power_off="\r*pow=off#\r",
        power_query="\r*pow=?#\r",
        select_input="\r*sour=hdmi#\r",
        blank="\r*blank=on#\r",
        unblank="\r*blank=off#\r",
        is_on="POW=ON",
        is_off="POW=OFF",
        is_busy="(?i)block item",
        accepted="[A-Z]+=[A-Z0-9]+#",
        refused="(?i)illegal format|unsupported item|block item",
    ),
}
