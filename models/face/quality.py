"""Decides whether a face in a photo is good enough to use."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from models.errors import Refusal
from models.face.align import embedding_crop
from models.face.face import MOUTH_CORNERS, NOSE_TIP, Face
from models.face.geometry import head_turn_deg, in_picture

_UPPER_EYELIDS = [159, 386]
_FEATURES = [*_UPPER_EYELIDS, NOSE_TIP, *MOUTH_CORNERS]


@dataclass(frozen=True)
class Standard:
    min_eye_gap_px: float
    min_sharpness: float
    max_turn_deg: float


TO_IDENTIFY = Standard(min_eye_gap_px=16, min_sharpness=1.7, max_turn_deg=70)
TO_ENROL = Standard(min_eye_gap_px=22, min_sharpness=1.9, max_turn_deg=55)  # a poor template lasts for years


def check_quality(rgb: np.ndarray, face: Face, standard: Standard) -> None:
    if not in_picture(face.mesh_px[_FEATURES], rgb.shape[1::-1]).all():
        raise Refusal("face_cut_off", "The picture's edge cuts off the face. Use one with the whole face.")
    eye_gap_px = math.dist(*face.eyes_in_depth_px)  # so that a turned head does not seem smaller
    if eye_gap_px < standard.min_eye_gap_px:
        raise Refusal(
            "face_too_small",
            f"The face is too small: the eyes are {int(eye_gap_px)} pixels apart, and "
            f"{standard.min_eye_gap_px:.0f} are needed. Use a closer or larger photo.",
        )
    if sharpness(embedding_crop(rgb, face)) < standard.min_sharpness:
        raise Refusal("blurred", "The face is blurred. Use a sharper photo.")
    if np.hypot(*head_turn_deg(face)) > standard.max_turn_deg:
        raise Refusal("turned_away", "The head is turned too far. Use a photo taken from the front.")


def sharpness(crop: np.ndarray) -> float:
    """Fine over coarse detail between brows and mouth, whatever the contrast: 3 is usual, 1.3 a smear.

    The poorer of across and down counts, because a shaken camera blurs only one way.
    """
    grey = cv2.cvtColor(crop[24:, 16:96], cv2.COLOR_RGB2GRAY).astype(np.float32)
    scales = np.stack([cv2.GaussianBlur(grey, (0, 0), px)[11:-11, 11:-11] for px in (1.0, 2.5)])
    fine, coarse = np.transpose([np.diff(scales, 2, axis=axis).std(axis=(1, 2)) for axis in (1, 2)])
    return float((fine / (coarse + 1e-3)).min())
