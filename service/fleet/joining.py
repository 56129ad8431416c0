"""Commissioning a terminal from its join file."""

from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from device.rules import Rulebook
from models.errors import Refusal
from service.attendance.handover import hand_over_hours
from service.config.edit import with_settings
from service.files import write_atomically
from service.fleet import signing
from service.fleet.membership import CHARTER, JoinFile, certificate_file
from service.fleet.messages import Charter
from service.fleet.posting import Posting
from service.fleet.replica import Standing
from service.site import Site
from service.store.journal import Journal
from service.terminal import control

MAX_BYTES = 100_000


def read_join_file(file: Path) -> tuple[JoinFile, Charter]:
    with file.open("rb") as stream:
        content = stream.read(MAX_BYTES)
    try:
        join_file = JoinFile.model_validate_json(content.decode("utf-8-sig"))
        charter = signing.verified(join_file.membership.hub_key, CHARTER, join_file.charter.encode())
        _check_keys(join_file, parsed := signing.parsed(Charter, charter))
        return join_file, parsed
    except (
        ValueError,
        TypeError,
        InvalidSignature,
        UnsupportedAlgorithm,
        x509.InvalidVersion,
        signing.Rejected,
    ) as error:
        remedy = "Copy the file that `gatelight fleet add` wrote, without editing it."
        raise Refusal("bad_join_file", f"{file} is not a join file, or is damaged. {remedy}") from error


def _check_keys(join_file: JoinFile, charter: Charter) -> None:
    """The charter's signature does not cover these, and joining with a damaged one leaves a dead door."""
    authority = x509.load_pem_x509_certificate(join_file.authority.encode())
    certificate = x509.load_pem_x509_certificate(charter.certificate.encode())
    for issued in (authority, certificate):
        issued.verify_directly_issued_by(authority)
    key = load_pem_private_key(join_file.tls_key.encode(), password=None)
    if key.public_key() != certificate.public_key():
        raise signing.Rejected
    if join_file.membership.own_key.public_key().public_bytes_raw() != charter.public_key:
        raise signing.Rejected


def join(site: Site, file: Path, *, forget_people: bool = False) -> Charter:
    """The door starts again with no one and no rule. If this is cut short, it can be run again."""
    join_file, charter = read_join_file(file)
    state, directory = site.state, site.directory
    with control.sole_use(state):
        _check_may_join(site, join_file, forget_people)
        folder = state.fleet_folder
        files = {
            "ca_file": folder / "authority.crt",
            "cert_file": certificate_file(state),
            "key_file": folder / "terminal.key",
        }
        mqtt = {
            "host": join_file.host,
            "port": join_file.port,
            "tls": None,
            "username": None,
            "password_file": None,
        }
        beside = state.config_file.resolve().parent == state.folder
        mqtt |= {key: str(path.relative_to(state.folder) if beside else path) for key, path in files.items()}
        settings: dict[str, Any] = {"site": {"name": charter.site, "terminal": charter.name}, "mqtt": mqtt}
        if join_file.adopted and join_file.adopted.unlock_schedule:
            settings["door"] = {"unlock_schedule": join_file.adopted.unlock_schedule}
        config = with_settings(state.config_file, settings)
        if directory.role == "lone":
            hand_over_hours(site)
        _hand_over_journal(site.journal, charter.name, was_lone=directory.role == "lone")
        _become_replica(site, join_file, charter)
        folder.mkdir(mode=0o700, exist_ok=True)
        for path, text in zip(
            files.values(), (join_file.authority, charter.certificate, join_file.tls_key), strict=True
        ):
            write_atomically(path, text.encode())
        write_atomically(state.config_file, config)
        write_atomically(state.membership_file, join_file.membership.model_dump_json().encode())
    return charter


def _check_may_join(site: Site, join_file: JoinFile, forget_people: bool) -> None:
    directory = site.directory
    if directory.role == "hub":
        raise Refusal(
            "is_hub", "This is the hub's state folder. Join on the terminal, or set GATELIGHT_STATE."
        )
    count = directory.database.value("SELECT count(*) FROM people")
    adopted = join_file.adopted and join_file.adopted.revision == directory.revision()
    if directory.role == "lone" and count and not (forget_people or adopted):
        raise Refusal(
            "has_people",
            f"This terminal has {count} people that its hub has not taken over as they are now. Run "
            "`gatelight backup FILE` here and `gatelight fleet add NAME --adopt FILE` on the hub, "
            "or join with --forget-people.",
        )


def _hand_over_journal(journal: Journal, name: str, *, was_lone: bool) -> None:
    """A lone terminal's events go to the hub under its new name. Those of an earlier fleet stay behind."""
    database = journal.database
    with database.transaction():
        if was_lone:
            database.execute("DELETE FROM deliveries")
            database.execute(
                "UPDATE events SET terminal = ?1, payload = json_set(payload, '$.terminal', ?1,"
                " '$.id', ?1 || ':' || journal || ':' || sequence) WHERE terminal != ?1",
                name,
            )
        elif database.value(
            "SELECT 1 FROM events WHERE journal = ? AND terminal != ? LIMIT 1", journal.id, name
        ):
            journal.begin_anew()


def _become_replica(site: Site, join_file: JoinFile, charter: Charter) -> None:
    directory, database = site.directory, site.directory.database
    with directory.following():
        directory.remove_everyone()
        for table in ("ledger", "staged"):
            database.execute(f"DELETE FROM {table}")
        directory.set_rulebook(Rulebook())
        directory.set_lockdown(charter.lockdown)
        Posting(timezone=charter.timezone, longest_silence_s=charter.longest_silence_s).write(database)
        database.set_setting("standing", Standing(charter=join_file.charter).model_dump(mode="json"))
        database.set_setting("role", "replica")
    database.scrub()
