"""What may be shown of people: no hash, no template, and times in the site's zone."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from device.person import Person
from service.site import Site

_LIMITS = {"suspended", "valid_from", "valid_until"}  # With none of these, someone's access is valid.


def describe(site: Site, people: Sequence[Person]) -> list[dict[str, object]]:
    records = [person.model_dump(mode="json", exclude_defaults=True) for person in people]
    return _describe(site, records, [person.id for person in people])


def describe_everyone(site: Site) -> list[dict[str, object]]:
    return _describe(site, site.directory.records(), None)


def _describe(site: Site, records: list[dict[str, Any]], ids: list[str] | None) -> list[dict[str, object]]:
    faces, with_pins = site.directory.face_kinds(ids), site.directory.with_pins(ids)
    moment, zone = site.timekeeper.moment(), site.place.zone
    now = max(moment.time, moment.latest)
    usual = Person(id="-").model_dump() | {"face": None, "pin": False, "access": "valid"}

    @cache
    def local(time: str) -> str:
        return datetime.fromisoformat(time).astimezone(zone).isoformat(timespec="minutes")

    def description(record: dict[str, Any]) -> dict[str, object]:
        shown = usual | record
        del shown["uid"]
        shown["face"], shown["pin"] = faces.get(record["id"]), record["id"] in with_pins
        if "consent" in record:
            shown["consent"] = local(record["consent"]["time"])
        if not _LIMITS.isdisjoint(record):
            shown["access"] = Person.model_validate(record).standing(now)
            shown |= {end: local(record[end]) for end in ("valid_from", "valid_until") if end in record}
        return shown

    return list(map(description, records))
