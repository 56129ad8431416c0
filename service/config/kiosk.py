"""The [kiosk] table."""

from pathlib import Path

from service.config.section import Section


class KioskConfig(Section):
    wording_file: Path | None = None
    """A TOML file, beside this one unless its path is absolute, that replaces any of the screen's words.
    `gatelight wording` prints one to start from."""
