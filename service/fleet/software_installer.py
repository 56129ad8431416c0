"""Installs the software that a door has fetched. It runs as root, in a unit of its own.

Root believes nothing in the service's folder: it checks the hub's signature against a key of its own, and
its own copy of the archive against the signed digest, before it runs that release's installer.
"""

import os
import stat
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from models.errors import Refusal, SetupError
from service.files import write_atomically
from service.fleet import signing
from service.fleet.download import sha256_of
from service.fleet.membership import read_membership
from service.fleet.messages import Change, Command, Key, Wire
from service.fleet.software import (
    Outcome,
    allow_command,
    downloads_folder,
    home,
    last_outcome,
    outcome_file,
    request_file,
    require_allowed,
    scratch_root,
    trust_file,
)
from service.mqtt.topics import TO_DOOR
from service.state import State

INSTALLER = "systemd/install.sh"


class Trust(Wire):
    hub_public_key: Key
    topic: str


def allow(state: State, command_topic: str) -> None:
    if not (home() / "current").exists():
        raise SetupError("not_installed", f"There is no {home()}/current. Install with {INSTALLER} first.")
    trust = Trust(hub_public_key=read_membership(state).hub_public_key, topic=command_topic)
    write_atomically(trust_file(), trust.model_dump_json().encode(), mode=0o644)


def installer_in(archive: Path) -> str:
    """Its path within the archive of a release."""
    with suppress(tarfile.TarError, EOFError), tarfile.open(archive) as bundle:
        for member in bundle:
            if INSTALLER in (member.name, member.name.partition("/")[2]):
                return member.name
    raise Refusal(
        "bad_release", f"{archive} is not a tar archive with {INSTALLER}. Make one with `git archive`."
    )


def apply_request(state_folder: Path) -> Outcome | None:
    """None if there was nothing to do. Each command is installed once, and never after a later one."""
    require_allowed()
    try:
        with _plain_file(request_file(state_folder)) as stream:
            verb, _, subject = stream.read(TO_DOOR["command"].size_bytes).partition(b" ")
    except FileNotFoundError:
        return None
    last = last_outcome()
    if verb == b"undo":
        if last and last.state == "installed" and last.id.encode() == subject:
            failure = _run_installer(home() / "current" / INSTALLER, "--rollback")
            return _record(
                last.changed(state="undone", message=failure and f"Going back failed too: {failure}")
            )
        return None
    command, change = _verified(subject)
    outcome = Outcome(id=command.id, given_s=command.given_s, state="begun")
    if last and command.given_s <= last.given_s and last != outcome:
        return None
    _record(outcome)
    try:
        failure = _install(downloads_folder(state_folder) / change.sha256, change)
    except (OSError, tarfile.TarError, Refusal) as error:
        failure = str(error)
    return _record(outcome.changed(state="failed" if failure else "installed", message=failure))


def _verified(signed: bytes) -> tuple[Command, Change]:
    trust = Trust.model_validate_json(trust_file().read_bytes())
    with suppress(signing.Rejected):
        key = Ed25519PublicKey.from_public_bytes(trust.hub_public_key)
        command = signing.parsed(Command, signing.verified(key, trust.topic, signed))
        if isinstance(command.action, Change) and command.action.kind == "software":
            return command, command.action
    raise Refusal(
        "not_signed", f"The request is not from the allowed hub. After a new join, run: {allow_command()}"
    )


def _install(download: Path, change: Change) -> str:
    with tempfile.TemporaryDirectory(dir=home()) as scratch:
        archive, source = Path(scratch, "release.tar"), Path(scratch, "source")
        with _plain_file(download) as theirs, archive.open("wb") as ours:
            while ours.tell() < change.size_bytes and (block := theirs.read(1 << 20)):
                ours.write(block)
        if sha256_of(archive) != change.sha256:
            return "The archive is not the one that the hub signed."
        installer = source / installer_in(archive)
        source.mkdir()
        subprocess.run(["tar", "--no-same-owner", "-xf", archive, "-C", source], check=False)
        wheels = installer.parent.parent / "wheels"
        return _run_installer(
            installer, **({"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)} if wheels.is_dir() else {})
        )


def _run_installer(installer: Path, *options: str, **environment: str) -> str:
    """Why it failed, or nothing."""
    command = ["bash", str(installer), *options, *(["--root", scratch_root()] if scratch_root() else [])]
    ran = subprocess.run(
        command, env=os.environ | environment, stderr=subprocess.PIPE, stdout=2, text=True, check=False
    )
    return (ran.stderr[-1000:].strip() or "The installer failed.") if ran.returncode else ""


def _record(outcome: Outcome) -> Outcome:
    write_atomically(outcome_file(), outcome.model_dump_json().encode(), mode=0o644)
    return outcome


def _plain_file(path: Path) -> BinaryIO:
    stream = os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
    if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream.close()
        raise Refusal("bad_request", f"{path} is not a plain file. Remove it.")
    return stream
