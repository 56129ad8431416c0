"""Everything that is held on one person, for them to take away."""

import base64
from datetime import datetime
from typing import Any

from device.person import Person
from service.attendance import corrections
from service.attendance.elsewhere import ClosedElsewhere
from service.people import consent, records
from service.people.descriptions import describe
from service.site import Site
from service.store.journal import EventFilter


def export_person(site: Site, person_id: str, with_face: bool = False) -> dict[str, Any]:
    """Fit for JSON. For someone who was erased, it is what remains under their ID."""
    person_id = Person.checked(id=person_id).id
    person = site.directory.person(person_id)
    closed_on_kiosks = ClosedElsewhere(site, [person_id]).by_kiosk(person_id)
    held = {
        "consent_history": consent.history(site, person_id),
        "punches": corrections.history(site, site.place.zone, person=person_id),
        "closed_days": _closed_days(site, person_id),
        "closed_on_kiosks": {name: hours.model_dump(mode="json") for name, hours in closed_on_kiosks.items()},
        "events": [event for _, event in site.journal.read(EventFilter(person=person_id))],
    }
    if not any(held.values()):
        records.find(site, person_id)
    details = describe(site, [person])[0] if person else None
    if person and details:  # Who looks like them is someone else's data.
        details["lookalikes"] = len(person.lookalikes)
    return {
        "id": person_id,
        "name": person and person.name,
        "person": details,
        "face": _face(site, person_id, with_face),
        **held,
    }


def _face(site: Site, person_id: str, with_pictures: bool) -> dict[str, Any] | None:
    if not site.directory.has_face(person_id):
        return None
    from models.matching.crops import crop_files, has_pictures  # These need numpy.
    from service.store.templates import Templates

    if (template := Templates(site.directory).get(person_id)) is None:
        return None
    face = {"model": template.model, "views": len(template.embeddings), "screen_lit": bool(template.papers)}
    if with_pictures:
        face["embeddings"] = template.embeddings.tolist()
        files = crop_files(template.crops) if has_pictures(template.crops) else []
        face["pictures_png"] = [base64.b64encode(file).decode() for file in files]
    return face


def _closed_days(site: Site, person_id: str) -> list[dict[str, Any]]:
    rows = site.journal.database.rows(
        "SELECT day, booked, worked_s, break_s, paid_s, overtime_s FROM closed_days WHERE person = ?",
        person_id,
    )
    keys = ("date", "booked", "worked_s", "break_s", "paid_s", "overtime_s")
    return [
        dict(zip(keys, (*(f"{datetime.fromordinal(day):%F}" for day in row[:2]), *row[2:]), strict=True))
        for row in rows
    ]
