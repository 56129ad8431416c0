"""Finds faces, in camera frames and in photos."""

from dataclasses import replace

import numpy as np

from models.errors import Refusal
from models.face.detector import Detector
from models.face.face import Face
from models.face.mesh import MeshFitter, face_window
from models.face.quality import TO_ENROL, TO_IDENTIFY, check_quality
from models.face.search import PhotoSearch
from models.face.subject import choose_subject
from models.face.window import overview

_MIN_SCORE = 0.5
_MAX_NEAR_FACES = 4
_WIDE_FRAME = 1.5  # long side over short side


class FaceFinder:
    """Takes (H, W, 3) uint8 sRGB. Keeps no state, so threads can share one."""

    def __init__(self, detector: Detector, fitter: MeshFitter) -> None:
        self._detector = detector
        self._fitter = fitter

    def near_faces(self, rgb: np.ndarray) -> list[Face]:
        """The roughly upright faces near the camera, largest first."""
        window, short_px = overview(rgb), min(rgb.shape[:2])
        found = self._detector.detect(rgb, window, _MIN_SCORE)
        if not found and window.side_px >= _WIDE_FRAME * short_px:
            found = self._detector.detect(rgb, replace(window, side_px=short_px), _MIN_SCORE)
        boxes = sorted((each.box for each in found), key=lambda box: -box.side_px)[:_MAX_NEAR_FACES]
        faces = (self._fitter.settle(rgb, box) for box in boxes)
        return sorted((face for face in faces if face.score > _MIN_SCORE), key=lambda face: -face.eye_gap_px)

    def track(self, rgb: np.ndarray, face: Face) -> Face | None:
        """The same face in a later frame, by the mesh alone; None if it has gone."""
        moved = self._fitter.fit(rgb, face_window(face))
        return moved if moved.score > _MIN_SCORE else None

    def subject(self, rgb: np.ndarray, for_enrolment: bool = False) -> Face:
        """The face that a photo is of, or a Refusal that says what is wrong with the photo."""
        standard = TO_ENROL if for_enrolment else TO_IDENTIFY
        search = PhotoSearch(self._detector, self._fitter, rgb)
        if faces := search.faces():
            face = choose_subject(faces, (rgb.shape[1], rgb.shape[0]))
            check_quality(rgb, face, standard)
            return face
        if doubtful := search.doubtful_face():
            check_quality(rgb, doubtful, standard)  # blur or the picture's edge may be why it is in doubt
        raise Refusal("no_face", "No face was found. Use a sharp photo of one person who faces the camera.")
