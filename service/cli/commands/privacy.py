"""`gatelight people erase`, `consent` and `export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from models.errors import SetupError
from service.cli.app import command
from service.cli.commands.people import PersonId, people
from service.cli.context import Context

WAIT_FOR_DOORS_S = 15.0


@command("erase", people)
def erase(
    context: Context,
    person_id: PersonId,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask. It cannot be undone.")] = False,
) -> None:
    """Erase someone's face, cards, PINs and details, here and at every door. Their pay records stay."""
    from service.people import records

    if not yes and not (sys.stdin.isatty() and typer.confirm(f"Erase {person_id} for good?", err=True)):
        raise SetupError("not_confirmed", "Nothing was erased. Add --yes to confirm it.")
    person = records.erase(context.site, person_id)
    doors = records.erasure_confirmations(context.site, person.id, WAIT_FOR_DOORS_S)
    record = {"id": person.id, "name": person.name, "erased": True, "doors": doors}
    context.result(record, f"{person.id} is erased. Their pay records stay, under the bare ID.")
    _note_doors(context, person.id, doors)


@command("consent", people)
def consent(
    context: Context,
    person_id: PersonId,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Erase their face everywhere. Cards and PIN go on working.")
    ] = False,
) -> None:
    """Show someone's record of consent, and which doors have confirmed an erasure. `enrol` gives consent."""
    from device.person import Person
    from service.people import consent as record_of
    from service.people import records

    site, person_id = context.site, Person.checked(id=person_id).id
    if withdraw:
        record_of.withdraw(site, person_id)
    history = record_of.history(site, person_id)
    person = site.directory.person(person_id) if history else records.find(site, person_id)
    doors = records.erasure_confirmations(site, person_id, WAIT_FOR_DOORS_S if withdraw else 0)
    if context.as_json:
        consents = bool(person and person.consent)
        context.result({"id": person_id, "consent": consents, "history": history, "doors": doors}, "")
    else:
        context.table(history, ["time", "action", "actor", "detail"], empty="They have never consented.")
    _note_doors(context, person_id, doors)


@command("export", people)
def export(
    context: Context,
    person_id: PersonId,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it there, for your eyes only.")
    ] = None,
    with_face: Annotated[
        bool, typer.Option("--with-face", help="Include the stored pictures and embeddings, unencrypted.")
    ] = False,
) -> None:
    """Give everything that is held on someone, as JSON."""
    import json

    from service.files import write_atomically
    from service.people.export import export_person

    held = export_person(context.site, person_id, with_face)
    text = json.dumps(held, indent=2, ensure_ascii=False)
    if out:
        write_atomically(out, text.encode())
        context.result({"id": held["id"], "file": str(out)}, f"Wrote {out}.")
    else:
        context.result(held, text)
    context.site.audit("person_exported", held["id"], "with their face" if with_face else "")


def _note_doors(context: Context, person_id: str, doors: dict[str, bool]) -> None:
    from service.listing import some_of

    if context.site.directory.role != "hub":
        return
    if done := [name for name, confirmed in doors.items() if confirmed]:
        context.note(f"Confirmed by {some_of(done, 20)}.")
    if waiting := [name for name, confirmed in doors.items() if not confirmed]:
        context.note(
            f"Not yet confirmed by {some_of(waiting, 20)}, which will erase it on their return. "
            f"`gatelight people consent {person_id}` shows when they have."
        )
