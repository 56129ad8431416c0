"""`gatelight hub run`: the thin runner around the hub's loop."""

import logging
import resource
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from device.events import Event
from device.storage import StorageError
from service.failure_log import FailureLog
from service.housekeeping import keeping_house
from service.hub import broker, terminals
from service.hub.broker_keeper import BrokerKeeper
from service.hub.keys import require_hub
from service.hub.loop import Hub
from service.hub.metrics import serving_metrics
from service.mqtt.link import BrokerLink
from service.mqtt.speaker import Session
from service.site import Site
from service.systemd_notify import Notifier
from service.terminal import control

TICK_S = 0.02
RENEW_EVERY_S = 86_400.0

log = logging.getLogger(__name__)


def run_hub(given: Site, on_ready: Callable[[str | None], None]) -> None:
    """Until a signal stops it. It opens the databases for itself, so `given` stays free for other threads.

    `on_ready` is told why no door can connect, if that is so.
    """
    require_hub(given)
    notifier, stop = Notifier(), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    with suppress(OSError, ValueError):  # The broker needs a descriptor for each door.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))
    with ExitStack() as parts:
        parts.enter_context(control.sole_use(given.state))
        try:
            terminals.renew_what_is_due(given)
        except StorageError as error:  # A long import holds the directory; the doors need their hub anyway.
            log.warning("The broker's files and the certificates stay as they are for now. %s", error)
        keeper = parts.enter_context(closing(BrokerKeeper(given)))
        keeper.step(time.monotonic())
        if port := given.config.hub.metrics_port:
            parts.enter_context(serving_metrics(Site(given.state, given.config), port))
        config = given.config.model_copy(update={"mqtt": broker.own_connection(given)})
        runner = _Runner(parts.enter_context(Site(given.state, config, "hub")))
        parts.callback(runner.close)
        parts.enter_context(control.listening(given.state, runner.serve))
        parts.enter_context(keeping_house(given))
        notifier.ready()
        on_ready(keeper.obstacle)
        while not stop.is_set():
            runner.step()
            keeper.step(now_s := time.monotonic())
            notifier.feed(now_s)
        notifier.stopping()


class _Runner:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._hub = Hub(site, self._connect)
        self._keep_time_at_s, self._renew_at_s = 0.0, time.monotonic() + RENEW_EVERY_S
        self._failures = FailureLog(log)

    def step(self) -> None:
        news = self._link.news(0 if self._hub.busy else TICK_S)
        with self._failures.surviving():  # Neither a full disk nor one door's message may stop the fleet.
            self._hub.step(news, now_s := time.monotonic())
            self._do_chores(now_s)
        if self._failures.just_failed:
            time.sleep(0.5)

    def close(self) -> None:
        hub, until_s = self._hub, time.monotonic() + 1
        hub.status = hub.offline
        self.step()
        while hub.connected and not hub.said_all and time.monotonic() < until_s:
            self.step()
        self._link.close()
        hub.mark_all_offline()

    def serve(self, request: control.Request) -> None:
        if isinstance(request.question, control.ConfirmClock):
            self._site.timekeeper.vouch()
            request.reply(self._site.timekeeper.moment())
        else:
            request.reply(
                control.NotRunning("not_running", "This is a hub, with no door or camera of its own.")
            )

    def _connect(self, session: Session) -> BrokerLink:
        self._link = session.open(self._site.config.mqtt, self._site.state.config_file.parent)
        return self._link

    def _do_chores(self, now_s: float) -> None:
        site = self._site
        if now_s >= self._keep_time_at_s:
            self._keep_time_at_s = now_s + 1
            if event := site.timekeeper.step():
                site.journal.append([Event(site.timekeeper.moment(), event)])
        if now_s >= self._renew_at_s:
            self._renew_at_s = now_s + RENEW_EVERY_S
            terminals.renew_what_is_due(site)
            self._link.reload_certificates()
