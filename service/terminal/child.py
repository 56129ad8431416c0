"""A child process that is handed the state and config, and cannot outlive its parent."""

import os
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import Connection, Pipe
from typing import Any

from service.config.root import Config
from service.site import Site
from service.state import State
from service.terminal.heap import LEAN_ENVIRONMENT


class Child:
    def __init__(self, module: str, state: State, config: Config) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            # -P keeps a `models` or `service` folder in the working directory from shadowing ours.
            command = [sys.executable, "-P", "-m", module, str(theirs.fileno())]
            self._process = subprocess.Popen(
                command,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=2,
                env=LEAN_ENVIRONMENT | os.environ,
            )
        self.connection.send((state, config))

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def kill(self) -> None:
        """Returns at once: a process that is stuck in a driver can take long to die."""
        self._process.kill()
        threading.Thread(target=self._process.communicate, name="reaper", daemon=True).start()


def join_parent() -> tuple["Connection[Any, Any]", Site]:
    """The child's side."""
    for number in (signal.SIGINT, signal.SIGTERM):  # These reach the whole group; the parent ends us.
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, name="orphan watch", daemon=True).start()
    connection: Connection[Any, Any] = Connection(int(sys.argv[1]))
    return connection, Site(*connection.recv())


def _end_with_parent() -> None:
    os.read(0, 1)  # Nothing is ever written, so this returns when the parent is gone.
    os._exit(1)
