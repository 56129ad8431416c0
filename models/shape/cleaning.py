"""Mian's cleaning of a scan: spikes, holes, smoothing, pose and resampling, with automatic landmarks."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.errors import Refusal
from models.face.face import Face
from models.face.finder import FaceFinder
from models.face.mesh import CLEAR_LOG_ODDS, log_odds
from models.matching.normalise import anchors_of
from models.shape.range_image import EYES_APART_PX, EYES_TO_LIPS_PX, FACE, RangeImage, grid_px
from models.shape.sheet import Sheet, sample
from models.surface import Surface
from models.vectors import unit

EYE_GAP_RANGE_MM = (40.0, 85.0)
MIN_COVERAGE = 0.75
_FLAT_MM = 4.0  # a face's depths spread by about 10
_SIDE_MM = 240
_EYES_ABOVE_MIDDLE_MM = 15.0
_SEARCH_SIDE_PX = 160
_WIDEST_SEARCH_MM = 640.0
_SMOOTHING_MM = 0.8
_QUARTER_TURN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
_UPRIGHT_DEG = 6.0  # after a larger turn, the landmarks are worth finding once more
# Landmarks where the face is flat enough for a small slip to leave the depth alone.
_LEFT, _RIGHT = [105, 108, 118, 50, 205, 61, 194, 145], [334, 337, 347, 280, 425, 291, 418, 374]
_FOREHEAD, _CHIN = [9, 151, 108, 337], [18, 200, 199, 201, 421]


@dataclass(frozen=True, eq=False)
class CleanScan:
    sheet: Sheet  # the whole head, upright and mended, in the range image's axes but for a shift
    shape: RangeImage
    reflectance: np.ndarray  # (SIZE, SIZE, 3) on the range image's grid
    landmarks_mm: np.ndarray  # (468, 3) the face mesh's points on the surface, in the range image's axes
    face: Face  # the same in the sheet's picture


def clean_scan(surface: Surface, finder: FaceFinder) -> CleanScan:
    """`surface` has z towards the viewer, and faces them to within about 40 degrees."""
    surface, sheet, face = _first_look(surface, finder)
    for _ in range(3):
        landmarks_mm = sheet.lift(face.mesh_px[:, :2])
        turn = _upright_axes(landmarks_mm)
        middle_mm = anchors_mm(landmarks_mm @ turn.T)[:2].mean(axis=0) - (0, _EYES_ABOVE_MIDDLE_MM, 0)
        surface = surface.moved(turn, -middle_mm)
        measured = Sheet.of(surface, _SIDE_MM)
        sheet = _repaired(measured)
        found = finder.track(sheet.picture(), sheet.face_at(landmarks_mm @ turn.T - middle_mm))
        if found is None:
            raise _no_face()
        face = found
        if np.trace(turn) > 1 + 2 * np.cos(np.radians(_UPRIGHT_DEG)):
            break
    return _resampled(sheet, face, measured.known)


def anchors_mm(landmarks_mm: np.ndarray) -> np.ndarray:
    """(3, 3) the eyes and the lips."""
    return np.asarray(landmarks_mm[[[33, 133], [362, 263], [13, 14]]].mean(axis=1))


def _repaired(sheet: Sheet) -> Sheet:
    dark = sheet.with_dark_holes().reflectance
    return replace(sheet.without_spikes().mended(), reflectance=dark)


def _first_look(surface: Surface, finder: FaceFinder) -> tuple[Surface, Sheet, Face]:
    low, high = np.percentile(surface.vertices_mm, [0.5, 99.5], axis=0)
    extent_mm = float((high - low)[:2].max())
    if not 60 < extent_mm < 5000:
        raise Refusal(
            "not_life_size", f"The scan is {extent_mm:.3g} mm across, which no head is. Export it in mm."
        )
    middle = (low + high) / 2 if extent_mm < _WIDEST_SEARCH_MM else np.median(surface.vertices_mm, axis=0)
    surface = surface.moved(np.eye(3), -middle)
    side_mm = min(1.25 * extent_mm, _WIDEST_SEARCH_MM)
    doubtful = []
    for _ in range(4):  # a rig's cameras may be mounted on their sides
        sheet = Sheet.of(surface, _SEARCH_SIDE_PX, _SEARCH_SIDE_PX / side_mm).with_dark_holes()
        for face in finder.near_faces(sheet.picture())[:1]:
            if log_odds(face) >= CLEAR_LOG_ODDS:
                return surface, sheet, face
            doubtful.append((surface, sheet, face))
        surface = surface.moved(_QUARTER_TURN)
    if not doubtful:
        raise _no_face()
    return max(doubtful, key=lambda found: log_odds(found[2]))


def _upright_axes(landmarks_mm: np.ndarray) -> np.ndarray:
    """Rows: the head's x, y and z.

    The paper takes the plane of the eyes and lips, which tips a face back as far as its lips stand out.
    The line from chin to forehead is steadier.
    """
    across = unit((landmarks_mm[_RIGHT] - landmarks_mm[_LEFT]).sum(axis=0))
    eyes = np.diff(anchors_mm(landmarks_mm)[:2], axis=0)[0]
    up = landmarks_mm[_FOREHEAD].mean(axis=0) - landmarks_mm[_CHIN].mean(axis=0)
    out = unit(np.cross(across, up))
    across = unit(eyes - out * (eyes @ out))
    return np.array([across, np.cross(out, across), out])


def _resampled(sheet: Sheet, face: Face, measured: np.ndarray) -> CleanScan:
    left, right, lips = sheet.lift(anchors_of(face))[:, :2]
    middle, gap_mm = (left + right) / 2, float(np.linalg.norm(right - left))
    if not EYE_GAP_RANGE_MM[0] < gap_mm < EYE_GAP_RANGE_MM[1]:
        raise Refusal(
            "not_life_size",
            f"The scan's eyes are {gap_mm:.0f} mm apart, where 55 to 72 is usual. "
            "Export it in mm, or calibrate the range finder again.",
        )
    across = (right - left) / gap_mm
    up = np.array([-across[1], across[0]])
    rates_mm = np.array([gap_mm / EYES_APART_PX, (middle - lips) @ up / EYES_TO_LIPS_PX], np.float32)
    axes = np.array([across, up])
    places_px = sheet.to_px(np.dstack(list(grid_px())) * rates_mm * (1, -1) @ axes + middle)
    coverage = float(sample(measured.astype(np.float32), places_px)[FACE].mean())
    if coverage < MIN_COVERAGE:
        raise Refusal(
            "partial_scan",
            f"The scan covers {coverage:.0%} of the face, and {MIN_COVERAGE:.0%} is needed. "
            "Scan again from the front, without glasses and with hair clear of the face.",
        )
    depth_mm, reflectance = (
        sample(cv2.GaussianBlur(image, (0, 0), blur_mm), places_px)
        for image, blur_mm in ((sheet.depth_mm, _SMOOTHING_MM), (sheet.reflectance, 0.6))
    )
    if depth_mm[FACE].std() < _FLAT_MM:
        raise Refusal("flat", "The scan is as flat as a picture. Scan the person.")
    level_mm = depth_mm[FACE].mean()
    lifted = sheet.lift(face.mesh_px[:, :2])
    landmarks_mm = np.column_stack([(lifted[:, :2] - middle) @ axes.T, lifted[:, 2] - level_mm])
    return CleanScan(sheet, RangeImage(depth_mm - level_mm, rates_mm), reflectance, landmarks_mm, face)


def _no_face() -> Refusal:
    return Refusal(
        "no_face",
        "No face was found in the scan. Scan a head that faces the range finder; "
        "a mesh needs z out of the face.",
    )
