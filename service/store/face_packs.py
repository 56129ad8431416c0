"""Everyone's embeddings a second time, sealed many together, so that a gallery loads at the speed of memory.

Each face takes the next place, and no place is used twice. So the faces in a full run of places only ever
become fewer, and their count, to which the pack's seal is bound, tells whether the pack is up to date.
The database drops a pack with any of its faces. A run without a sound pack is read from the faces' own rows.
"""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from device.storage import StorageError
from service.store.directory import Directory
from service.store.vault import FACE_OF

PLACES = 128  # in a run; the migration's trigger has the same number
_PACKS_PER_READ, _PACKS_PER_COMMIT = 4, 100
_SPARE_BYTES = 300_000_000  # Packs must not be what fills the disk.
_END = 2**62 // PLACES

_PACKS = f"""
SELECT run, faces, (
    SELECT count(*) FROM face_places WHERE place >= run * {PLACES} AND place < (run + 1) * {PLACES}
) FROM face_packs WHERE run >= ? ORDER BY run LIMIT {_PACKS_PER_READ}"""

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Batch:
    """People whose templates are of one kind."""

    model: str
    has_papers: bool
    people: list[str]
    embeddings: np.ndarray  # (people, views, D) float32


class FacePacks:
    def __init__(self, directory: Directory) -> None:
        self._database, self._vault = directory.database, directory.vault

    def everyone(self) -> Iterator[Batch]:
        """In the order of their enrolment. Call within a transaction."""
        next_run = 0
        while rows := self._database.rows(_PACKS, next_run):
            for run, sealed, count in rows:
                for unpacked in self._runs_in_use(next_run, run):
                    yield from self._read_rows(unpacked)
                yield from self._read_pack(run, sealed, count)
                next_run = run + 1
        for unpacked in self._runs_in_use(next_run, _END):
            yield from self._read_rows(unpacked)

    @contextmanager
    def packing_new_faces(self) -> Iterator[None]:
        """Packs the runs that are filled within it."""
        open_run = self._last_place() // PLACES
        yield
        if filled := self._runs_in_use(open_run, self._last_place() // PLACES):
            self._pack(filled)

    def fill_gaps(self) -> None:
        """After erasures, a door's update or a migration. A failure costs only time, so it is not raised."""
        try:
            packed = [run for (run,) in self._database.rows("SELECT run FROM face_packs ORDER BY run")]
            gaps = zip(
                [0, *(run + 1 for run in packed)], [*packed, self._last_place() // PLACES], strict=True
            )
            runs = [run for gap in gaps for run in self._runs_in_use(*gap)]
            for start in range(0, len(runs), _PACKS_PER_COMMIT):
                self._pack(runs[start : start + _PACKS_PER_COMMIT])
        except StorageError as error:
            log.warning("Faces will load more slowly for now. %s", error)

    def _last_place(self) -> int:
        return int(self._database.value("SELECT max(place) FROM face_places") or 0)

    def _runs_in_use(self, first: int, end: int) -> list[int]:
        sql = f"SELECT DISTINCT place / {PLACES} FROM face_places WHERE place >= ? AND place < ?"
        return (
            [run for (run,) in self._database.rows(sql, first * PLACES, end * PLACES)] if first < end else []
        )

    def _pack(self, runs: list[int]) -> None:
        if shutil.disk_usage(self._database.path.parent).free < _SPARE_BYTES:
            return
        with self._database.transaction():
            for run in runs:
                try:
                    batches = self._read_rows(run)
                except StorageError as error:
                    if error.reason != "record_damaged":  # which whoever loads the run will hear of
                        raise
                    continue
                if count := sum(len(batch.people) for batch in batches):
                    sealed = self._vault.seal(_to_bytes(batches), _purpose(run, count))
                    self._database.execute("INSERT OR REPLACE INTO face_packs VALUES (?, ?)", run, sealed)

    def _read_pack(self, run: int, sealed: bytes, count: int) -> list[Batch]:
        try:
            return _from_bytes(self._vault.open(sealed, _purpose(run, count)))
        except StorageError as error:
            if error.reason != "record_damaged":
                raise
        self._database.after_commit(partial(self._drop, run))
        return self._read_rows(run)

    def _drop(self, run: int) -> None:
        with suppress(StorageError):
            self._database.execute("DELETE FROM face_packs WHERE run = ?", run)
            self._database.scrub()

    def _read_rows(self, run: int) -> list[Batch]:
        rows = self._database.rows(
            "SELECT model, has_papers, views, length(embeddings), person, embeddings"
            " FROM face_places JOIN templates USING (person) WHERE place >= ? AND place < ?"
            " ORDER BY 1, 2, 3, 4, place",
            run * PLACES,
            (run + 1) * PLACES,
        )
        batches = []
        for (model, has_papers, views, _), alike in groupby(rows, lambda row: row[:4]):
            plain = {person: self._vault.open(sealed, FACE_OF(person)) for *_, person, sealed in alike}
            flat = np.frombuffer(b"".join(plain.values()), "<f4")
            shape = len(plain), views, len(flat) // max(len(plain) * views, 1)
            batches.append(Batch(model, bool(has_papers), list(plain), flat.reshape(shape)))
        return batches


def _purpose(run: int, count: int) -> str:
    return f"pack {run} of {count} faces"


def _to_bytes(batches: list[Batch]) -> bytes:
    """One line of JSON, and then the embeddings."""
    kinds = [(one.model, one.has_papers, one.people, one.embeddings.shape) for one in batches]
    return b"".join([json.dumps(kinds).encode(), b"\n", *(one.embeddings.tobytes() for one in batches)])


def _from_bytes(plain: bytes) -> list[Batch]:
    batches, offset = [], plain.index(b"\n") + 1
    for model, has_papers, people, shape in json.loads(plain[:offset]):
        batches.append(Batch(model, has_papers, people, np.ndarray(shape, "<f4", plain, offset)))
        offset += batches[-1].embeddings.nbytes
    return batches
