"""The end of the fleet's demo: its console, filled with a simulated week."""

import os
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

from service.console import accounts
from service.console.keeper import serving
from service.lab.demo.broker import free_port
from service.lab.demo.week import fill_week
from service.site import Site

ACCOUNTS = {"admin": "administrator", "guard": "guard", "payroll": "payroll"}
RETRY_RATES = {"front": 0.03, "archive": 0.01, "gate": 0.14}


def show_console(hub: Site, say: Callable[[str], None], listen: Callable[[], None]) -> None:
    fill_week(hub, RETRY_RATES, hub.timekeeper.moment().time)
    password = secrets.token_urlsafe(12)
    for name, role in ACCOUNTS.items():
        accounts.add(hub, name, role, password)
    for _ in range(3):  # The events of all that come first, so that the password stays in view.
        listen()
    settings = hub.config.console.changed(port=free_port(hub.config.console.port))
    with (
        serving(hub.state, hub.config.model_copy(update={"console": settings})) as url,
        suppress(KeyboardInterrupt),
    ):
        say(
            f"\nThe console is at {url}, with the running doors and a simulated week of placeholder people.\n"
            f"Sign in as {' or '.join(ACCOUNTS)}, with the password {password}\n"
            "Ctrl-C ends the demo, and nothing is kept."
        )
        if sys.stdout.isatty():
            threading.Thread(target=_open_browser, args=(url,), daemon=True).start()
        while True:
            listen()


def _open_browser(url: str) -> None:
    """Not a text browser, which would take over the terminal."""
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        webbrowser.open(url)
