"""The console beside the real daemons."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from service.lab.demo.broker import free_port
from tests.service.console.served import CONFIG, Program, add_accounts, audited, open_hub, open_site
from tests.waiting import wait_for

LONE = f'{CONFIG}[screen]\ndriver = "none"\n[relay]\ndriver = "bench"\n'


@contextmanager
def running(gatelight, *arguments):
    with gatelight.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process, process.stdout.readline()
        finally:
            process.terminate()


def consoles_of(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return [child for child in children if b"service.console" in Path(f"/proc/{child}/cmdline").read_bytes()]


def test_neither_help_nor_a_terminal_loads_the_web_framework():
    modules = "sys, service.cli.main, service.cli.commands.accounts, service.terminal.daemon"
    code = f"import {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"fastapi", "uvicorn", "jinja2", "argon2"} & set(loaded.split())


def test_a_lone_terminal_serves_it_only_when_told_and_from_a_process_that_it_restarts(
    gatelight, state_folder
):
    port = free_port()
    with open_site(state_folder, f"{LONE}[console]\nport = {port}\n") as site:
        add_accounts(site)
        with Program(f"http://127.0.0.1:{port}", site, "guard") as guard:
            with running(gatelight, "run"), pytest.raises(httpx2.ConnectError):
                guard.read("/doors")
            gatelight.configure(f"{LONE}[console]\nport = {port}\nenabled = true\n")
            with running(gatelight, "run") as (terminal, _):
                guard.read("/doors")
                os.kill(*consoles_of(terminal), signal.SIGKILL)
                with Program(f"http://127.0.0.1:{port}", site, "guard") as again:
                    again.change("/doors/unlock", door="door")
                    assert again.read("/doors")["doors"][0]["status"]["lock"] == "released"
        assert any(actor == "guard" and "unlock" in action for actor, action in audited(site))


def test_an_upload_waits_within_the_state_folder(gatelight, state_folder):
    port = free_port()
    with open_site(state_folder, f"{LONE}[console]\nport = {port}\nenabled = true\n") as site:
        add_accounts(site)
        with running(gatelight, "run") as (terminal, _), Program(f"http://127.0.0.1:{port}", site) as admin:
            admin.read("/doors")
            (console,) = consoles_of(terminal)

            def unnamed_files():
                with suppress(FileNotFoundError):
                    links = [str(link.readlink()) for link in Path(f"/proc/{console}/fd").iterdir()]
                    return {Path(link).parent for link in links if link.endswith("(deleted)")}

            before, seen = unnamed_files() or set(), []

            def body():
                yield b'--x\r\nContent-Disposition: form-data; name="photos"; filename="a.jpg"\r\n\r\n'
                yield bytes(2_000_000)
                seen.extend(wait_for(lambda: (unnamed_files() or set()) - before))
                raise InterruptedError

            headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": "3000000"}
            with suppress(InterruptedError):
                admin.post("/person/photos", content=body(), headers=headers)
    assert seen == [site.state.run_folder]


def test_a_console_that_cannot_start_leaves_the_door_working(gatelight):
    gatelight.configure(f'{LONE}[console]\nenabled = true\nhost = "0.0.0.0"\n')
    with running(gatelight, "run") as (terminal, _):
        assert "The door works without it" in next(line for line in terminal.stderr if "console" in line)
        assert terminal.poll() is None and not consoles_of(terminal)


def test_the_hub_listens_where_it_is_told_and_never_in_the_clear_beyond_loopback(gatelight, state_folder):
    port, toml = (
        free_port(),
        f"{CONFIG}[hub]\nstart_broker = false\n[mqtt]\nhost = '127.0.0.1'\nport = {free_port()}\n",
    )
    with open_hub(state_folder, toml=toml) as hub:
        add_accounts(hub)
        assert "console.certificate" in gatelight("hub", "run", "--listen", f"0.0.0.0:{port}", code=2).err
        with running(gatelight, "hub", "run", "--listen", f"127.0.0.1:{port}", "--json") as (_, line):
            url = json.loads(line)["console"]
            assert url == f"http://127.0.0.1:{port}"
            with Program(url, hub) as admin:
                assert admin.read("/doors")["total"] == 3


def test_a_hub_whose_port_is_taken_runs_and_gets_its_console_later(gatelight, state_folder):
    taken = socket.create_server(("127.0.0.1", 0))
    port = taken.getsockname()[1]
    toml = f"{CONFIG}[mqtt]\nhost = '127.0.0.1'\nport = {free_port()}\n[console]\nport = {port}\n"
    with taken, open_hub(state_folder, toml=toml) as hub:
        add_accounts(hub)
        with running(gatelight, "hub", "run", "--json") as (process, line):
            assert json.loads(line)["console"] is None
            assert "console.port" in next(line for line in process.stderr if "console" in line)
            assert "console.port" not in gatelight("hub", "run", code=2).err
            taken.close()
            next(line for line in process.stderr if "The console is at" in line)
            with Program(f"http://127.0.0.1:{port}", hub) as admin:
                assert admin.read("/doors")["total"] == 3
