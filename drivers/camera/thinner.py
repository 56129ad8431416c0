"""Passes over frames, for `Camera.thin`."""

import math


class Thinner:
    def __init__(self) -> None:
        self.period_s = 0.0
        self._last_s = -math.inf

    def wants(self, time_s: float) -> bool:
        # A little early is better than a whole frame late.
        wanted = time_s - self._last_s >= 0.9 * self.period_s
        if wanted:
            self._last_s = time_s
        return wanted
