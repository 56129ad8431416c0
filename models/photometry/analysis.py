"""Liveness, and the pictures for recognition, from the same pixels of one capture."""

from dataclasses import dataclass

import numpy as np

from models.capture import Capture, Optics, Screen, Shot
from models.face.face import Face
from models.face.finder import FaceFinder
from models.photometry.budget import MIN_SHARE
from models.photometry.colour_code import CODED_PATTERNS, bits_shown
from models.photometry.eyes import eyes_are_closed
from models.photometry.lighting import light_lux, lit_area
from models.photometry.measure import Measures, measure
from models.photometry.portrait import sighting_of
from models.photometry.reasons import REASONS
from models.photometry.showing import showing_of
from models.photometry.steady import steady
from models.photometry.subject import find_subject, obstacle_to
from models.photometry.track import Track
from models.photometry.verdict import judge
from models.sighting import Sighting
from models.verdicts import Liveness

_MAX_TURNING_RAD, _NOTABLE_TURNING_RAD = 0.12, 0.025  # in the course of a capture
_MIN_UNCLIPPED = 0.6
_MAX_LOOKS = 4  # lit frames in which a face is sought before giving up


@dataclass(frozen=True, eq=False)
class Analysis:
    liveness: Liveness
    reason: str  # a key of REASONS
    message: str
    sighting: Sighting | None = None  # only if live
    room_lux: float | None = None  # a rough estimate, from how much the screen added
    position_mm: np.ndarray | None = None  # of the face that was judged, in the camera's axes
    measures: Measures | None = None  # None if the analysis stopped before it could measure
    separated: Sighting | None = None  # what was seen, live or not: for reports, never for recognition


def analyse(capture: Capture, finder: FaceFinder) -> Analysis:
    analyser = Analyser(capture.screen, capture.camera, finder)
    for shot in capture.shots:
        analyser.add(shot)
    return analyser.conclude()


class Analyser:
    """Is fed shots in their order as they arrive, so that little is left to do after the last."""

    def __init__(self, screen: Screen, camera: Optics, finder: FaceFinder, face: Face | None = None) -> None:
        """`face` is where the visitor was just seen; without it, the largest face is taken."""
        self._screen, self._camera, self._finder, self._last_seen = screen, camera, finder, face
        self._waiting: list[Shot] = []
        self._track: Track | None = None
        self._obstacle = "too_few_directions"  # why there is no track; so far, no frame has been lit
        self._looks = 0

    def add(self, shot: Shot) -> None:
        if self._track:
            self._track.add(shot)
        elif self._looks < _MAX_LOOKS:
            self._waiting.append(shot)
            if lit_area(shot.lit):  # in a dark room, only a lit frame shows the face
                self._start(shot)

    def conclude(self) -> Analysis:
        track = self._track
        if track is None:
            return _stopped(self._obstacle)
        if track.lost or track.turn_rad > _MAX_TURNING_RAD:
            return _stopped("moved")
        patterns = [slot.pattern for slot in track.slots]
        if 0 < sum(bits_shown(pattern) is not None for pattern in patterns) < CODED_PATTERNS:
            return _stopped("frames_missing")
        skin, usable = track.skin_cells()
        if usable.sum() <= _MIN_UNCLIPPED * skin.sum():
            return _stopped("overexposed")
        return self._weigh(track, usable)

    def _start(self, shot: Shot) -> None:
        self._looks += 1
        face = find_subject(shot.pixels, self._camera.transfer, self._finder, self._last_seen)
        self._obstacle = obstacle_to(face, shot.pixels.shape)
        if face and not self._obstacle:
            self._track = Track(shot, face, self._camera)
            for earlier in self._waiting:
                self._track.add(earlier)
            self._waiting.clear()

    def _weigh(self, track: Track, usable: np.ndarray) -> Analysis:
        slots, surface = track.slots, track.surface
        patterns = [slot.pattern for slot in slots]
        pictures, rooms = np.array([slot.picture for slot in slots]), np.array([slot.room for slot in slots])
        times_s = np.array([np.mean(slot.times_s) for slot in slots])
        colour_lux = [light_lux(p, self._screen, self._camera.offset_mm, track.position_mm) for p in patterns]
        skin_rgb = surface.cells(pictures.mean(axis=0))[usable].mean(axis=0) + 1e-9
        showing = showing_of(patterns, times_s, np.array(colour_lux), skin_rgb)
        if showing is None:
            return _stopped("too_few_directions")

        steadied = steady(pictures, rooms, np.array([lit_area(pattern) for pattern in patterns]), surface)
        measures = measure(steadied, showing, surface, usable, track.gap_rad)
        reason = judge(measures)
        if reason in ("flat", "partly_flat") and track.turn_rad > _NOTABLE_TURNING_RAD:
            reason = "moved"  # turning in the room's light can undo the screen's shading
        seen = sighting_of(steadied.pictures, showing, surface, self._finder)
        if reason == "live" and eyes_are_closed(seen.portrait, seen.face):
            reason = "eyes_closed"
        liveness, message = REASONS[reason]
        room_lux = showing.typical_lux * (1 / min(max(measures.share, MIN_SHARE / 10), 1.0) - 1)
        sighting = seen if liveness is Liveness.LIVE else None
        return Analysis(liveness, reason, message, sighting, room_lux, track.position_mm, measures, seen)


def _stopped(reason: str) -> Analysis:
    liveness, message = REASONS[reason]
    return Analysis(liveness, reason, message)
