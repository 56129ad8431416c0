"""The models folder: published files, their exports, and notes of failed downloads."""

import fcntl
import hashlib
import os
import platform
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import platformdirs

from service.files import write_atomically
from service.pretrained.catalogue import Published
from service.state import SERVICE_FOLDER

EXPORT_VERSION = 2  # raise it with any change to what the exporters write
RETRY_AFTER_S = 3600

_write = partial(write_atomically, mode=0o644)  # root may fetch for the service's user


def default_folder() -> Path:
    """Not under GATELIGHT_STATE, so that the demo and every other state folder share one download."""
    if os.access(SERVICE_FOLDER, os.R_OK | os.X_OK):
        return SERVICE_FOLDER / "models"
    return platformdirs.user_data_path("gatelight-models")


def models_folder() -> Path:
    return Path(os.environ.get("GATELIGHT_MODELS") or default_folder())


@cache
def machine_tag() -> str:
    """Changes with the processor's features: an export tuned on one kind may be slow or wrong on another."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    features = next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return f"{platform.machine()}-{zlib.crc32(features.encode()):08x}"


class ModelsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def make_writable(self) -> bool:
        """Create the folder if need be, and say whether files can be stored in it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError:
            return False
        return os.access(self.path, os.W_OK | os.X_OK)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time. The lock is on the folder itself, so a crash leaves nothing behind."""
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def original(self, file: Published) -> bytes | None:
        """The published file, if it is here and intact."""
        path = self.path / file.file_name
        return content if path.is_file() and is_intact(file, content := path.read_bytes()) else None

    def store_original(self, file: Published, content: bytes) -> None:
        _write(self.path / file.file_name, content)
        self._failure_note(file).unlink(missing_ok=True)

    def export(self, file: Published) -> Path | None:
        """This version's export for this machine, if it is here and intact."""
        for path in self.path.glob(f"{_export_stem(file)}.*.onnx"):
            with path.open("rb") as stream:  # in pieces, or the allocator keeps the memory for good
                if path.name == _export_name(file, iter(partial(stream.read, 65536), b"")):
                    return path
        return None

    def store_export(self, file: Published, model: bytes) -> Path:
        path = self.path / _export_name(file, [model])
        _write(path, model)
        for older in set(self.path.glob(f"{file.name}.{machine_tag()}.v*.onnx")) - {path}:
            older.unlink()
        return path

    def recent_failure(self, file: Published) -> str | None:
        try:
            note = self._failure_note(file)
            recent = abs(time.time() - note.stat().st_mtime) < RETRY_AFTER_S
            return note.read_text(encoding="utf-8", errors="replace") if recent else None
        except FileNotFoundError:
            return None

    def note_failure(self, file: Published, cause: str) -> None:
        _write(self._failure_note(file), cause.encode())

    def _failure_note(self, file: Published) -> Path:
        return self.path / f"{file.name}.failed"


def is_intact(file: Published, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == file.sha256


def _export_stem(file: Published) -> str:
    return f"{file.name}.{machine_tag()}.v{EXPORT_VERSION}"


def _export_name(file: Published, pieces: Iterable[bytes]) -> str:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return f"{_export_stem(file)}.{checksum:08x}.onnx"
