"""Follows one face through a capture's frames, and gathers them into a picture for each pattern."""

from dataclasses import dataclass, field

import numpy as np

from models.capture import Optics, Pattern, Shot
from models.face.face import Face
from models.photometry.crop import Crop, blur
from models.photometry.lighting import face_position_mm, lit_area
from models.photometry.register import Registration
from models.photometry.surface import expected_surface

_MIN_LIKENESS = 0.8
_MAX_TRAVEL_GAPS = 0.5
_DIM = 0.6  # of the reference's light; an unlit frame that dim may be all noise, or lit from elsewhere
_ALIGNMENT_BLUR_PX = 0.45  # what interpolation does to the other frames, on average
_CLIPPED = 0.98


@dataclass(eq=False)
class Slot:
    """Successive frames of one pattern, summed on the reference's pixels."""

    pattern: Pattern
    picture_sum: np.ndarray
    room_sum: np.ndarray
    times_s: list[float] = field(default_factory=list)

    @property
    def picture(self) -> np.ndarray:
        return np.asarray(self.picture_sum / len(self.times_s))

    @property
    def room(self) -> np.ndarray:
        return np.asarray(self.room_sum / len(self.times_s))


class Track:
    def __init__(self, reference: Shot, face: Face, camera: Optics) -> None:
        self._transfer = camera.transfer
        self._crop = Crop.around(face)
        self._reference = reference
        self._picture = self._crop.cut(reference.pixels, camera.transfer)
        self.gap_rad = face.eye_gap_px / camera.focal_px
        self.position_mm = face_position_mm(face, camera, reference.pixels.shape)
        self.surface = expected_surface(self._crop.face_within(face), (self._crop.height, self._crop.width))
        self._registration = Registration(self._picture, self.surface)
        self._level = self._picture[self.surface.box].mean()
        self._peak = np.zeros_like(self._picture)
        self.slots: list[Slot] = []
        self.lost = False
        self.turn_rad = 0.0

    def add(self, shot: Shot) -> None:
        if shot is self._reference:
            picture = blur(self._picture, _ALIGNMENT_BLUR_PX)
        else:
            picture = self._follow(self._crop.cut(shot.pixels, self._transfer), shot.lit)
        np.maximum(self._peak, picture, out=self._peak)
        room = self._crop.room(shot.pixels, self._transfer)
        if not self.slots or self.slots[-1].pattern != shot.lit:
            self.slots.append(Slot(shot.lit, np.zeros_like(picture), np.zeros_like(room)))
        slot = self.slots[-1]
        slot.picture_sum += picture
        slot.room_sum += room
        slot.times_s.append(shot.t_s)

    def skin_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the cells that are wholly skin, and of those among them that no frame has clipped."""
        skin = self.surface.cells(self.surface.skin.astype(np.float32)) > 0.8
        clipped = self.surface.cells((self._peak > _CLIPPED).astype(np.float32)).sum(axis=-1) > 0.05
        return skin, skin & ~clipped

    def _follow(self, picture: np.ndarray, pattern: Pattern) -> np.ndarray:
        likeness = self._registration.follow(picture, _MIN_LIKENESS)
        if lit_area(pattern) or picture[self.surface.box].mean() > _DIM * self._level:
            self.lost |= likeness < _MIN_LIKENESS or self._registration.travel_gaps > _MAX_TRAVEL_GAPS
            self.turn_rad = max(self.turn_rad, self._registration.turn_rad)
        return self._registration.align(picture)
