"""`gatelight enrol`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from models.errors import Refusal, SetupError
from service.cli.app import command
from service.cli.context import Context
from service.cli.gallery import ready_gallery

if TYPE_CHECKING:
    from service.people.enrolment import Enrolment


@command("enrol")
def enrol(
    context: Context,
    person_id: Annotated[str, typer.Argument(metavar="ID", help="New, or already in the directory.")],
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...", help="Photos, capture folders or 3D scans. With none, the camera is used."
        ),
    ] = None,
    consent: Annotated[bool, typer.Option("--consent", help="They agree to face recognition.")] = False,
    name: Annotated[str | None, typer.Option(help="The name that the screen greets them by.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Forget their earlier pictures.")] = False,
    lookalike: Annotated[
        bool,
        typer.Option(
            "--lookalike", help="They are the twin of someone enrolled; both will need a card or PIN."
        ),
    ] = False,
    door: Annotated[
        str | None, typer.Option("--door", metavar="DOOR", help="On a hub: use this door's camera.")
    ] = None,
) -> None:
    """Enrol a person's face. It counts at once, in a running terminal too."""
    if not consent:
        raise SetupError(
            "no_consent", "A face is stored only with its owner's agreement. Ask, then add --consent."
        )
    if bool(door) == bool(paths) and (door or context.site.directory.role == "hub"):
        raise SetupError("usage", "Give either photos or capture folders, or --door DOOR to use its camera.")
    from device.person import Person
    from service.people.enrolment import Enrolment

    fields = {} if name is None else {"name": name}
    wanted = Person.checked(id=person_id, **fields)
    enrolment = Enrolment(ready_gallery(context), wanted.id, replace=replace, lookalike=lookalike)
    if door:
        _enrol_at(context, door, wanted.id, fields, replace=replace, lookalike=lookalike)
    elif not paths:
        _add_from_camera(context, enrolment, wanted.name)
        _report(context, enrolment.store(**fields).id, [None])
    elif accepted := list(_add_files(context, enrolment, paths)):
        _report(context, enrolment.store(**fields).id, accepted)
    else:
        context.warn(f"Nothing was stored for {wanted.id}.")


def _add_files(context: Context, enrolment: "Enrolment", paths: list[str]) -> Iterator[str]:
    """Those that are accepted."""
    for path in paths:
        try:
            enrolment.add_path(Path(path))
        except Refusal as refusal:
            context.refuse(refusal, path, id=enrolment.person_id, enrolled=False)
        else:
            yield path


def _add_from_camera(context: Context, enrolment: "Enrolment", new_name: str) -> None:
    from service.terminal.jobs import take_capture

    context.note("Ask them to stand at the terminal and follow the screen.")
    known = context.site.directory.person(enrolment.person_id)
    greeted_as = new_name or (known and known.name) or enrolment.person_id
    enrolment.add_capture(take_capture("enrol", context.site, greeted_as))


def _enrol_at(context: Context, door: str, person_id: str, fields: dict[str, str], **options: bool) -> None:
    from service import commands, doors
    from service.people import records

    site = context.site
    (door,) = doors.select(site, [door])
    if site.directory.person(person_id):
        records.change(site, person_id, lambda person: person.changed(**fields))
    else:
        records.add(site, person_id, **fields)
    context.note(f"Ask them to stand at {door} and follow the screen.")
    (outcome,) = commands.wait(site, [commands.start_enrolment(site, door, person_id, **options)])
    if outcome.state == "failed":
        raise Refusal(outcome.reason, outcome.message)
    _report(context, person_id, [None], door=door)


def _report(context: Context, person_id: str, files: Sequence[str | None], **place: str) -> None:
    for file in files:
        record = {"file": file, "id": person_id, "enrolled": True, "reason": "enrolled", **place}
        context.result(record, f"{file or place.get('door', 'camera')}: enrolled as {person_id}")
