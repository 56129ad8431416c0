"""Cuts the face as embedding networks expect it."""

import numpy as np

from models.face.face import MOUTH_CORNERS, NOSE_TIP, Face
from models.face.window import resample

CROP_SIZE = 112
# ArcFace's five points (Deng et al. 2019) as x + iy: the eyes, the tip of the nose, the corners of the mouth.
_TEMPLATE_PX = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j]
)
_TEMPLATE_PX -= 0.8j  # the mesh's points serve SFace best a little higher (calibrated on LFW)


def embedding_crop(rgb: np.ndarray, face: Face) -> np.ndarray:
    """(112, 112, 3) uint8, by the similarity that brings five landmarks nearest to the template."""
    points = np.concatenate([face.eyes_px, face.mesh_px[[NOSE_TIP, *MOUTH_CORNERS], :2]]) @ np.array([1, 1j])
    centred = points - points.mean()
    turn = np.vdot(centred, centred) / np.vdot(centred, _TEMPLATE_PX)
    shift = points.mean() - turn * _TEMPLATE_PX.mean()
    to_picture = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return resample(rgb, to_picture, CROP_SIZE)
