"""Mosquitto's files, kept in step with the hub's accounts."""

import os
import pwd
import shutil
import signal
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

from service.config.mqtt import MqttConfig, is_loopback
from service.files import write_atomically
from service.hub import accounts, certificates
from service.hub.certificates import Authority
from service.mqtt.topics import LOBBY, ROOT, TO_DOOR, TO_HUB, topic
from service.site import Site

LOOPBACK = "127.0.0.1"

_CONFIG = """\
# Written by Gatelight from [hub] in its config. Put settings of your own in a file in mosquitto.d.
user {user}
pid_file {folder}/mosquitto.pid
include_dir {folder}/mosquitto.d
log_dest stderr
log_type error
log_type warning

# Doors and hub ask again for whatever they miss, so the broker keeps nothing on disk.
persistence false
max_packet_size {max_packet_bytes}
max_queued_messages 200000
set_tcp_nodelay true

allow_anonymous false
acl_file {folder}/acl

listener {listener}
cafile {folder}/authority.crt
certfile {folder}/broker.crt
keyfile {folder}/broker.key
crlfile {folder}/revoked.crl
require_certificate true
use_identity_as_username true
# So that no one can push another off the broker by taking its client ID.
use_username_as_clientid true
"""


def config_file(site: Site) -> Path:
    return site.state.hub_folder / "mosquitto.conf"


def listening_host(site: Site) -> str:
    """Empty for every address of this machine."""
    return LOOPBACK if all(map(is_loopback, site.config.hub.hosts)) else ""


def own_connection(site: Site) -> MqttConfig:
    if site.config.mqtt.host:
        return site.config.mqtt
    folder = site.state.hub_folder
    files = {
        "ca_file": folder / "authority.crt",
        "cert_file": folder / "hub.crt",
        "key_file": folder / "hub.key",
    }
    return MqttConfig.checked(host=LOOPBACK, port=site.config.hub.port, **files)


def refresh(site: Site, *, renew: bool = False) -> None:
    """Write the files as they should be now, and have a running broker read them."""
    folder, settings, directory = site.state.hub_folder, site.config.hub, site.directory
    authority = Authority(folder)
    (folder / "mosquitto.d").mkdir(exist_ok=True)
    config = _CONFIG.format(
        user=pwd.getpwuid(os.geteuid()).pw_name,
        folder=folder,
        max_packet_bytes=TO_DOOR["update"].size_bytes,
        listener=f"{settings.port} {listening_host(site)}".strip(),
    )
    with directory.transaction():  # Two commands at once must not leave the earlier one's list.
        _keep_certificate(folder, "broker", authority, {*settings.hosts, "localhost", LOOPBACK}, renew)
        _keep_certificate(folder, "hub", authority, set(), renew)
        serials = sorted(int(serial, 16) for serial in accounts.revoked_serials(directory))
        write_atomically(folder / "revoked.crl", authority.revocation_list(serials))
        write_atomically(folder / "acl", _access_list(site).encode())
        write_atomically(config_file(site), config.encode())
    if process_id := running_process(site):
        with suppress(OSError):
            os.kill(process_id, signal.SIGHUP)


def _keep_certificate(folder: Path, name: str, authority: Authority, hosts: set[str], renew: bool) -> None:
    key_file, file, now = folder / f"{name}.key", folder / f"{name}.crt", datetime.now(UTC)
    if not key_file.exists():
        file.unlink(missing_ok=True)
        write_atomically(key_file, certificates.key_pem(certificates.new_key()).encode())
    old = file.read_text("ascii") if file.exists() and not renew else None
    if (
        not old
        or certificates.names_in(old) != hosts
        or certificates.expiry(old) - now < certificates.RENEW_WITHIN
    ):
        key = certificates.read_key(key_file).public_key()
        write_atomically(file, authority.issue(name, key, x509.random_serial_number(), now, hosts).encode())


def _access_list(site: Site) -> str:
    assistant, charters = site.config.home_assistant, accounts.charters(site.directory)
    lines = [
        "# Written by Gatelight. Changes here are lost.",
        f"pattern write {topic(LOBBY, '%u', 'introduction')}",
    ]
    lines += ["", "user hub", f"topic readwrite {ROOT}/#", f"topic write {assistant.prefix}/#"]
    for door in charters:
        lines += ["", f"user {door.account}"]
        lines += [f"topic write {topic(door.site, door.name, leaf)}" for leaf in TO_HUB]
        lines += [f"topic read {topic(door.site, door.name, leaf)}" for leaf in TO_DOOR]
    for subscriber in accounts.subscribers(site.directory):
        lines += ["", f"user {subscriber.account}"]
        lines += [f"topic read {topic('+', '+', leaf)}" for leaf in ("event", "status")]
        if subscriber.home_assistant:
            lines += [f"topic readwrite {assistant.prefix}/#"]
            lines += [
                f"topic write {topic(door.site, door.name, 'press')}"
                for door in charters
                if assistant.may_unlock(door.name)
            ]
    return "\n".join(lines) + "\n"


def running_process(site: Site) -> int | None:
    """Only one that runs on this hub's config: the number in an old file may be anyone's by now."""
    with suppress(OSError, ValueError):
        process_id = int((site.state.hub_folder / "mosquitto.pid").read_text("ascii"))
        if os.fsencode(config_file(site)) in Path(f"/proc/{process_id}/cmdline").read_bytes().split(b"\0"):
            return process_id
    return None


def find_mosquitto() -> str | None:
    return shutil.which("mosquitto", path=os.environ.get("PATH", "") + ":/usr/sbin:/usr/local/sbin")
