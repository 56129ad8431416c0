"""`gatelight people`."""

from typing import TYPE_CHECKING, Annotated

import typer

from models.errors import Refusal
from service.cli.app import command, group
from service.cli.context import Context
from service.cli.secret import read_secret

if TYPE_CHECKING:
    from device.person import Person

people = group("people", "List, add, change and erase people.")

PersonId = Annotated[str, typer.Argument(metavar="ID")]
Name = Annotated[str | None, typer.Option("--name")]
Groups = Annotated[
    list[str] | None, typer.Option("--group", metavar="GROUP", help="Put them in it. Repeatable.")
]
Cards = Annotated[
    list[str] | None, typer.Option("--card", metavar="NUMBER", help="Give it to them. Repeatable.")
]
From = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="When their access begins, or none.")
]
Until = Annotated[
    str | None,
    typer.Option("--until", metavar="TIME", help="When it ends, or none. A date counts to its end."),
]
Visitor = Annotated[bool | None, typer.Option("--visitor/--staff", help="A visitor needs --until.")]
Longer = Annotated[
    bool | None, typer.Option("--longer-time/--usual-time", help="Hold the door longer for them.")
]


@command("list", people)
def list_people(context: Context) -> None:
    """List everyone."""
    import gc

    from service.people.descriptions import describe_everyone

    gc.disable()  # The records hold no cycles, and looking for some would take a third of the time.
    records = describe_everyone(context.site)
    columns = ["id", "name", "groups", "face", "cards", "pin", "access"]
    context.table(
        records, columns, empty="No one yet. Start with `gatelight enrol` or `gatelight people add`."
    )


@command("show", people)
def show(context: Context, person_id: PersonId) -> None:
    """Show one person."""
    from service.people.records import find

    _show(context, find(context.site, person_id))


@command("add", people)
def add(
    context: Context,
    person_id: PersonId,
    name: Name = None,
    groups: Groups = None,
    cards: Cards = None,
    valid_from: From = None,
    valid_until: Until = None,
    visitor: Visitor = None,
    longer_time: Longer = None,
) -> None:
    """Add someone without a face: it is optional, and `enrol` adds it."""
    from service.people import records

    fields = _given(name=name, groups=groups, cards=cards, visitor=visitor, longer_time=longer_time)
    _show(
        context, records.add(context.site, person_id, **fields, **_validity(context, valid_from, valid_until))
    )


@command("set", people)
def change(
    context: Context,
    person_id: PersonId,
    name: Name = None,
    groups: Groups = None,
    left: Annotated[list[str] | None, typer.Option("--remove-group", metavar="GROUP")] = None,
    cards: Cards = None,
    lost: Annotated[list[str] | None, typer.Option("--remove-card", metavar="NUMBER")] = None,
    valid_from: From = None,
    valid_until: Until = None,
    visitor: Visitor = None,
    longer_time: Longer = None,
    suspended: Annotated[
        bool | None, typer.Option("--suspend/--resume", help="Stop or restore all access.")
    ] = None,
) -> None:
    """Change someone. What is not named stays as it is."""
    from service.people import records

    fields = _given(name=name, visitor=visitor, longer_time=longer_time, suspended=suspended)
    fields |= _validity(context, valid_from, valid_until)

    def edit(person: "Person") -> "Person":
        gone = person.changed(groups=left or (), cards=lost or ())
        if absent := {*gone.groups} - {*person.groups} | {*gone.cards} - {*person.cards}:
            raise Refusal(
                "not_theirs", f"{person.id} does not have {', '.join(sorted(absent))}. Nothing was changed."
            )
        return person.changed(
            groups=[*(group for group in person.groups if group not in gone.groups), *(groups or ())],
            cards=[*(card for card in person.cards if card not in gone.cards), *(cards or ())],
            **fields,
        )

    _show(context, records.change(context.site, person_id, edit))


@command("pin", people)
def pin(
    context: Context,
    person_id: PersonId,
    duress: Annotated[
        bool, typer.Option("--duress", help="Also ask for a PIN that raises a silent alarm.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove their PINs.")] = False,
) -> None:
    """Set someone's PIN, replacing any earlier PINs. It is asked for, or read from standard input."""
    from device.pins import hash_pins
    from service.people import records

    person = records.find(context.site, person_id)
    labels = ("PIN", "Duress PIN") if duress else ("PIN",)
    pins = None if remove else hash_pins(*(read_secret(label).strip() for label in labels))
    _show(context, records.set_pins(context.site, person.id, pins))


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _validity(context: Context, valid_from: str | None, valid_until: str | None) -> dict[str, object]:
    from service.times import parse_time

    zone = context.site.place.zone
    return {
        name: None if text.lower() == "none" else parse_time(text, zone, end_of_day=name == "valid_until")
        for name, text in (("valid_from", valid_from), ("valid_until", valid_until))
        if text is not None
    }


def _show(context: Context, person: "Person") -> None:
    from service.cli.table import format_fields
    from service.people.descriptions import describe

    (record,) = describe(context.site, [person])
    context.result(record, format_fields(record))
