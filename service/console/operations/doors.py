"""The doors: how they are, their alarms, and commands to them."""

from typing import Annotated

from pydantic import Field

from device.record import Text
from models.errors import Refusal
from service import commands, door_views, doors
from service.console import answers
from service.console.operation import Answer, Call, Number, change, read, url
from service.console.operations.events import shown_events
from service.console.paging import page_of
from service.console.roles import ADMINISTRATORS, GUARDS
from service.door_views import DoorView
from service.fleet.messages import Restart, SelfTest, Unlock

DOORS_SHOWN, ALARMS_SHOWN = 48, 20


def command_page(answer: Answer) -> str:
    return url("/command", id=answer["id"])


@read("/doors", GUARDS, "doors.html", gives=answers.Doors)
def list_doors(call: Call, q: str = "", offset: Number = 0) -> Answer:
    """The doors whose name or site contains `q`, those that need attention first."""
    every = door_views.list_doors(call.site)
    found = [door for door in every if q.strip().lower() in f"{door.name} {door.site}".lower()]
    shown, paging = page_of(sorted(found, key=_calm), offset, DOORS_SHOWN)
    return {
        "doors": [
            door.model_dump()
            | {"last_heard": call.local(door.last_heard.timestamp() if door.last_heard else None)}
            for door in shown
        ],
        "paging": paging,
        "total": len(every),
        "online": sum(door.online for door in every),
        "locked_down": sum(door.lockdown for door in every),
        "backlog": sum(door.backlog for door in every),
    }


@read("/doors/names", GUARDS, gives=answers.DoorNames)
def door_names(call: Call) -> Answer:
    """Every door's name."""
    try:
        return {"names": doors.select(call.site, everywhere=True)}
    except Refusal:
        return {"names": []}


@change("/doors/unlock", GUARDS, gives=answers.Unlocked)
def unlock(call: Call, door: str) -> Answer:
    """Release a lock once, and wait for the door to confirm it. It is never delivered late."""
    (outcome,) = commands.wait(call.site, commands.give(call.site, [door], Unlock()))
    if outcome.state == "failed":
        raise Refusal(outcome.reason, f"{outcome.door}: {outcome.message}")
    return {"door": outcome.door, "message": f"{outcome.door} is unlocked."}


@change("/doors/lockdown", GUARDS, gives=answers.Lockdown)
def set_lockdown(call: Call, active: bool, door: str | None = None) -> Answer:
    """Begin or end a lockdown, of one door or, with none named, of all. An offline door hears of it later."""
    doors.set_lockdown(call.site, active, None if door is None else [door])
    ordered = "Lockdown is ordered" if active else "The end of the lockdown is ordered"
    return {"active": active, "message": f"{ordered} for {door or 'every door'}."}


@change("/doors/self-test", ADMINISTRATORS, then=command_page, gives=answers.Order)
def self_test(call: Call, door: str) -> Answer:
    """Have a door examine itself. Follow it at /command."""
    return {"id": commands.give(call.site, [door], SelfTest())[0]}


@change("/doors/restart", ADMINISTRATORS, then=command_page, gives=answers.Order)
def restart(call: Call, door: str) -> Answer:
    """Restart a door's software. Follow it at /command."""
    return {"id": commands.give(call.site, [door], Restart())[0]}


@read("/command", GUARDS, "command.html", gives=answers.Command)
def command(call: Call, id: str) -> Answer:
    """How a command to a door stands. A guard sees only their own."""
    outcome = commands.outcome(call.site, id)
    if outcome.actor != call.who.account and not call.may("/audit"):
        raise Refusal("forbidden", "Someone else gave this command. Ask an administrator.")
    return outcome.model_dump(include={"id", "door", "actor", "state", "reason", "message", "findings"}) | {
        "action": outcome.action.kind,
        "person": getattr(outcome.action, "person", None),
        "finished": outcome.finished,
    }


@read("/alarms", GUARDS, "alarms.html", is_use=False, gives=answers.Alarms)
def open_alarms(call: Call) -> Answer:
    """Alarms that no one has acknowledged: duress and fire first, then the newest."""
    database = call.site.journal.database
    rows = database.rows(
        "SELECT position FROM open_alarms ORDER BY urgent DESC, position DESC LIMIT ?", ALARMS_SHOWN
    )
    return {
        "alarms": shown_events(call, [position for (position,) in rows]),
        "total": database.value("SELECT count(*) FROM open_alarms"),
        "latest": database.value("SELECT max(position) FROM open_alarms"),
    }


@change("/alarms/acknowledge", GUARDS, gives=answers.DoneToNumber)
def acknowledge(call: Call, number: Number, note: Text = "") -> Answer:
    """Take an alarm off the list, with a note for the audit trail. Its door shows it while it lasts."""
    database = call.site.journal.database
    with database.transaction():
        if not database.execute("DELETE FROM open_alarms WHERE position = ?", number):
            raise Refusal("no_such_alarm", "That alarm has been acknowledged already.")
        (alarm,) = shown_events(call, [number])
        about = f"{alarm['alarm']} at {alarm['terminal']}, {alarm['time']}"
        call.site.audit("alarm_acknowledged", alarm["person"], "; ".join(filter(None, (about, note))))
    return {"number": number, "message": "The alarm is acknowledged."}


@change("/alarms/acknowledge-all", GUARDS, gives=answers.DoneToCount)
def acknowledge_all(
    call: Call, up_to: Annotated[Number, Field(description="The `latest` that was seen.")], note: Text = ""
) -> Answer:
    """Acknowledge every alarm so far, except duress and fire, which are answered one by one."""
    database = call.site.journal.database
    with database.transaction():
        count = database.execute("DELETE FROM open_alarms WHERE position <= ? AND NOT urgent", up_to)
        call.site.audit("alarms_acknowledged", detail="; ".join(filter(None, (str(count), note))))
    return {"count": count, "message": f"Alarms acknowledged: {count:,}."}


def _calm(door: DoorView) -> tuple[bool, ...]:
    return not (door.status and door.status.alarms), door.online, not door.warnings
