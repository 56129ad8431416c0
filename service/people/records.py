"""Adding, changing and erasing people."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from device.person import Person
from device.pins import Pins
from device.record import tidy
from models.errors import Refusal
from service.site import Site
from service.store.ledger import subject_of


def find(site: Site, person_id: str) -> Person:
    person = site.directory.person(Person.checked(id=person_id).id)
    if person is None:
        raise Refusal(
            "no_such_person", f"No one has the ID {tidy(person_id)}. `gatelight people list` shows them all."
        )
    return person


def add(site: Site, person_id: str, **fields: Any) -> Person:
    person = Person.checked(id=person_id, **fields)
    with site.directory.transaction():
        if site.directory.person(person.id):
            raise Refusal("id_taken", f"The ID {person.id} is in use. Change that person with `people set`.")
        site.directory.put_person(person)
    site.audit("person_added", person.id)
    return person


def change(site: Site, person_id: str, edit: Callable[[Person], Person]) -> Person:
    with site.directory.transaction():
        before = find(site, person_id)
        person = edit(before)
        site.directory.put_person(person)
    if changed := [name for name, value in person if value != getattr(before, name)]:
        site.audit("person_changed", person.id, ", ".join(changed))
    return person


def set_pins(site: Site, person_id: str, pins: Pins | None) -> Person:
    with site.directory.transaction():
        person = find(site, person_id)
        site.directory.set_pins(person.id, pins)
    site.audit("pin_set" if pins else "pin_removed", person.id)
    return person


def erase(site: Site, person_id: str) -> Person:
    """Their events stay, under the bare ID. Their lookalikes stay marked, since the face still exists."""
    with erasing(site, person_id, "person_erased") as person:
        site.directory.remove_person(person.id)
    return person


@contextmanager
def erasing(site: Site, person_id: str, action: str) -> Iterator[Person]:
    """A transaction that removes someone's face. It is recorded, and leaves no trace in the files."""
    try:
        with site.directory.transaction():
            yield (person := find(site, person_id))
        with site.journal.database.transaction():
            site.audit(action, person.id)
            sql = "INSERT OR REPLACE INTO erasures VALUES (?, ?)"
            site.journal.database.execute(sql, person.id, subject_of(person.uid))
    finally:
        site.directory.database.scrub()  # Also when it is run again because this part failed.


def erasure_confirmations(site: Site, person_id: str, wait_s: float = 0.0) -> dict[str, bool]:
    """Door by door, whether their last erasure or withdrawal is done there. Empty if there was none."""
    from service import doors  # which loads the hub's parts

    subject = site.journal.database.value("SELECT subject FROM erasures WHERE person = ?", person_id)
    if subject is None:
        return {}
    return doors.await_confirmations(site, site.directory.ledger.last_about(subject), wait_s)
