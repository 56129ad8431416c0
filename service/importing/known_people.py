"""The directory as an import found it."""

from collections.abc import Iterator, Mapping

from device.person import Person
from service.store.directory import Directory


class KnownPeople(Mapping[str, Person]):
    """By ID. Each is parsed when first asked for, since a file may name few of a large site's people."""

    def __init__(self, directory: Directory) -> None:
        """Call within a transaction."""
        database = directory.database
        self._records: dict[str, str] = dict(database.rows("SELECT id, record FROM people ORDER BY id"))
        self._parsed: dict[str, Person] = {}
        self.card_holders: dict[str, str] = dict(database.rows("SELECT number, person FROM cards"))

    def __getitem__(self, person_id: str) -> Person:
        if person_id not in self._parsed:
            self._parsed[person_id] = Person.model_validate_json(self._records[person_id])
        return self._parsed[person_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)
