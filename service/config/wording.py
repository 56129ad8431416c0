"""The file that translates the screen's wording."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, create_model

from device.kiosk.wording import (
    CLOCK_PLACEHOLDERS,
    DURATION_PLACEHOLDERS,
    ENGLISH,
    LIST_LENGTHS,
    PLACEHOLDER,
    Wording,
    listed,
)
from service.config.kiosk import KioskConfig
from service.config.load import read_toml
from service.config.section import Section

MAX_CHARACTERS = 500


def load_wording(config: KioskConfig, config_folder: Path) -> Wording:
    """The site's words, and English for any that it leaves out."""
    if config.wording_file is None:
        return ENGLISH
    tables: dict[str, Any] = {name: _table(name) for name in ENGLISH}
    model = create_model("Wording", __base__=Section, **tables)
    return read_toml(config_folder / config.wording_file, model).model_dump()


def _table(name: str) -> tuple[type[Section], Section]:
    fields: dict[str, Any] = {
        key: (
            Annotated[str, Field(max_length=MAX_CHARACTERS), AfterValidator(partial(_checked, name, key))],
            text,
        )
        for key, text in ENGLISH[name].items()
    }
    table = create_model(name, __base__=Section, **fields)
    return table, table()


def _checked(table: str, key: str, text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty; leave the line out to keep the English")
    if key == "language" and not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*", text):
        raise ValueError("it must be a language tag, such as ko or zh-Hant")
    if key in LIST_LENGTHS and len(listed(text)) != LIST_LENGTHS[key]:
        raise ValueError(f"it needs {LIST_LENGTHS[key]} names with commas between them")
    allowed = CLOCK_PLACEHOLDERS if table == "clock" else DURATION_PLACEHOLDERS if "total" in key else ()
    for name in PLACEHOLDER.findall(text):
        if name not in allowed:
            choices = (
                f"use {', '.join(allowed)}" if allowed else "only the clock's lines and the totals have any"
            )
            raise ValueError(f"{{{name}}} is not a known placeholder; {choices}")
    return text
