"""Two ways to run the face loop: with the camera and the analysis on threads, or all in one."""

import gc
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

import cv2

from device.attempt.booth import IDLE_PERIOD_S
from device.attempt.face_loop import Inputs
from device.link import Orders, Report
from drivers.clock import Clock, SystemClock
from drivers.errors import DeviceError
from service.terminal.face_parts import FaceParts
from service.terminal.heap import HeapTrimmer

Result = TypeVar("Result")

_READ_S = 0.02  # the camera's thread looks for new requests this often
_SWITCH_INTERVAL_S = 0.001  # Python's usual 5 ms would let the analysis make a pattern miss its refresh
_STALLED_S = 30.0
_INLINE_TURN_S = 0.005


class ThreadedRunner(Executor):
    """The camera's thread and the analysis's, each of which wakes the main one when it has something."""

    def __init__(self, parts: FaceParts) -> None:
        self._clock = SystemClock()
        self._news, self._stop = threading.Semaphore(0), threading.Event()
        self._unfinished: deque[tuple[Future[Any], float]] = deque()
        self._analysis = ThreadPoolExecutor(1, "analysis")
        self._loop, self._feed = parts.assemble(self._clock, self)
        self._trimmer = HeapTrimmer()
        self._usual_interval_s = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        gc.freeze()  # a full collection of all that is loaded would stall a challenge for several refreshes
        cv2.setNumThreads(1)  # three threads are at work already, on pictures too small to share out
        self._camera = threading.Thread(target=self._pump, name="camera", daemon=True)
        self._camera.start()

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        work = self._analysis.submit(fn, *args, **kwargs)
        work.add_done_callback(lambda _: self.wake())
        self._unfinished.append((work, self._clock.now_s()))
        return work

    def wake(self) -> None:
        self._news.release()

    def wait(self) -> None:
        self._trimmer.step(self._clock.now_s(), idle=self._feed.period_s >= IDLE_PERIOD_S)
        self._news.acquire(timeout=max(self._loop.wake_s - self._clock.now_s(), 0))

    def step(self, orders: Orders) -> list[Report]:
        while self._unfinished and self._unfinished[0][0].done():
            self._unfinished.popleft()
        if self._unfinished and self._clock.now_s() > self._unfinished[0][1] + _STALLED_S:
            message = f"A face has been in analysis for {_STALLED_S:g} s. Check the load and the memory."
            raise DeviceError("analysis_stalled", message)
        return self._loop.step(Inputs(orders, self._feed.take()), self._clock.now_s())

    def close(self) -> None:
        self._stop.set()
        self._analysis.shutdown(wait=False, cancel_futures=True)
        self._camera.join(1.0)  # a camera that has hung is left behind
        sys.setswitchinterval(self._usual_interval_s)
        gc.unfreeze()

    def _pump(self) -> None:
        while not (self._stop.is_set() or self._feed.failed):
            if self._feed.pump(_READ_S):
                self.wake()


class InlineRunner:
    """In the caller's thread, for a virtual clock."""

    def __init__(self, parts: FaceParts, clock: Clock) -> None:
        self._clock = clock
        self._loop, self._feed = parts.assemble(clock, _AtOnce())

    def step(self, orders: Orders) -> list[Report]:
        """Sleep until the next turn is due, and take it."""
        turn_s = max(self._feed.period_s / 2, _INLINE_TURN_S)
        self._clock.sleep(min(self._loop.wake_s - self._clock.now_s(), turn_s))
        while self._feed.pump(0):
            pass
        return self._loop.step(Inputs(orders, self._feed.take()), self._clock.now_s())


class _AtOnce(Executor):
    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        done: Future[Result] = Future()
        done.set_result(fn(*args, **kwargs))
        return done
