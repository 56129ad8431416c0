"""Decides whose photo it is."""

import numpy as np

from models.errors import Refusal
from models.face.face import Face
from models.face.geometry import in_picture
from models.face.mesh import CLEAR_LOG_ODDS, face_window, log_odds
from models.face.search import RIVAL_SIZE

_CENTRAL = 0.12  # of the picture's width and height, from its middle
_RIVAL_SIZE_BESIDE_CENTRAL = 0.8
_WHOLE, _MOSTLY_INSIDE = 0.97, 0.75  # shares of the mesh inside the picture


def choose_subject(faces: list[Face], size_px: tuple[int, int]) -> Face:
    """The face that the photographer meant, in a picture of this width and height."""
    if len(faces) == 1:
        return faces[0]
    boxes = [face_window(face) for face in faces]
    sizes = np.array([box.side_px for box in boxes])
    off_centre = np.abs(np.array([(box.x_px, box.y_px) for box in boxes]) / size_px - 0.5).max(axis=1)
    inside = np.array([in_picture(face.mesh_px, size_px).mean() for face in faces])
    best = int(np.argmax(sizes * inside * (1 - off_centre)))
    # Beside a face that was framed in the middle, one that is smaller, cut or half hidden is a bystander.
    if off_centre[best] <= _CENTRAL:
        clear = np.array([log_odds(face) >= CLEAR_LOG_ODDS for face in faces])
        comparable = (sizes >= _RIVAL_SIZE_BESIDE_CENTRAL * sizes[best]) & (inside >= _WHOLE) & clear
    else:
        comparable = (sizes >= RIVAL_SIZE * sizes[best]) & (inside >= _MOSTLY_INSIDE)
    comparable[best] = False
    if comparable.any():
        raise Refusal("several_faces", "There are two or more faces of similar size. Crop it to one person.")
    return faces[best]
