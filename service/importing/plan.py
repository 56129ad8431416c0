"""What an import is to do with each row, worked out before anything is changed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime

from device.person import Consent, Person
from device.record import Record
from models.errors import Refusal
from models.matching.template import Template
from service.importing.person_row import PersonRow

FROM_FILE = "import by "  # begins `recorded_by` of a consent that a file gave
UNSETTLED = -1  # a revision that is not known until the import ends


class PhotoNote(Record):
    stamp: str  # size and time, which spare reading it again
    digest: str
    refusal: tuple[str, str] | None = None
    faces_revision: int | None = None  # if the refusal holds only while the directory's faces are as then


class Imported(Record):
    """What the last import said of a person."""

    fields: dict[str, Any] = {}  # noqa: RUF012
    photo: PhotoNote | None = None
    own_face: str | None = None  # the digest of the face that it made; any other was enrolled by hand
    ended: tuple[AwareDatetime, AwareDatetime | None, AwareDatetime | None] | None = None
    """When a sync ended their access, and the validity that they had until then."""


@dataclass
class Plan:
    line: int
    id: str | None = None
    row: PersonRow | None = None
    before: Person | None = None
    after: Person | None = None  # None if the row is refused
    remembered: Imported | None = None
    memory: Imported = field(default_factory=Imported)
    had_face: bool = False
    template: Template | None = None  # to be stored
    replaces_face: bool = False
    gets_face: bool = False
    takes_cards: tuple[str, ...] = ()  # that someone else is giving up
    refusal: Refusal | None = None  # of the row or, if `after` is set, of its photo
    remark: tuple[str, str] | None = None  # a reason and a message, where nothing failed
    repeats: "Plan | None" = None

    def refuse(self, refusal: Refusal) -> None:
        self.refusal = refusal.with_traceback(None)
        self.after, self.template, self.gets_face = None, None, False

    @property
    def loses_face(self) -> bool:
        return self.had_face and self.after is not None and self.after.consent is None


def merge(plan: Plan, person_id: str, row: PersonRow, consent: Consent, withdrawn: bool) -> None:
    """A change made by hand stands until the file's cell changes, so that a lost card does not come back."""
    last = plan.remembered or Imported()
    current: dict[str, Any] = dict(plan.before) if plan.before else {"id": person_id}
    if last.ended and current["valid_until"] == last.ended[0]:
        current["valid_from"], current["valid_until"] = last.ended[1:]
    said = {name: _as_stored(value) for name, value in row.fields.items()}
    kept = []
    for name, value in row.fields.items():
        if said[name] == last.fields.get(name, ...):
            kept += [name] * (_as_stored(current[name]) != said[name])
        elif name in ("cards", "groups") and name in last.fields:
            taken_away = set(last.fields[name]) - set(current[name])
            current[name] = tuple(item for item in value if item not in taken_away)
            kept += [name] * (current[name] != value)
        else:
            current[name] = value
    if kept:
        plan.remark = (
            "changed_here",
            f"Kept as changed here since the last import: {', '.join(sorted(kept))}.",
        )
    current["consent"] = _consent(plan, row, consent, withdrawn)
    plan.after = plan.before if plan.before and current == dict(plan.before) else Person.checked(**current)
    plan.memory = last.model_copy(update={"fields": last.fields | said, "ended": None})


def _as_stored(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return list(dict.fromkeys(value)) if isinstance(value, tuple) else value


def _consent(plan: Plan, row: PersonRow, fresh: Consent, withdrawn: bool) -> Consent | None:
    consent = plan.before.consent if plan.before else None
    if row.consent == "no" or (
        row.consent == "blank" and consent and consent.recorded_by.startswith(FROM_FILE)
    ):
        consent = None
    elif row.consent == "yes" and consent is None and not withdrawn:
        consent = fresh
    if consent is None and row.consent == "yes":
        plan.remark = (
            "consent_withdrawn",
            "They withdrew their consent here, or were erased, so no face is stored. If they have agreed "
            "again, enrol them or import with --renew-consent.",
        )
    elif consent is None and (row.photo or row.consent):
        plan.remark = "no_consent", "Without consent no face is stored; a card and a PIN work."
    return consent


def settle_cards(plans: Iterable[Plan], issued: Mapping[str, str], leavers: Collection[str]) -> None:
    """Refuse the rows that claim a card which someone else keeps. Cards may change hands within the file.

    `issued` gives each card's present holder.
    """
    accepted = {plan.after.id: plan for plan in plans if plan.after}
    while True:
        holders = {
            card: holder
            for card, holder in issued.items()
            if holder not in leavers and _keeps(accepted.get(holder), card)
        }
        losers = []
        for person_id, plan in accepted.items():
            cards = plan.after.cards if plan.after else ()
            if taken := [card for card in cards if holders.get(card, person_id) != person_id]:
                message = (
                    f"Card {taken[0]} belongs to {holders[taken[0]]}. Take it from them, or use another."
                )
                plan.refuse(Refusal("card_taken", message))
                losers.append(person_id)
            else:
                holders |= dict.fromkeys(cards, person_id)
                plan.takes_cards = tuple(card for card in cards if card in issued)
        if not losers:
            return
        for person_id in losers:  # They keep their old cards, which another row may have counted on.
            del accepted[person_id]


def _keeps(plan: Plan | None, card: str) -> bool:
    return plan is None or plan.after is None or card in plan.after.cards
