"""People: their details, cards and PINs."""

import hashlib
import json
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from device.person import Person
from device.pins import hash_pins
from device.record import tidy
from models.errors import Refusal
from service.console import answers, event_search
from service.console.operation import Answer, Call, Download, Number, change, read, url
from service.console.paging import page_of
from service.console.people_index import Entry
from service.console.roles import ADMINISTRATORS, GUARDS
from service.console.wording import card_ending
from service.people import consent, descriptions, records, visits
from service.people.export import export_person
from service.times import parse_time

PEOPLE_SHOWN, UNKNOWN_CARDS_SHOWN = 50, 5
_EDITED = {"uid", "name", "groups", "valid_from", "valid_until", "visitor", "longer_time"}
_SHOWN_IF: dict[str, Callable[[Entry, datetime], object]] = {
    "visitors": lambda entry, _: entry.visitor,
    "suspended": lambda entry, _: entry.suspended,
    "expired": lambda entry, now: entry.valid_until and entry.valid_until <= now,
    "no_face": lambda entry, _: not entry.has_face,
}

Validity = Annotated[
    str | None, Field(description="A date or a time; empty for no limit. A last day counts.")
]


def person_page(answer: Answer) -> str:
    return url("/person", id=answer["id"])


@read("/people", GUARDS, "people.html", gives=answers.People)
def list_people(
    call: Call,
    q: str = "",
    group: str = "",
    only: Literal["visitors", "suspended", "expired", "no_face"] | None = None,
    offset: Number = 0,
) -> Answer:
    """People by name. Each word of `q` may be any part of a name or an ID, in any case, accents or not."""
    found = call.shared.people.search(call.site, q)
    if group := tidy(group).lower():
        found = [entry for entry in found if group in entry.groups]
    if only:
        found = [entry for entry in found if _SHOWN_IF[only](entry, call.now)]
    entries, paging = page_of(found, offset, PEOPLE_SHOWN)
    people = list(filter(None, (call.site.directory.person(entry.id) for entry in entries)))
    return {"people": _described(call, people), "paging": paging}


@read("/person", GUARDS, "person.html", gives=answers.OnePerson)
def show_person(call: Call, id: str) -> Answer:
    """One person. Of a card, only the last digits are ever given."""
    person = records.find(call.site, id)
    return _described(call, [person])[0] | {
        "version": _version(person),
        "day_visitor": visits.is_day_visitor(call.site, person),
    }


@change("/people/add", ADMINISTRATORS, then=person_page, gives=answers.PersonDone)
def add_person(
    call: Call,
    id: str,
    name: str = "",
    groups: list[str] | None = None,
    cards: list[str] | None = None,
    valid_from: Validity = None,
    valid_until: Validity = None,
    visitor: bool = False,
    longer_time: bool = False,
) -> Answer:
    """Add someone. A visitor needs `valid_until`."""
    fields = {"name": name, "groups": groups or (), "cards": cards or ()}
    fields |= _validity(call, None, valid_from=valid_from, valid_until=valid_until)
    person = records.add(call.site, id, visitor=visitor, longer_time=longer_time, **fields)
    return done_to(call, person, "is added")


@change("/person/change", ADMINISTRATORS, gives=answers.PersonDone)
def change_person(
    call: Call,
    id: str,
    name: str | None = None,
    groups: list[str] | None = None,
    valid_from: Validity = None,
    valid_until: Validity = None,
    visitor: bool | None = None,
    longer_time: bool | None = None,
    suspended: bool | None = None,
    version: Annotated[str, Field(description="As it was read; refuses if they changed since.")] = "",
) -> Answer:
    """Change someone. What is left out stays as it is."""
    given = {
        "name": name,
        "groups": groups,
        "visitor": visitor,
        "longer_time": longer_time,
        "suspended": suspended,
    }
    fields = {key: value for key, value in given.items() if value is not None}

    def edit(person: Person) -> Person:
        if version not in ("", _version(person)):
            raise Refusal("changed_meanwhile", "Someone else changed them meanwhile. Reload, and try again.")
        return person.changed(
            **fields, **_validity(call, person, valid_from=valid_from, valid_until=valid_until)
        )

    return done_to(call, records.change(call.site, id, edit), "is suspended" if suspended else "is saved")


@read("/cards/unknown", ADMINISTRATORS, gives=answers.SeenCards)
def unknown_cards(call: Call) -> Answer:
    """Cards that a reader saw lately and no one holds, so that one can be issued without typing it."""
    database, found = call.site.journal.database, {}
    places = event_search.places(database, event_search.Search(["denied"]), (event_search.END_MS, 0), 200)
    for event in event_search.events_at(database, [position for _, position in places]):
        card = event.get("card")
        if card and card not in found and not call.site.directory.card_holder(card):
            time = call.local(datetime.fromisoformat(event["time"]).timestamp())
            found[card] = {
                "event": event["number"],
                "card": card_ending(card),
                "door": event["terminal"],
                "time": time,
            }
    return {"cards": list(found.values())[:UNKNOWN_CARDS_SHOWN]}


@change("/person/card/add", ADMINISTRATORS, gives=answers.PersonDone)
def add_card(call: Call, id: str, number: str = "", event: Number | None = None) -> Answer:
    """Issue a card, by its number or by the event in which a reader saw it."""
    if bool(number) == (event is not None):
        raise Refusal("invalid", "Either type the card's number, or choose one that a reader saw.")
    if event is not None:
        seen = event_search.events_at(call.site.journal.database, [event])
        if not (number := seen[0].get("card", "") if seen else "") or call.site.directory.card_holder(number):
            raise Refusal("no_such_card", "That card is no longer free. Hold it to a reader again.")
    person = records.change(call.site, id, lambda person: person.changed(cards=(*person.cards, number)))
    return done_to(call, person, "has the card")


@change("/person/card/remove", ADMINISTRATORS, gives=answers.PersonDone)
def remove_card(
    call: Call,
    id: str,
    index: Annotated[Number, Field(description="Its place among their cards, from 0.")],
    card: Annotated[str, Field(description="As it is shown.")],
) -> Answer:
    """Take a card away."""

    def edit(person: Person) -> Person:
        if [card] != list(map(card_ending, person.cards[index : index + 1])):
            raise Refusal("changed_meanwhile", "Their cards have changed meanwhile. Reload, and try again.")
        return person.changed(cards=person.cards[:index] + person.cards[index + 1 :])

    return done_to(call, records.change(call.site, id, edit), "no longer has that card")


@change("/person/pin/set", ADMINISTRATORS, gives=answers.PersonDone)
def set_pin(call: Call, id: str, pin: str, duress_pin: str = "") -> Answer:
    """Replace someone's PINs. The duress PIN opens the door too, and raises a silent alarm."""
    return done_to(call, records.set_pins(call.site, id, hash_pins(pin, duress_pin or None)), "has a new PIN")


@change("/person/pin/remove", ADMINISTRATORS, gives=answers.PersonDone)
def remove_pin(call: Call, id: str) -> Answer:
    """Remove someone's PINs."""
    return done_to(call, records.set_pins(call.site, id, None), "has no PIN now")


@read("/person/consent", ADMINISTRATORS, "erased.html", gives=answers.ConsentRecord)
def consent_record(call: Call, id: str) -> Answer:
    """The record of consent under an ID, and which doors have confirmed an erasure or a withdrawal."""
    history, person_id = consent.history(call.site, id), Person.checked(id=id).id
    if not history:
        records.find(call.site, id)
    return {
        "id": person_id,
        "history": history,
        "confirmed": records.erasure_confirmations(call.site, person_id),
    }


@change("/person/consent/withdraw", ADMINISTRATORS, gives=answers.PersonDone)
def withdraw_consent(call: Call, id: str) -> Answer:
    """Erase someone's face everywhere. Their cards, PIN and hours stay."""
    return done_to(call, consent.withdraw(call.site, id), "has withdrawn consent, and their face is erased")


@change(
    "/person/erase",
    ADMINISTRATORS,
    then=lambda answer: url("/person/consent", id=answer["id"]),
    gives=answers.DoneToId,
)
def erase_person(call: Call, id: str) -> Answer:
    """Erase someone's face, cards, PINs and details for good. Events and hours stay under the bare ID."""
    person = records.erase(call.site, id)
    return {"id": person.id, "message": f"{person.id} is erased."}


@read("/person/export", ADMINISTRATORS, gives=["application/json"])
def export_one_person(call: Call, id: str) -> Download:
    """What is held on someone, as JSON. For whole card numbers and the face: `gatelight people export`."""
    held = export_person(call.site, id)
    if held["person"]:
        held["person"]["cards"] = list(map(card_ending, held["person"]["cards"]))
    call.site.audit("person_exported", held["id"])
    return Download(f"person {held['id']}.json", "application/json", json.dumps(held, indent=1).encode())


def _described(call: Call, people: Sequence[Person]) -> list[Answer]:
    return [
        record | {"cards": list(map(card_ending, person.cards))}
        for person, record in zip(people, descriptions.describe(call.site, people), strict=True)
    ]


def done_to(call: Call, person: Person, what: str) -> Answer:
    return _described(call, [person])[0] | {"message": f"{person.name or person.id} {what}."}


def _version(person: Person) -> str:
    return hashlib.sha256(person.model_dump_json(include=_EDITED).encode()).hexdigest()[:16]


def _validity(call: Call, person: Person | None, **typed: str | None) -> dict[str, Any]:
    """A time that comes back as the form showed it is kept as it is, even in the hour that occurs twice."""
    fields = {}
    for name, text in typed.items():
        held = getattr(person, name, None)
        if text is not None and not (held and text == f"{held.astimezone(call.zone):%FT%R}"):
            fields[name] = parse_time(text, call.zone, end_of_day=name == "valid_until") if text else None
    return fields
