"""Checks of the computer and its network: storage, disk, clock, models and broker."""

import secrets
import shutil
from contextlib import closing
from dataclasses import replace

from service.doctor.finding import Finding
from service.files import write_atomically
from service.mqtt.link import BrokerLink, Connected, Disconnected
from service.site import Site
from service.timekeeper import verdict

FULL_BELOW_MB, LOW_BELOW_MB = 50, 500
BROKER_TIMEOUT_S = 10.0


def check_storage(site: Site) -> Finding:
    from service.store.templates import Templates

    directory = site.directory
    for database in (directory.database, site.journal.database):
        database.check()
    faces = directory.face_kinds()
    # One sealed record of each kind shows that the key is the right one.
    for person in list(faces)[:1]:
        Templates(directory).entry(person)
    for person in list(directory.with_pins())[:1]:
        directory.pins(person)
    return Finding("storage", "ok", f"Both databases are sound. Faces enrolled: {len(faces)}.")


def check_disk(site: Site) -> Finding:
    folder = site.state.folder
    probe = folder / "disk-check"
    try:
        write_atomically(probe, bytes(4096))
        probe.unlink(missing_ok=True)
    except OSError as error:
        remedy = "Free some space or, if the card has turned read-only, replace it."
        return Finding(
            "disk", "failed", f"Cannot write in {folder}: {error.strerror}. {remedy}", "disk_unwritable"
        )
    free_mb = shutil.disk_usage(folder).free // 10**6
    finding = Finding("disk", "ok", f"{free_mb:,} MB are free in {folder}.")
    if free_mb >= LOW_BELOW_MB:
        return finding
    message = f"Only {finding.message} Free some space, or events will be lost."
    return replace(
        finding, status="failed" if free_mb < FULL_BELOW_MB else "warning", message=message, reason="disk_low"
    )


def check_clock(site: Site) -> Finding:
    moment = site.timekeeper.moment()
    message = f"It is {moment.time.astimezone(site.place.zone):%F %R %Z}. {verdict(moment)}"
    if not moment.trusted:
        return Finding("clock", "failed", message, "clock_untrusted")
    if moment.was_set_back:
        return Finding("clock", "warning", message, "clock_set_back")
    return Finding("clock", "ok", message)


def check_models(site: Site) -> Finding:
    if site.config.screen.driver == "none":
        return Finding("models", "skipped", "A door without a screen needs none.")
    from service.pretrained.load import load_networks

    if warning := load_networks(fetch=False).warning:
        return Finding("models", "warning", warning, "model_missing")
    return Finding("models", "ok", "All the networks load.")


def check_broker(site: Site) -> Finding:
    mqtt = site.config.mqtt
    if not mqtt.host:
        return Finding("broker", "skipped", "mqtt.host is not set, so events stay in the journal.")
    address = "{}:{}".format(*mqtt.address)
    why = "it does not answer. Check mqtt.host, mqtt.port and mqtt.tls, and any firewall"
    # An ID of its own, or the broker would drop the running terminal.
    client_id = f"gatelight-doctor-{secrets.token_hex(3)}"
    with closing(BrokerLink(mqtt, site.state.config_file.parent, client_id)) as link:
        news = link.news(BROKER_TIMEOUT_S)
    match news:
        case [Connected(), *_]:
            return Finding(
                "broker", "ok", f"{address} accepts us, {'with' if mqtt.uses_tls else 'without'} TLS."
            )
        case [Disconnected(why), *_]:
            pass
    return Finding("broker", "failed", f"No link to {address}: {why}.", "broker_unreachable")
