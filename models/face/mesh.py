"""MediaPipe's face mesh (Kartynnik et al. 2019): 468 points in 3D from a window round a face."""

import math
from dataclasses import replace

import numpy as np

from models.export.runtime import Session
from models.face.face import OUTER_EYE_CORNERS, Face
from models.face.window import Window, resample

CLEAR_LOG_ODDS = 14  # more than a half-hidden or upside-down face gets

_SIZE = 192
_MAX_PASSES = 3
_MARGIN = 1.5  # the network was trained on windows this many times the face's box
_SETTLED = 0.1  # the shift and growth, in sides, and the turn, in radians, that call for no further pass


def face_window(face: Face) -> Window:
    """The square that just holds the mesh, turned with the eyes."""
    left, right = OUTER_EYE_CORNERS
    across = face.mesh_px[right, :2] - face.mesh_px[left, :2]
    roll_rad = math.atan2(across[1], across[0])
    cos, sin = math.cos(roll_rad), math.sin(roll_rad)
    to_upright = np.array([[cos, sin], [-sin, cos]])
    upright = to_upright @ face.mesh_px[:, :2].T
    low, high = upright.min(axis=1), upright.max(axis=1)
    x_px, y_px = ((low + high) / 2 @ to_upright).tolist()
    return Window(x_px, y_px, float((high - low).max()), roll_rad)


def log_odds(face: Face) -> float:
    """The network's raw output: about 20 for a clear face, and below 5 for anything else."""
    return math.log(max(face.score, 1e-16) / max(1 - face.score, 1e-16))


class MeshFitter:
    def __init__(self, session: Session) -> None:
        self._session = session

    def fit(self, rgb: np.ndarray, box: Window) -> Face:
        """There is always a mesh; its score is the network's belief, 0 to 1, that a face is there."""
        window = replace(box, side_px=box.side_px * _MARGIN)
        to_picture = window.to_picture(_SIZE)
        cut = resample(rgb, to_picture, _SIZE)
        points, logit = self._session.run(None, {"image": cut[None]})
        mesh_px = points.reshape(-1, 3)
        mesh_px[:, :2] = (mesh_px[:, :2] - 0.5) @ to_picture[:, :2].T + to_picture[:, 2]
        mesh_px[:, 2] *= window.side_px / _SIZE
        return Face(mesh_px, (1 + math.tanh(logit.item() / 2)) / 2)

    def settle(self, rgb: np.ndarray, box: Window) -> Face:
        """Fit from a detector's rough box, and again while the mesh shows that the box was far off."""
        for _ in range(_MAX_PASSES):
            face = self.fit(rgb, box)
            fitted = face_window(face)
            misfit = max(
                math.hypot(fitted.x_px - box.x_px, fitted.y_px - box.y_px) / box.side_px,
                abs(fitted.side_px / box.side_px - 1),
                abs(math.remainder(fitted.roll_rad - box.roll_rad, math.tau)),
            )
            if misfit < _SETTLED or face.score < 0.01:
                break
            box = fitted
        return face
