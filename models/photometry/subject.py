"""Finds the face that is to be measured, and says what in its pose stands in the way."""

import numpy as np

from models.capture import Transfer
from models.face.face import Face
from models.face.finder import FaceFinder
from models.face.geometry import box_px, head_turn_deg
from models.srgb import to_linear, to_srgb

_MIN_EYE_GAP_PX = 28
_MAX_TURN_DEG = 30
_MAX_OUTSIDE_GAPS = 0.35


def find_subject(
    pixels: np.ndarray, transfer: Transfer, finder: FaceFinder, last_seen: Face | None
) -> Face | None:
    """In the frame as automatic exposure would have shown it. Without `last_seen`, the largest face."""
    brightest = np.quantile(to_linear(pixels[::8, ::8, 1], transfer), 0.98)
    gain = np.clip(0.4 / (brightest + 1e-6), 1, 30)
    levels = np.arange(np.iinfo(pixels.dtype).max + 1, dtype=pixels.dtype)
    rgb = to_srgb(to_linear(levels, transfer) * gain).take(pixels)
    return finder.track(rgb, last_seen) if last_seen else next(iter(finder.near_faces(rgb)), None)


def obstacle_to(face: Face | None, frame_shape: tuple[int, ...]) -> str:
    """Why this face cannot be measured, as a key of REASONS; or nothing."""
    if face is None:
        return "no_face"
    if face.eye_gap_px < _MIN_EYE_GAP_PX:
        return "too_far"
    left, top, right, bottom = box_px(face)
    outside_px = max(-left, -top, right - frame_shape[1], bottom - frame_shape[0])
    if outside_px > _MAX_OUTSIDE_GAPS * face.eye_gap_px:
        return "off_centre"
    return "turned_away" if max(map(abs, head_turn_deg(face))) > _MAX_TURN_DEG else ""
