"""For a thread that must outlive any failure, and would otherwise log the same one every round."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from models.errors import GatelightError


class FailureLog:
    def __init__(self, log: logging.Logger) -> None:
        self._log, self._last = log, ""
        self.just_failed = False

    @contextmanager
    def surviving(self) -> Iterator[None]:
        self.just_failed = False
        try:
            yield
        except Exception as error:
            if str(error) != self._last:
                self._log.error("%s", error, exc_info=not isinstance(error, GatelightError | OSError))
            self._last, self.just_failed = str(error), True
