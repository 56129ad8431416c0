"""Searches a photo for faces of any size and any way up, from large to small."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from models.face.detector import Detection, Detector
from models.face.face import Face
from models.face.mesh import CLEAR_LOG_ODDS, MeshFitter, face_window, log_odds
from models.face.window import Window, overview

RIVAL_SIZE = 0.6  # of the largest face; smaller ones are background

_SMALLEST_SHARE = 0.14  # of a window's side: the smallest face that the detector finds reliably
_TILE_STRIDE = 0.7  # faces too large for the overlap were found at the scale before
_MIN_TILE_PX = 120
_MAX_TILES = 600  # at one scale
_MAX_CANDIDATES = 12  # at one scale
_CANDIDATE_SCORE = 0.4  # low, because faces on their side or upside down score little
_DOUBTFUL_SCORE = 0.62


@dataclass(frozen=True)
class _Evidence:
    """Both networks' opinions of a face. Each is fooled at times, but by different things."""

    detector_score: float
    mesh_log_odds: float

    def meets(self, bar: "_Evidence") -> bool:
        return self.detector_score >= bar.detector_score and self.mesh_log_odds >= bar.mesh_log_odds


_BEYOND_DOUBT = _Evidence(0.84, CLEAR_LOG_ODDS)
_ENOUGH_IF_LARGE = _Evidence(0.5, 5)
_ENOUGH_IN_A_TILE = _Evidence(0.7, 9)  # hundreds of tiles give chance more tries
_UPRIGHT_ROLL_RAD = 0.5
_UPRIGHT_LOG_ODDS = 3  # most photos are the right way up


class PhotoSearch:
    def __init__(self, detector: Detector, fitter: MeshFitter, rgb: np.ndarray) -> None:
        self._detector = detector
        self._fitter = fitter
        self._rgb = rgb

    def faces(self) -> list[Face]:
        """The largest face and those that rival it in size."""
        found: list[tuple[Face, Window]] = []
        largest_px = roll_rad = 0.0
        for tiles, bar in self._scales():
            for candidate in self._candidates(tiles, roll_rad):
                if candidate.box.side_px < 0.8 * RIVAL_SIZE * largest_px or _known(candidate.box, found):
                    continue
                if (face := self._verify(candidate, bar)) and not _known(box := face_window(face), found):
                    found.append((face, box))
                    if box.side_px > largest_px:
                        largest_px, roll_rad = box.side_px, box.roll_rad
            if RIVAL_SIZE * largest_px >= _SMALLEST_SHARE * tiles[0].side_px:
                break
        return [face for face, _ in found]

    def doubtful_face(self) -> Face | None:
        """What the detector alone takes for a large face: good only for explaining a refusal."""
        found = self._detector.detect(self._rgb, overview(self._rgb), _DOUBTFUL_SCORE)
        return self._fitter.fit(self._rgb, found[0].box) if found else None

    def _scales(self) -> Iterator[tuple[list[Window], _Evidence]]:
        whole = overview(self._rgb)
        yield [whole], _ENOUGH_IF_LARGE
        yield [replace(whole, side_px=1.5 * whole.side_px)], _ENOUGH_IF_LARGE  # for a crop inside the face
        height, width = self._rgb.shape[:2]
        side_px = whole.side_px / 2
        while side_px >= _MIN_TILE_PX:
            columns, rows = _tile_centres(width, side_px), _tile_centres(height, side_px)
            if len(columns) * len(rows) > _MAX_TILES:
                return
            yield [Window(x, y, side_px) for y in rows for x in columns], _ENOUGH_IN_A_TILE
            side_px /= 2

    def _candidates(self, tiles: list[Window], roll_rad: float) -> list[Detection]:
        quarter_turns_rad = round(roll_rad / (math.pi / 2)) * math.pi / 2
        turned = (replace(tile, roll_rad=quarter_turns_rad) for tile in tiles)
        found = [each for tile in turned for each in self._detector.detect(self._rgb, tile, _CANDIDATE_SCORE)]
        return sorted(found, key=lambda each: -each.score)[:_MAX_CANDIDATES]

    def _verify(self, candidate: Detection, bar: _Evidence) -> Face | None:
        best, best_log_odds = None, -math.inf
        for detection in chain([candidate], self._closer_looks(candidate.box)):
            if detection.score < bar.detector_score:
                continue
            face = self._fitter.settle(self._rgb, detection.box)
            evidence = _Evidence(detection.score, log_odds(face))
            favoured = evidence.mesh_log_odds + _UPRIGHT_LOG_ODDS * _is_upright(detection.box)
            if evidence.meets(bar) and favoured > best_log_odds:
                best, best_log_odds = face, favoured
            if detection is candidate and _is_upright(candidate.box) and evidence.meets(_BEYOND_DOUBT):
                break
        return best

    def _closer_looks(self, box: Window) -> Iterator[Detection]:
        """The same face, as the detector sees it at a good size in each of four quarter turns."""
        for turn in range(4):
            window = Window(box.x_px, box.y_px, 2.2 * box.side_px, turn * math.pi / 2)
            found = self._detector.detect(self._rgb, window, _CANDIDATE_SCORE)
            yield from [each for each in found if _same_place(each.box, box)][:1]


def _tile_centres(length_px: int, side_px: float) -> list[float]:
    spare_px = max(length_px - side_px, 0)
    count = math.ceil(spare_px / (_TILE_STRIDE * side_px)) + 1
    return [float(centre) for centre in (length_px - 1) / 2 + np.linspace(-0.5, 0.5, count) * spare_px]


def _is_upright(box: Window) -> bool:
    return abs(math.remainder(box.roll_rad, math.tau)) < _UPRIGHT_ROLL_RAD


def _same_place(one: Window, other: Window) -> bool:
    return math.hypot(one.x_px - other.x_px, one.y_px - other.y_px) < max(one.side_px, other.side_px) / 2


def _known(box: Window, found: list[tuple[Face, Window]]) -> bool:
    return any(_same_place(box, known) for _, known in found)
