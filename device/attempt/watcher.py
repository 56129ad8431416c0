"""Looks, as cheaply as it can, for a visitor."""

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Executor, Future

import cv2
import numpy as np

from device.attempt.look import Look, as_srgb, judge_look
from drivers.camera.protocol import Frame
from models.capture import Optics
from models.face.finder import FaceFinder

LOOK_PERIOD_S = 0.03
_BLOWN_OUT, _ADAPTING = 0.85, 1.2
_STILL_SCENE_RECHECK_S = 1.0
_STILL_SCENE_CODES = 6
_THUMBNAIL = (16, 12)


class Watcher:
    """Has the worker look at the newest frame, one at a time."""

    def __init__(self, finder: FaceFinder, optics: Optics, worker: Executor) -> None:
        self._finder = finder
        self._optics = optics
        self._worker = worker
        self._looks: deque[Look] = deque(maxlen=6)
        self._next: Frame | None = None
        self._pending: Future[Look] | None = None
        self._empty_scene: np.ndarray = np.zeros((*_THUMBNAIL[::-1], 3), np.uint8)
        self._searched_s = -math.inf

    @property
    def latest(self) -> Look | None:
        return self._looks[-1] if self._looks else None

    @property
    def exposure_is_adapting(self) -> bool:
        """Whether the face is blown out, or still growing darker or brighter."""
        levels = [look.highlights + 0.01 for look in self._looks if look.face][-3:]
        return len(levels) < 2 or levels[-1] > _BLOWN_OUT or max(levels) > _ADAPTING * min(levels)

    def update(self, frames: Sequence[Frame]) -> Look | None:
        """A new look, if there is one."""
        self._next = frames[-1] if frames else self._next
        look = self._collect()
        last_s = self.latest.frame.time_s if self.latest else -math.inf
        if self._pending is None and self._next and self._next.time_s - last_s >= 0.8 * LOOK_PERIOD_S:
            self._pending = self._worker.submit(self._look, self._next, tuple(self._looks))
            self._next = None
        return self._collect() or look

    def forget(self) -> None:
        self._looks.clear()
        self._pending = self._next = None

    def _collect(self) -> Look | None:
        if self._pending is None or not self._pending.done():
            return None
        self._looks.append(self._pending.result())
        self._pending = None
        return self.latest

    def _look(self, frame: Frame, earlier: Sequence[Look]) -> Look:
        sparse = Frame(np.ascontiguousarray(frame.pixels[::8, ::8]), frame.time_s)
        scene = cv2.resize(as_srgb(sparse, self._optics), _THUMBNAIL, interpolation=cv2.INTER_AREA)
        unchanged = cv2.absdiff(scene, self._empty_scene).max() <= _STILL_SCENE_CODES
        if unchanged and frame.time_s < self._searched_s + _STILL_SCENE_RECHECK_S:
            return Look(frame)
        srgb = as_srgb(frame, self._optics)
        look = judge_look(frame, srgb, self._finder.near_faces(srgb), earlier, self._optics)
        self._empty_scene, self._searched_s = scene, -math.inf if look.face else frame.time_s
        return look
