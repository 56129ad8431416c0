"""The story of a fleet: a hub and three doors at two sites, each a real daemon."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from device.kiosk.layout import Layout
from device.kiosk.view import Mode, View
from device.rules import Rule
from drivers.sim.specs import TEN_INCH
from models.errors import GatelightError
from service import access, commands, door_views, doors
from service.config.edit import with_settings
from service.config.load import load_config
from service.fleet.joining import join
from service.fleet.messages import Unlock
from service.hub.setup import init_hub
from service.hub.terminals import add_door
from service.lab.demo.broker import LOOPBACK, Cable, Network, embedded_broker
from service.lab.demo.console import show_console
from service.lab.demo.daemon import running
from service.lab.demo.door import BETWEEN_VISITORS_S, NOBODY, PERSON, UNDECIDED, Audience
from service.lab.demo.subscriber import Subscriber
from service.lab.portraits import NAMES
from service.lab.scratch import scratch_state
from service.lab.stage import Stage, write_stage
from service.mqtt.topics import topic
from service.people import records
from service.pretrained.load import load_networks
from service.site import Site
from service.state import State
from service.store.journal import EventFilter, Payload

# By name: the site, its time zone, what opens it, and its screen.
DOORS = {
    "front": ("office", "Europe/Berlin", "card", "bench"),
    "archive": ("office", "Europe/Berlin", "card", "none"),
    "gate": ("depot", "America/Chicago", "face", "bench"),
}


def play(
    audience: Audience, broker: tuple[str, int] | None, member: str = NAMES[0], *, stay: bool = False
) -> None:
    """Raises if anything happens that should not. With `stay`, the console follows, until interrupted."""
    with running_fleet(audience, broker) as fleet:
        fleet.tell_story(member)
        if not stay:
            fleet.stop_doors()
        fleet.check_nothing_lost()
        if stay:
            show_console(fleet.hub, audience.say, fleet.listen)


@contextmanager
def running_fleet(audience: Audience, broker: tuple[str, int] | None) -> Iterator["Fleet"]:
    if warning := load_networks().warning:  # The daemons never download.
        audience.say(warning)
    with ExitStack() as parts:
        folder = parts.enter_context(scratch_state()).folder
        yield Fleet(parts, folder, audience, broker)


class Fleet:
    def __init__(
        self, parts: ExitStack, folder: Path, audience: Audience, broker: tuple[str, int] | None
    ) -> None:
        self._folder, self._say, network = folder, audience.say, Network()
        # Someone else's broker has its own sites.
        self._prefix = f"demo-{secrets.token_hex(2)}-" if broker else ""
        address = broker or parts.enter_context(embedded_broker(network))
        hub_topic = topic(f"{self._prefix}office", "hub", "status")
        self._subscriber = Subscriber(
            address, topic("+", "+", "event"), audience.hear, f"gatelight/{self._prefix}"
        )
        parts.enter_context(closing(self._subscriber.link))
        parts.callback(self._clear_statuses, hub_topic)
        self._cables = {name: Cable(network, address) for name in ("hub", *DOORS)}
        self.hub = parts.enter_context(
            self._site(
                "hub",
                site={"name": f"{self._prefix}office", "timezone": DOORS["front"][1]},
                clock={"trust": "system"},
                console={"enabled": False},
            )
        )
        init_hub(self.hub)
        self._say(
            f"Starting a hub and {len(DOORS)} simulated doors. Listening to {topic('+', '+', 'event')}."
        )
        parts.enter_context(running(self.hub.state, "hub", "run"))
        self._daemons = parts.enter_context(ExitStack())
        for name in DOORS:
            self._daemons.enter_context(running(self._commission(name), "run"))

    def tell_story(self, member: str) -> None:
        hub = self.hub
        self._wait(
            lambda: all(
                door.status and door.status.face in ("ready", "off") for door in door_views.list_doors(hub)
            ),
            "the doors",
        )
        self._say(
            "\n1. Staff may pass the front door and the depot's gate. Someone new enrols at the front door."
        )
        for name in ("front", "gate"):
            access.add_rule(hub, Rule(group="staff", door=name))
        records.add(hub, PERSON, name="Visitor", groups=["staff"])
        self._enrol("front", member)
        self._wait(lambda: all(door.up_to_date for door in door_views.list_doors(hub)), "the update")
        held = (f"{door.name} {door.health and door.health.people}" for door in door_views.list_doors(hub))
        self._say(f"   People held: {', '.join(held)}.")
        self._meet(
            "2. The gate at the other site has never seen them, and knows them.", "gate", member, "granted"
        )
        self._say("\n3. Reception unlocks the archive from the hub.")
        self._finish(commands.give(hub, ["archive"], Unlock())[0])
        self._revoke_during_outage(member)
        self._say("\n6. Lockdown of every door, and its release.")
        for active in (True, False):
            doors.set_lockdown(hub, active)
            self._await_lockdown(active)

    def listen(self) -> None:
        self._subscriber.listen(0.5)

    def stop_doors(self) -> None:
        """So that their journals are final."""
        self._daemons.close()

    def check_nothing_lost(self) -> None:
        made = {event["id"] for name in DOORS for event in self._events(name)}
        self._wait(
            lambda: made <= {event["id"] for event in self._events("hub")} & self._subscriber.events.keys(),
            "the events",
        )
        self._say(f"\nAll {len(made)} events of the doors are stored at the hub, each once.")

    def _revoke_during_outage(self, member: str) -> None:
        hub = self.hub
        self._say("\n4. The depot's line goes down, and meanwhile they are suspended.")
        self._cables["gate"].cut()
        records.change(hub, PERSON, lambda person: person.changed(suspended=True))
        position = hub.directory.ledger.size()
        self._wait(
            lambda: sum(doors.confirmations(hub, position).values()) == len(DOORS) - 1, "the revocation"
        )
        unheard = [name for name, heard in doors.confirmations(hub, position).items() if not heard]
        self._say(f"   The hub shows who has not heard of it: {', '.join(unheard)}. Now the line comes back.")
        self._cables["gate"].mend()
        self._wait(lambda: all(doors.confirmations(hub, position).values()), "the gate")
        self._meet("5. They try the gate again.", "gate", member, "suspended")

    def _site(self, name: str, **settings: Any) -> Site:
        state = State.at(self._folder / name)
        files = dict.fromkeys(("ca_file", "cert_file", "key_file"))
        mqtt = {"host": LOOPBACK, "port": self._cables[name].port, "tls": False, **files}
        state.config_file.write_bytes(with_settings(state.config_file, {"mqtt": mqtt, **settings}))
        return Site(state, load_config(state.config_file), "demo")

    def _commission(self, name: str) -> State:
        site_name, zone, mode, screen = DOORS[name]
        file, bench = self._folder / f"{name}.join", {"driver": "bench"}
        add_door(self.hub, name, file, site=self._prefix + site_name, timezone=zone)
        with self._site(
            name,
            relay=bench,
            screen={"driver": screen},
            camera=bench,
            door={"release_s": 1, "mode": mode},
        ) as site:
            join(site, file)
        write_stage(site.state.folder, NOBODY)
        return self._site(name).state  # The demo's broker has no TLS, which the join file asked for.

    def _enrol(self, door: str, member: str) -> None:
        command_id, layout = commands.start_enrolment(self.hub, door, PERSON), Layout(TEN_INCH.size_px)
        agree = layout.buttons(View(Mode.CONSENT))[-1].box
        tap = Stage(who=None, touches=((agree.x / layout.width, agree.y / layout.height),))
        while not commands.outcome(self.hub, command_id).finished:  # They tap until the screen takes it.
            write_stage(self._folder / door, tap.changed(who=member, lux=100))
            self._subscriber.listen(0.5)
        write_stage(self._folder / door, NOBODY)
        self._finish(command_id)

    def _meet(self, title: str, door: str, member: str, reason: str) -> None:
        self._subscriber.listen(BETWEEN_VISITORS_S)
        self._say(f"\n{title}")
        earlier = len(self._decisions(door))
        write_stage(self._folder / door, Stage(who=member))
        self._wait(lambda: self._decisions(door)[earlier:], "a decision")
        write_stage(self._folder / door, NOBODY)
        if (decision := self._decisions(door)[earlier])["reason"] != reason:
            raise GatelightError(
                "demo_failed", f"The decision was '{decision['reason']}', which is wrong. Report it."
            )

    def _decisions(self, door: str) -> list[Payload]:
        heard = self._subscriber.events.values()
        return [
            event
            for event in heard
            if (event["terminal"], event["type"]) == (door, "decision") and event["reason"] not in UNDECIDED
        ]

    def _await_lockdown(self, active: bool) -> None:
        self._wait(
            lambda: all(
                door.status and door.status.lockdown == active for door in door_views.list_doors(self.hub)
            ),
            "the lockdown",
        )
        self._subscriber.listen(0.3)

    def _finish(self, command_id: str) -> None:
        self._wait(lambda: commands.outcome(self.hub, command_id).finished, "a reply")
        if (outcome := commands.outcome(self.hub, command_id)).state == "failed":
            raise GatelightError("demo_failed", outcome.message)
        self._subscriber.listen(0.5)

    def _events(self, name: str) -> list[Payload]:
        state = State.at(self._folder / name)
        with Site(state, load_config(state.config_file)) as site:
            return [event for _, event in site.journal.read(EventFilter())]

    def _wait(self, until: Callable[[], object], what: str) -> None:
        self._subscriber.wait(until, what)

    def _clear_statuses(self, hub_topic: str) -> None:
        for retained in (
            hub_topic,
            *(topic(self._prefix + site, name, "status") for name, (site, *_) in DOORS.items()),
        ):
            self._subscriber.link.publish(retained, b"", retain=True)
        self._subscriber.listen(0.1)
