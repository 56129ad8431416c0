"""What needs attention at the hub itself."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from service.door_views import DoorView
from service.hub import accounts, certificates
from service.site import Site
from service.timekeeper import verdict


def hub_warnings(site: Site, doors: Sequence[DoorView]) -> Iterator[str]:
    own = {
        name: (site.state.hub_folder / f"{name}.crt").read_text("ascii")
        for name in ("authority", "broker", "hub")
    }
    remedies = dict.fromkeys(own, "gatelight fleet renew --all") | {
        "authority": "gatelight hub init, in a new folder"
    }
    for subscriber in accounts.subscribers(site.directory):
        own[name := f"subscriber {subscriber.name}"] = subscriber.certificate
        remedies[name] = f"gatelight fleet {name}"
    for name, certificate in own.items():
        if (expires := certificates.expiry(certificate)) < datetime.now(UTC) + certificates.WARN_WITHIN:
            yield f"The certificate of the {name} expires on {expires.date()}. Run: {remedies[name]}"
    if not site.timekeeper.moment().trusted:
        yield f"The hub gives its doors no time. {verdict(site.timekeeper.moment())}"
    if doors and not any(door.online for door in doors):
        yield "No door is online. Check that `gatelight hub run` runs."
