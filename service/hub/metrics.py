"""The doors' health in Prometheus's text format."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from models.errors import GatelightError, SetupError
from service.door_views import DoorView, list_doors
from service.site import Site

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_GAUGES: dict[str, tuple[str, Callable[[DoorView], float | None]]] = {
    "online": ("Whether it is connected.", lambda door: door.online),
    "last_heard_timestamp_seconds": (
        "When it last reported.",
        lambda door: door.last_heard.timestamp() if door.last_heard else None,
    ),
    "up_to_date": ("Whether it has the latest directory.", lambda door: door.up_to_date),
    "revocations_unheard": ("Revocations that it has not confirmed.", lambda door: door.revocations_unheard),
    "backlog_events": ("Events that wait at the door.", lambda door: door.backlog),
    "lost_events": ("Events that can no longer be had.", lambda door: door.events_lost),
    "clock_error_seconds": ("Its clock less the hub's.", lambda door: door.clock_error_s),
    "certificate_expiry_timestamp_seconds": (
        "When its certificate expires.",
        lambda door: door.certificate_expires.timestamp() if door.certificate_expires else None,
    ),
    "lockdown": ("Whether it is in lockdown.", lambda door: door.status.lockdown if door.status else None),
    "alarms": ("Active alarms.", lambda door: len(door.status.alarms or ()) if door.status else None),
    "faults": ("Devices at fault.", lambda door: len(door.status.faults or ()) if door.status else None),
    "clock_trusted": (
        "Whether it believes its clock.",
        lambda door: door.status.clock_trusted if door.status else None,
    ),
}
_HEALTH = {
    "temperature_celsius": ("Of its processor.", "temperature_c"),
    "disk_free_bytes": ("Free space.", "disk_free_bytes"),
    "room_light_lux": ("The light at the door.", "room_lux"),
    "retry_ratio": ("The share of recent face attempts that needed a retry.", "retry_rate"),
    "people": ("People that it holds.", "people"),
}


def render(site: Site) -> str:
    doors, lines = list_doors(site), []

    def family(
        name: str, kind: str, meaning: str, samples: list[tuple[dict[str, str], float | None]]
    ) -> None:
        lines.extend([f"# HELP gatelight_{name} {meaning}", f"# TYPE gatelight_{name} {kind}"])
        lines.extend(
            f"gatelight_{name}{_labels(labels)} {float(value)!r}"
            for labels, value in samples
            if value is not None
        )

    labelled = [({"site": door.site, "door": door.name}, door) for door in doors]
    for name, (meaning, read) in _GAUGES.items():
        family(f"door_{name}", "gauge", meaning, [(labels, read(door)) for labels, door in labelled])
    for name, (meaning, key) in _HEALTH.items():
        family(
            f"door_{name}",
            "gauge",
            meaning,
            [(labels, getattr(door.health, key, None)) for labels, door in labelled],
        )
    versions = [
        labels | {"version": door.status.version or "", "models": ",".join(door.health.models)}
        for labels, door in labelled
        if door.status and door.health
    ]
    family("door_info", "gauge", "Its software and models.", [(labels, 1) for labels in versions])
    database = site.journal.database
    family(
        "events_total",
        "counter",
        "Events stored.",
        [({}, database.value("SELECT max(position) FROM events") or 0)],
    )
    rejected = [({"topic": leaf}, count) for leaf, count in database.setting("rejected", {}).items()]
    family("rejected_messages_total", "counter", "Forged, misaddressed or malformed messages.", rejected)
    return "\n".join(lines) + "\n"


def _labels(labels: dict[str, str]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    return (
        "{" + ",".join(f'{key}="{text.translate(escapes)}"' for key, text in labels.items()) + "}"
        if labels
        else ""
    )


@contextmanager
def serving_metrics(site: Site, port: int) -> Iterator[None]:
    """On loopback, from a `Site` of its own."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            if self.path != "/metrics":
                return self.send_error(404)
            try:
                body = render(site).encode()
            except GatelightError:
                return self.send_error(503)
            self.send_response(200)
            self.send_header("Content-Type", CONTENT_TYPE)
            self.end_headers()
            self.wfile.write(body)
            return None

        def log_message(self, *_: object) -> None:
            """A line for every scrape would drown the log."""

    try:
        server = HTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise SetupError(
            "port_taken", f"Cannot serve metrics on port {port}: {error.strerror}. Change hub.metrics_port."
        ) from error
    with site, server:
        threading.Thread(target=server.serve_forever, args=(0.1,), name="metrics", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
