"""Wires the door process together from its config. `optics.py` opens the face process's devices."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

from device.events import Event, LifecycleEvent
from device.storage import Recorder
from device.terminal import Terminal
from device.time_clock import TimeClock
from drivers.clock import Clock
from drivers.relay.protocol import Relay
from drivers.signals import Emit
from service.attendance.book import Book
from service.attendance.receipts import Receipts
from service.mqtt.lone import LoneSpeaker
from service.mqtt.reporter import Reporter
from service.mqtt.speaker import Connect, Speaker
from service.site import Site
from service.store.recorder import BackgroundRecorder
from service.terminal import control
from service.terminal.child import Child
from service.terminal.chores import Chores, doing_chores
from service.terminal.door_devices import open_inputs, open_relay
from service.terminal.door_loop import DoorLoop, Inbox
from service.terminal.face_supervisor import FaceSupervisor


@dataclass(frozen=True)
class DoorProcess:
    inbox: Inbox
    loop: DoorLoop
    face: FaceSupervisor
    recorder: BackgroundRecorder
    reporter: Reporter | None


@contextmanager
def door_process(site: Site, clock: Clock) -> Iterator[DoorProcess]:
    """Parts close in reverse: inputs first, then the lock, and the broker after the last event is stored."""
    config, moment, inbox = site.config, site.timekeeper.moment, Inbox(clock)
    with ExitStack() as parts:
        parts.enter_context(control.sole_use(site.state))
        start_face = partial(Child, "service.terminal.face_main", site.state, config)
        face = FaceSupervisor(None if config.screen.driver == "none" else start_face, inbox.put, inbox.put)
        reporter = Reporter(site, partial(_speaker, site, face, inbox.put)) if config.mqtt.host else None
        if reporter:
            parts.callback(reporter.close)

        def store(events: Sequence[Event]) -> None:
            site.journal.append(events)
            if reporter:
                reporter.wake()

        recorder = parts.enter_context(closing(BackgroundRecorder(store, inbox.put)))
        recorder.record([Event(moment(), LifecycleEvent(state="started"))])
        parts.callback(lambda: recorder.record([Event(moment(), LifecycleEvent(state="stopped"))]))
        parts.enter_context(doing_chores(Chores(site, recorder)))

        parts.callback(face.close)
        relay = parts.enter_context(closing(_relay(site, clock, inbox.put)))
        tell = parts.enter_context(open_inputs(config, inbox.put))
        parts.enter_context(control.listening(site.state, inbox.put))
        time_clock = (
            None if config.attendance.mode == "off" else parts.enter_context(_time_clock(site, recorder))
        )
        terminal = Terminal(
            site.place, config.door, site.directory, recorder, relay, clock, moment, time_clock, tell
        )
        yield DoorProcess(inbox, DoorLoop(site, terminal, face, recorder), face, recorder, reporter)


@contextmanager
def _time_clock(site: Site, recorder: Recorder) -> Iterator[TimeClock]:
    """It reads through its own connection, which sees only what is stored and never waits for a write."""
    settings, is_whole = site.config.attendance, site.directory.role != "replica"
    with Site(site.state, site.config) as reader:
        receipts = Receipts(Book(reader.journal.database), settings, site.place.zone, is_whole=is_whole)
        # Where the door asks for more than a face, a PIN alone would be the weak way round it.
        offers_pin = site.config.door.mode == "face"
        yield TimeClock(receipts, recorder, opens_door=settings.mode == "door+kiosk", offers_pin=offers_pin)


def _speaker(site: Site, face: FaceSupervisor, emit: Emit, connect: Connect) -> Speaker:
    if not site.state.membership_file.exists():
        return LoneSpeaker(site, site.timekeeper.moment, emit, connect)
    from service.fleet.member import Member
    from service.fleet.running_door import RunningDoor

    # With connections of its own, so that a large update holds up no card.
    own_site, door = Site(site.state, site.config), RunningDoor(site, lambda: face.room_lux)
    return Member(own_site, site.timekeeper.moment, emit, connect, door)


def _relay(site: Site, clock: Clock, emit: Emit) -> Relay:
    if site.config.relay.driver != "bench":
        return open_relay(site.config, emit)
    from drivers.sim.relay import BenchRelay

    log_file = site.config.bench.relay_log
    return BenchRelay(clock, site.state.folder / log_file if log_file else None)
