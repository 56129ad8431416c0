"""New software. The service cannot write its own code, so it leaves a request for `software_installer.py`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from models.errors import Refusal
from service.files import write_atomically
from service.fleet.messages import Wire


class Outcome(Wire):
    id: str
    given_s: float
    state: Literal["begun", "installed", "failed", "undone"]
    message: str = ""


def scratch_root() -> str:
    """For a rehearsal, as with the installer's --root."""
    return os.environ.get("GATELIGHT_ROOT", "")


def home() -> Path:
    return Path(f"{scratch_root()}/opt/gatelight")


def trust_file() -> Path:
    return home() / "hub.json"


def outcome_file() -> Path:
    return home() / "software.json"


def downloads_folder(state_folder: Path) -> Path:
    return state_folder / "fleet" / "downloads"


def request_file(state_folder: Path) -> Path:
    return state_folder / "fleet" / "software.request"


def require_allowed() -> None:
    if not trust_file().exists():
        raise Refusal(
            "not_allowed",
            f"This door takes no software from its hub. To allow it, run on the door: {allow_command()}",
        )


def allow_command() -> str:
    return f"sudo {home()}/current/bin/gatelight software allow"


def request(state_folder: Path, verb: Literal["install", "undo"], subject: bytes) -> None:
    write_atomically(request_file(state_folder), verb.encode() + b" " + subject)


def last_outcome() -> Outcome | None:
    with suppress(OSError, ValidationError):
        return Outcome.model_validate_json(outcome_file().read_bytes(), extra="ignore")
    return None
