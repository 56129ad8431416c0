"""Makes the bench follow the stage file."""

import logging
import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

from device.attempt.challenge import draw_challenge
from drivers.clock import Clock
from drivers.sim import attacks
from drivers.sim.bench import Bench
from drivers.sim.heads import closed_eyes
from drivers.sim.record import record
from drivers.sim.scene import STILL, Actor, Motion, Room, Scene
from drivers.sim.surface import Surface
from models.capture import Capture
from models.errors import GatelightError, Refusal
from models.face.finder import FaceFinder
from service.capture_folder import read_capture
from service.lab.mesh_visitors import scanned_visitor
from service.lab.portraits import portrait_path, portrait_visitor
from service.lab.stage import STAGE_FILE, Stage, read_stage
from service.pretrained.load import load_networks

LOOK_EVERY_S = 0.02
BEND_MM = 30.0
PHONE_NEARNESS = 0.42  # of the stage's distance, at which its small face looks life-size
CUES = {"touches", "camera_fault", "screen_vanished"}  # changing these leaves the scene as it is

log = logging.getLogger(__name__)


class Director:
    def __init__(self, bench: Bench, state_folder: Path, clock: Clock, finder: FaceFinder | None) -> None:
        self._bench, self._folder, self._clock, self._finder = bench, state_folder, clock, finder
        self._lock = Lock()
        self._next_look_s = -math.inf
        self._version = self._file_version()
        self._head = lru_cache(maxsize=6)(self._build_head)
        # Taps were meant for whoever was running when they were written.
        self._apply(read_stage(state_folder).model_copy(update={"touches": ()}), None)

    def follow(self) -> None:
        """Called from the camera's thread and the screen's. A bad file leaves the last stage standing."""
        if self._clock.now_s() < self._next_look_s or not self._lock.acquire(blocking=False):
            return
        try:
            self._next_look_s = self._clock.now_s() + LOOK_EVERY_S
            if (version := self._file_version()) != self._version:
                self._version = version
                self._apply(read_stage(self._folder), self._stage)
        except GatelightError as error:
            log.warning("The stage is unchanged. %s", error)
        finally:
            self._lock.release()

    def _file_version(self) -> tuple[int, int, int] | None:
        try:
            status = (self._folder / STAGE_FILE).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _apply(self, stage: Stage, before: Stage | None) -> None:
        if before is None or stage.model_dump(exclude=CUES) != before.model_dump(exclude=CUES):
            room = Room(
                stage.lux,
                stage.azimuth_deg,
                stage.elevation_deg,
                flicker_hz=stage.flicker_hz,
                flicker_depth=stage.flicker_depth,
            )
            self._bench.stage(Scene(self._actors(stage, stage.who) if stage.who else (), room))
        self._stage = stage
        self._bench.camera.fault = stage.camera_fault
        self._bench.display.vanished = stage.screen_vanished
        for x, y in stage.touches:
            self._bench.display.tap(x, y)

    def _actors(self, stage: Stage, who: str) -> tuple[Actor, ...]:
        head = self._head(who, stage.tone)
        head = closed_eyes(head) if stage.eyes_closed else head
        turns_away_s = math.inf if stage.turns_away_s is None else stage.turns_away_s
        actor = Actor(
            head, stage.distance_mm, stage.offset_mm, Motion(stage.drift_mm_s), turns_away_s=turns_away_s
        )
        match stage.shown_as:
            case "cut_out" | "beside":
                arrange = attacks.photo_beside if stage.shown_as == "beside" else attacks.behind_cut_out
                return arrange(head, replace(actor, surface=self._head(stage.other, stage.tone)))
            case "print" | "bent_print":
                actor = replace(
                    actor, surface=attacks.paper_print(head, BEND_MM * (stage.shown_as != "print"))
                )
            case "tablet":
                actor = replace(actor, surface=attacks.tablet(head))
            case "replay":
                actor = replace(actor, surface=attacks.tablet(self._recording(stage, head)))
            case "phone":
                actor = replace(
                    actor, surface=attacks.phone(head), distance_mm=stage.distance_mm * PHONE_NEARNESS
                )
        if stage.swaps_s is None:
            return (actor,)
        return attacks.swapped(actor, self._head(stage.other, stage.tone), stage.swaps_s)

    def _recording(self, stage: Stage, head: Surface) -> Capture:
        if stage.capture:
            return read_capture(self._folder / stage.capture)
        dim_room = Scene((Actor(head, motion=STILL),), Room(lux=100))
        return record(dim_room, ((), *draw_challenge()), self._bench.camera.spec, self._bench.display.spec)

    def _build_head(self, who: str, tone: float | None) -> Surface:
        path = self._folder / portrait_path(who)
        if path.is_dir():
            from service.lab.yaleb import relit_visitor  # which loads scipy

            return relit_visitor(path, tone)
        if path.suffix.lower() == ".obj":
            return scanned_visitor(path, tone)
        self._finder = self._finder or load_networks(fetch=False).finder
        try:
            return portrait_visitor(path, self._finder, tone)
        except Refusal as error:
            raise Refusal(error.reason, f"The stage names {path}. {error}") from error
