"""The thread on which a terminal speaks to the broker."""

import logging
import threading
import time
from collections.abc import Callable

from service.failure_log import FailureLog
from service.mqtt.link import BrokerLink
from service.mqtt.speaker import Connect, Session, Speaker
from service.mqtt.status import Status
from service.site import Site

POLL_S = 0.25  # for events that commands add to the journal
FAREWELL_S = 2.0

log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, site: Site, make_speaker: Callable[[Connect], Speaker]) -> None:
        def connect(session: Session) -> BrokerLink:
            self._link = session.open(site.config.mqtt, site.state.config_file.parent)
            return self._link

        self._speaker = make_speaker(connect)
        self._stop_by_s: float | None = None
        self._thread = threading.Thread(target=self._run, name="reporter", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._link.wake()

    def set_status(self, status: Status) -> None:
        if status != self._speaker.status:
            self._speaker.status = status
            self.wake()

    def close(self) -> None:
        """Say goodbye and send what is waiting, if that is quick."""
        self._speaker.status = self._speaker.offline
        self._stop_by_s = time.monotonic() + FAREWELL_S
        self.wake()
        self._thread.join(FAREWELL_S + 1)

    def _run(self) -> None:
        speaker, failures = self._speaker, FailureLog(log)
        while True:
            news, stop_by_s = self._link.news(POLL_S), self._stop_by_s
            with failures.surviving():  # Were this thread to end, the door would never hear of a leaver.
                speaker.step(news, time.monotonic())
            if stop_by_s and (speaker.said_all or not speaker.connected or time.monotonic() > stop_by_s):
                break
        # A clean disconnection cancels the will, so it is only right once the last status has gone out.
        if speaker.said_all or not speaker.connected:
            self._link.close()
