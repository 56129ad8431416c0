"""How a long measurement shows that it is getting on."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], description: str, /) -> Iterable[Item]: ...
