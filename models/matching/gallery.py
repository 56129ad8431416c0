"""Everyone's vectors in one matrix, so that a search is one matrix-vector product."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

_GROWTH = 3  # Rows that are not in use take no memory, and each growth copies the others.


class Gallery:
    """A person owns any number of rows. Adding and removing take amortised constant time."""

    def __init__(self) -> None:
        self._matrix = np.empty((0, 0), np.float32)
        self._owners: list[str] = []
        self._rows: dict[str, tuple[int, ...]] = {}

    def __len__(self) -> int:
        """The number of people."""
        return len(self._rows)

    def __contains__(self, person: object) -> bool:
        return person in self._rows

    @property
    def vectors(self) -> np.ndarray:
        """(rows, D) float32, valid until the next change."""
        return self._matrix[: len(self._owners)]

    def rows_of(self, person: str) -> list[int]:
        return list(self._rows[person])

    def first(self, count: int) -> list[str]:
        return list(islice(self._rows, count))

    def put(self, person: str, vectors: np.ndarray) -> None:
        """Replace the person's rows with these (K, D); with none, the person is removed."""
        self.remove(person)
        self.extend([person], vectors[None])

    def extend(self, people: Sequence[str], vectors: np.ndarray) -> None:
        """Add N people who are not here yet, with (N, K, D) vectors."""
        count, views, size = vectors.shape
        if not count * views:
            return
        start, end = len(self._owners), len(self._owners) + count * views
        if not start or end > len(self._matrix):
            grown = np.empty((end * _GROWTH, size), np.float32)
            if start:
                grown[:start] = self.vectors
            self._matrix = grown
        self._matrix[start:end] = vectors.reshape(-1, size)
        self._owners += people if views == 1 else [person for person in people for _ in range(views)]
        rows = zip(*(range(start + view, end, views) for view in range(views)), strict=True)
        self._rows.update(zip(people, rows, strict=True))

    def remove(self, person: str) -> None:
        for row in sorted(self._rows.pop(person, ()), reverse=True):
            last, moved = len(self._owners) - 1, self._owners.pop()
            if row != last:
                self._matrix[row], self._owners[row] = self._matrix[last], moved
                self._rows[moved] = tuple(row if own == last else own for own in self._rows[moved])
            self._matrix[last] = 0  # an erased face does not linger in memory

    def best(self, scores: np.ndarray, count: int, rows_each: int) -> dict[str, float]:
        """The `count` people with the highest of these row scores, best first."""
        wanted = count * rows_each
        rows = np.arange(len(scores)) if len(scores) <= 64 * wanted else _above_sample(scores, wanted)
        found: dict[str, float] = {}
        for row in rows[np.argsort(-scores[rows], kind="stable")[:wanted]]:
            found.setdefault(self._owners[row], float(scores[row]))
            if len(found) == count:
                break
        return found


def _above_sample(scores: np.ndarray, wanted: int) -> np.ndarray:
    """Rows that include the `wanted` best, found several times faster than by a partition of them all."""
    block = len(scores) // wanted
    floor = scores[: block * wanted].reshape(wanted, block).max(axis=1).min()
    return np.flatnonzero(scores >= floor)
