"""Who has left, by a file that should list everyone."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from device.person import Person
from models.errors import Refusal
from service.importing.plan import Imported, Plan
from service.listing import some_of

USUAL_SHARE = 0.1
TAIL_ROWS = 10  # if so many at the end of the last file are all missing, this one is cut off


def find_leavers(
    plans: Sequence[Plan],
    people: Mapping[str, Person],
    imported: Mapping[str, Imported],
    last_rows: Sequence[str],
    now: datetime,
    max_leavers: int | None,
) -> list[Person]:
    """Only people who came from a file can leave by one. `last_rows` are the IDs that ended the last file."""
    if nameless := [plan for plan in plans if plan.id is None or _reason(plan) == "id_lost_zeros"]:
        raise _stop(f"line {nameless[0].line}: {nameless[0].refusal} Its person would be taken for a leaver")
    listed = {plan.id for plan in plans}
    members = [people[person_id] for person_id in imported if people[person_id].standing(now) != "expired"]
    leavers = [person for person in members if person.id not in listed]
    ids = [person.id for person in leavers]
    usual = min(max(2, int(USUAL_SHARE * len(members))), len(members) // 2)
    lacks_end = len(last_rows) == TAIL_ROWS and set(last_rows) <= set(ids)
    if len(ids) > (usual if max_leavers is None else max_leavers) or (lacks_end and max_leavers is None):
        raise _stop(
            f"the file lacks {len(ids):,} of {len(members):,} people ({some_of(ids, 5)}), "
            f"so it may be cut off. If they have all left, add --max-leavers {len(ids)}"
        )
    return leavers


def _reason(plan: Plan) -> str | None:
    return plan.refusal.reason if plan.refusal else None


def _stop(why: str) -> Refusal:
    return Refusal("sync_refused", f"Nothing was imported: {why}.")
