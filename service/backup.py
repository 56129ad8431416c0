"""A state folder as one zip file, made while the terminal or hub runs."""

import errno
import fcntl
import lzma
import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import AwareDatetime

from device.record import Record
from device.storage import StorageError
from models.errors import Refusal
from service.config.load import load_config
from service.files import sync_folder
from service.site import Site
from service.state import State
from service.store import twin
from service.store.directory import Directory, Role

MANIFEST, CONFIG, DATA_KEY = "backup.json", "gatelight.toml", "keys/data.key"
# What can be fetched or made again, belongs to this machine, or must never be rolled back.
_LEFT_OUT = (
    "run",
    "models",
    "clock.json",
    "ledger.jsonl",
    "hub/changes",
    "hub/mosquitto.pid",
    MANIFEST,
    CONFIG,
    DATA_KEY,
)
_LEFT_OUT_ENDINGS = ("-wal", "-shm", ".log", ".zip", ".join", ".kept", ".twin.sqlite")
_MAX_MANIFEST_BYTES = 10_000
_ZIP_FAILURES = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    KeyError,
    ValueError,
    RuntimeError,
    OSError,
)


class Manifest(Record):
    format: int = 1
    role: Role
    time: AwareDatetime
    files: int = 0
    """Beside this one. A damaged zip can lose its last entries without a word."""


def make_backup(site: Site, file: Path) -> Manifest:
    """It holds the keys, so only its owner may read it."""
    state = site.state
    refuse_on_fleet_door(site.directory.role)
    if file.exists():
        raise Refusal("file_exists", f"{file} exists, and a backup replaces nothing. Name a new file.")
    if site.directory.database.setting("key_fingerprint") and not state.key_file.is_file():
        raise StorageError(
            "key_missing",
            f"The data key {state.key_file} is missing, so a backup would be of no use. Put it back.",
        )
    for database in (site.directory.database, site.journal.database):
        if twin.file_of(database.path).exists():
            database.check()
    site.audit("backup_made", detail=file.name)
    files = _files(state) | {CONFIG: state.config_file, DATA_KEY: state.key_file}
    files = {name: path for name, path in files.items() if path.is_file()}
    manifest = Manifest(role=site.directory.role, time=site.timekeeper.moment().time, files=len(files))
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".backup-") as draft, _scratch(state) as scratch:
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as bundle:
            bundle.writestr(MANIFEST, manifest.model_dump_json())
            for name, path in files.items():
                source = _snapshot(path, scratch) if path.suffix == ".sqlite" else path
                # The directory is mostly ciphertext, which is slow to deflate and does not shrink.
                bundle.write(source, name, zipfile.ZIP_STORED if path == state.directory_file else None)
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(file)
        Path(draft.name).touch()  # For the clean-up to find.
    sync_folder(file.parent)
    return manifest


def refuse_on_fleet_door(role: Role) -> None:
    if role == "replica":
        raise Refusal(
            "hub_owns_directory",
            "A fleet door has nothing of its own to back up or restore. Do it on the hub.",
        )


@contextmanager
def opened_backup(file: Path, state: State) -> Iterator[Site]:
    """The backup, unpacked and checked, as a site in a scratch folder within this state folder."""
    with _scratch(state) as folder:
        try:
            with zipfile.ZipFile(file) as bundle:
                with bundle.open(MANIFEST) as stream:
                    manifest = Manifest.model_validate_json(stream.read(_MAX_MANIFEST_BYTES))
                if len(bundle.namelist()) <= manifest.files:
                    raise KeyError("a file is missing")
                if sum(member.file_size for member in bundle.infolist()) > shutil.disk_usage(folder).free:
                    raise Refusal(
                        "disk_full", f"There is no room in {state.folder} to unpack {file}. Free some."
                    )
                bundle.extractall(folder)
            unpacked = State(folder, folder / CONFIG)
            if not (unpacked.directory_file.exists() and unpacked.journal_file.exists()):
                raise KeyError("a database is missing")
        except _ZIP_FAILURES as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # The disk's fault, and not the file's.
            raise Refusal(
                "bad_backup", f"{file} is not a Gatelight backup, or is damaged. Try another."
            ) from error
        (folder / MANIFEST).unlink()
        for path in folder.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        with Site(unpacked, load_config(unpacked.config_file)) as site:
            # The backup's own key, whichever this machine's environment names.
            site.directory = Directory(unpacked.directory_file, folder / DATA_KEY)
            site.directory.vault.check_key()
            yield site


def _files(state: State) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for parent, folders, names in os.walk(state.folder):
        here = Path(parent).relative_to(state.folder)
        folders[:] = [name for name in folders if _wanted(here / name)]
        found |= {str(here / name): Path(parent, name) for name in names if _wanted(here / name)}
    return found


def _wanted(path: Path) -> bool:
    return not (str(path) in _LEFT_OUT or path.name.startswith(".") or path.name.endswith(_LEFT_OUT_ENDINGS))


def _snapshot(database: Path, scratch: Path) -> Path:
    """One instant of it, without its free pages."""
    copy = scratch / "snapshot"
    copy.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            connection.execute("VACUUM INTO ?", (str(copy),))
    except sqlite3.DatabaseError as error:
        raise StorageError("storage_fault", f"Cannot copy {database}: {error}. Check the disk.") from error
    return copy


@contextmanager
def _scratch(state: State) -> Iterator[Path]:
    """One at a time, in a fixed place, so that what a crash leaves there goes at the next use."""
    folder = state.run_folder / "backup"
    with (state.run_folder / "backup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)
