"""Sending a change of config, models or software to a few doors first, and then to the rest."""

import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from models.errors import Refusal
from service import doors
from service.config.load import read_toml
from service.config.root import Config
from service.fleet.download import sha256_of
from service.fleet.messages import MAX_FILE_BYTES, Change
from service.fleet.payloads import MANIFEST, read_settings
from service.fleet.software_installer import installer_in
from service.hub.command_table import CommandTable
from service.hub.keys import require_hub
from service.pretrained.catalogue import CATALOGUE
from service.site import Site

Kind = Literal["config", "models", "software"]


def files_folder(site: Site) -> Path:
    return site.state.hub_folder / "changes"


def roll_out(
    site: Site, kind: Kind, source: Path, door_names: Sequence[str], *, first: int = 1, **timing: float
) -> list[str]:
    """Returns the commands' IDs, those of the first doors first. Offline doors take it on their return."""
    require_hub(site)
    names, online, table = doors.select(site, door_names), doors.online_doors(site), CommandTable(site)
    if not online.intersection(names):
        raise Refusal("offline", "None of these doors is online to try it first. Check that the hub runs.")
    pioneers = [name for name in names if name in online][:first]
    folder = files_folder(site)
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        file = _pack(kind, source, Path(scratch, "change"))
        change = Change.checked(kind=kind, sha256=sha256_of(file), size_bytes=file.stat().st_size, **timing)
        with site.journal.database.transaction():
            in_use = table.files_in_use()
            for old in folder.glob("?" * 64):
                if old.name not in in_use:
                    old.unlink()
            file.replace(folder / change.sha256)
            rollout, rest = secrets.token_hex(8), [name for name in names if name not in pioneers]
            ids = [
                table.add(name, change, site.actor, rollout=rollout, held=name not in pioneers)
                for name in pioneers + rest
            ]
            site.audit(
                f"{kind}_ordered", detail=f"{source.name} (SHA-256 {change.sha256}) for {', '.join(names)}"
            )
    return ids


def _pack(kind: Kind, source: Path, target: Path) -> Path:
    if kind == "models":
        return _pack_models(source, target)
    if source.stat().st_size > MAX_FILE_BYTES:
        raise Refusal("too_large", f"{source} is over 2 GB. Is it the right file?")
    if kind == "software":
        installer_in(source)
    else:
        _check_settings(source)
    return shutil.copyfile(source, target)


def _check_settings(source: Path) -> None:
    """Each key by itself. Only a door can tell whether they fit the rest of its config."""
    try:
        Config.model_validate(read_settings(source))
    except ValidationError as error:
        if any(problem["type"] not in ("value_error", "missing") for problem in error.errors()):
            read_toml(source, Config)


def _pack_models(folder: Path, target: Path) -> Path:
    published = [folder / file.file_name for file in CATALOGUE if (folder / file.file_name).is_file()]
    files = (
        sorted(file for file in folder.iterdir() if file.is_file())
        if (folder / MANIFEST).is_file()
        else published
    )
    if not files:
        raise Refusal(
            "bad_models",
            f"{folder} holds neither {MANIFEST} nor the files that `gatelight models fetch` gets. "
            "Name a folder that does.",
        )
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as bundle:
        for file in files:
            bundle.write(file, file.name)
    return target
