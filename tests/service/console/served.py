"""A console on a loopback port, served by this process, and clients that use it as people and programs do."""

import itertools
import json
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import httpx2

from device.events import Event
from device.wall_clock import Moment
from service.config.load import load_config
from service.console import accounts, passes
from service.console.listener import listen, url_of
from service.console.main import make_server
from service.console.operation import OPERATIONS
from service.fleet.messages import Position, Report, Version
from service.health import Health
from service.hub import terminals
from service.hub.accounts import current_version, put_charter
from service.hub.setup import init_hub
from service.lab.demo.broker import free_port
from service.lab.demo.console import ACCOUNTS
from service.mqtt.status import Status
from service.site import Site
from service.state import State
from service.store.journal import EventFilter, event_payload

_sequences = itertools.count(1)
PASSWORD = "slate orchard violin"
NAMES = {role: name for name, role in ACCOUNTS.items()}
CONFIG = """
[site]
name = "demo"
timezone = "Europe/Berlin"
[clock]
trust = "system"
"""


def open_site(folder, toml=CONFIG):
    state = State.at(folder)
    state.config_file.write_text(toml, encoding="utf-8")
    return Site(state, load_config(state.config_file), "test")


def open_hub(folder, doors=("front", "archive", "gate"), toml=CONFIG):
    hub = open_site(folder, toml)
    init_hub(hub)
    for name in doors:
        put_charter(hub.directory, terminals.draft_door(hub, name)[0])
    return hub


def add_accounts(site):
    for name, role in ACCOUNTS.items():
        accounts.add(site, name, role, PASSWORD)


def report_from(hub, door, online=True, retry_rate=0.02, **status):
    """Stores what the hub would, had this door just reported."""
    now, token, version = datetime.now(UTC), "0" * 32, current_version(hub.directory)
    usual = {"lock": "locked", "door": "closed", "lockdown": False, "face": "ready", "clock_trusted": True}
    report = Report(
        **dict.fromkeys(("ticket", "nonce", "run", "journal", "took", "ledger_digest"), token),
        **dict.fromkeys(("count", "uptime_s", "last_sequence", "delivered", "next_kept", "ledger_size"), 0),
        status=Status(online=True, terminal=door, **usual | status),
        health=Health(
            temperature_c=46 + len(door),
            disk_free_bytes=21_000_000_000,
            time_s=now.timestamp(),
            retry_rate=retry_rate,
            people=hub.directory.database.value("SELECT count(*) FROM people"),
            models=(),
        ),
        certificate_expires=now.replace(year=now.year + 4),
        position=Position(version=version),
        seen=Version(),
        stamp="",
        scrubbed=True,
        lockdown=False,
    )
    hub.journal.database.execute(
        "INSERT OR REPLACE INTO reports (terminal, report, heard_s, online, ledger_confirmed, complete_s)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?3)",
        *(door, report.model_dump_json(), now.timestamp(), online, hub.directory.ledger.size()),
    )


@contextmanager
def served(site, **settings):
    settings = site.config.console.changed(port=free_port(), **settings)
    config = site.config.model_copy(update={"console": settings})
    with Site(site.state, config) as own, listen(settings, site.state.folder) as listener:
        server = make_server(own)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url_of(settings)
        finally:
            server.should_exit = True
            thread.join()


class Client(httpx2.Client):
    def __init__(self, url, verify=False, **options):
        super().__init__(base_url=url, trust_env=False, timeout=120, verify=verify, **options)


class Browser(Client):
    """Posts forms as the pages' script does."""

    def form_token(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/sign-in", follow_redirects=True).text)[1]

    def send_form(self, path, /, files=None, **fields):
        data = {"csrf": fields.pop("csrf", None) or self.form_token(), **fields}
        return self.post(path, data=data, files=files, headers={"X-Console": "1"})

    def sign_in(self, name, password=PASSWORD):
        return self.send_form("/session/start", name=name, password=password)


class Program(Client):
    def __init__(self, url, site, name="admin", role=None):
        self.token = passes.make_token(site, name, "test", 1, role)
        headers, hooks = {"Authorization": f"Bearer {self.token}"}, {"response": [_hold_to_its_schema]}
        super().__init__(f"{url}/api", headers=headers, event_hooks=hooks)

    def read(self, path, /, **query):
        return _answer(self.get(path, params=query))

    def change(self, path, /, **fields):
        return _answer(self.post(path, json=fields))

    def refusal(self, path, /, **fields):
        response = self.post(path, json=fields)
        assert 400 <= response.status_code < 500, response.text
        return response.json()


def _hold_to_its_schema(response):
    if response.status_code != 200:
        return
    gives = OPERATIONS[response.url.path.removeprefix("/api")].gives
    if isinstance(gives, type):
        understood = gives.model_validate_json(response.read())
        described = understood.model_dump(mode="json", by_alias=True, exclude_unset=True)
        assert _fields(described) == _fields(response.json())
    else:
        assert response.headers["content-type"].partition(";")[0] in gives


def _fields(value):
    if isinstance(value, dict):
        return {name: _fields(inner) for name, inner in value.items()}
    return list(map(_fields, value)) if isinstance(value, list) else None


def _answer(response):
    assert response.status_code == 200, response.text
    return response.json()


def happen(site, what, time=None, door="front", **moment):
    """As if a door had sent it."""
    time = time or datetime.now(UTC)
    payload = event_payload(Event(Moment(time, time, **moment), what), door, "f" * 16, next(_sequences))
    site.journal.store(payload, json.dumps(payload))


def audited(site):
    events = (event for _, event in site.journal.read(EventFilter(type="admin")))
    return [(event["actor"], event["action"]) for event in events]
