"""What one frame says of the visitor: whether one face is near, steady and turned to the screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from device.kiosk.view import Hint
from drivers.camera.protocol import Frame
from models.capture import Optics
from models.face.face import Face
from models.face.geometry import box_px, head_turn_deg
from models.photometry.eyes import eyes_are_closed
from models.photometry.lighting import face_position_mm
from models.srgb import to_linear, to_srgb

NOTICED_MM = 900
NEAREST_MM, FURTHEST_MM = 220, 600  # judged from the gap between the eyes, so good to about 10%
_MAX_TURN_DEG = 28
_RIVAL_SIZE = 0.6  # of the nearest face
_STEADY_OVER_S = 0.045
_MAX_SPEED_MM_S = 45
_MAX_GROWTH_PER_S = 0.3


@dataclass(frozen=True, eq=False)
class Look:
    frame: Frame
    face: Face | None = None  # the nearest, if it is near enough to notice
    hint: Hint | None = None  # what stands in the way of an attempt
    distance_mm: float = math.inf
    highlights: float = 0.0  # the level of the face's brighter parts; 1 is the sensor's full scale

    @property
    def posed(self) -> bool:
        return self.face is not None and self.hint in (None, Hint.HOLD_STILL)

    @property
    def ready(self) -> bool:
        return self.face is not None and self.hint is None


def as_srgb(frame: Frame, optics: Optics) -> np.ndarray:
    pixels = frame.pixels
    if pixels.dtype != np.uint8:
        return to_srgb(to_linear(pixels, optics.transfer))
    if optics.transfer == "srgb":
        return pixels
    return cv2.LUT(pixels, to_srgb(np.linspace(0, 1, 256)))


def judge_look(
    frame: Frame, srgb: np.ndarray, faces: Sequence[Face], earlier: Sequence[Look], optics: Optics
) -> Look:
    """`faces` are largest first, and `earlier` looks oldest first."""
    height, width = frame.pixels.shape[:2]
    distance_mm = float(face_position_mm(faces[0], optics, (height, width))[2]) if faces else math.inf
    if distance_mm > NOTICED_MM:
        return Look(frame)
    face = faces[0]
    left, top, right, bottom = box_px(face)
    spare_px = 0.05 * (bottom - top)
    problems = {
        Hint.ONE_AT_A_TIME: len(faces) > 1 and faces[1].eye_gap_px > _RIVAL_SIZE * face.eye_gap_px,
        Hint.CLOSER: distance_mm > FURTHEST_MM,
        Hint.FURTHER: distance_mm < NEAREST_MM or bottom - top > height or right - left > width,
        Hint.CENTRE: min(left, top, width - right, height - bottom) < -spare_px,
        Hint.FACE_SCREEN: max(map(abs, head_turn_deg(face))) > _MAX_TURN_DEG,
        Hint.OPEN_EYES: eyes_are_closed(srgb, face),
        Hint.HOLD_STILL: not _is_steady(face, frame.time_s, earlier, distance_mm / optics.focal_px),
    }
    hint = next((hint for hint, found in problems.items() if found), None)
    x, y = np.clip(face.mesh_px[:, :2], 0, (width - 1, height - 1)).astype(int).T
    highlights = float(np.sort(to_linear(frame.pixels[y, x].max(axis=1), optics.transfer))[-len(x) // 10])
    return Look(frame, face, hint, distance_mm, highlights)


def _is_steady(face: Face, time_s: float, earlier: Sequence[Look], mm_per_px: float) -> bool:
    before = next((look for look in reversed(earlier) if time_s - look.frame.time_s >= _STEADY_OVER_S), None)
    if before is None or before.face is None:
        return False
    elapsed_s = time_s - before.frame.time_s
    now, then = face.mesh_px[:, :2], before.face.mesh_px[:, :2]
    moved_mm = float(np.linalg.norm((now - then).mean(axis=0))) * mm_per_px
    growth = abs(math.log(now.var(axis=0).sum() / then.var(axis=0).sum())) / 2
    return moved_mm <= _MAX_SPEED_MM_S * elapsed_s and growth <= _MAX_GROWTH_PER_S * elapsed_s
