"""Hands freed memory back to the system. glibc would keep what the busiest moment needed for good."""

import ctypes
import math

QUIET_S = 2.0
LEAN_ENVIRONMENT = {
    "MALLOC_ARENA_MAX": "1",  # A thread's own heap cannot be trimmed at its end.
    "NUMPY_MADVISE_HUGEPAGE": "0",  # The kernel would fill the trimmed gaps again, 2 MB at a time.
}


class HeapTrimmer:
    """Once after each busy spell, since a visitor should not wait for it."""

    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # macOS has none
        self._due_s = -math.inf

    def step(self, now_s: float, *, idle: bool) -> None:
        if not idle:
            self._due_s = now_s + QUIET_S
        elif now_s >= self._due_s and self._trim:
            self._due_s = math.inf
            self._trim(0)
