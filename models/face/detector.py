"""BlazeFace (Bazarevsky et al. 2019): finds faces that span about a seventh to all of a window."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.export.runtime import Session
from models.face.window import Window, resample

_SIZE = 128
_SAME_FACE_OVERLAP = 0.3
_MESH_PER_BOX = 1.08  # the mesh takes in the forehead, which the network's box does not


def _anchors(cells: int, per_cell: int) -> np.ndarray:
    centres = (np.arange(cells) + 0.5) * _SIZE / cells - 0.5
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(per_cell, axis=0)


_ANCHORS_PX = np.concatenate([_anchors(16, 2), _anchors(8, 6)])


@dataclass(frozen=True)
class Detection:
    box: Window  # about as large as the mesh, turned with the eyes
    score: float


class Detector:
    def __init__(self, session: Session) -> None:
        self._session = session

    def detect(self, rgb: np.ndarray, window: Window, min_score: float) -> list[Detection]:
        """The faces in a window, surest first."""
        cut = resample(rgb, window.to_picture(_SIZE), _SIZE)
        boxes, logits = self._session.run(None, {"image": cut[None]})
        likely = np.flatnonzero(logits > math.log(min_score / (1 - min_score)))
        if not len(likely):
            return []
        scores = 1 / (1 + np.exp(-logits.ravel()[likely]))
        boxes = boxes[0, likely, :8]  # centre, size, one eye, the other
        boxes[:, :2] += _ANCHORS_PX[likely]
        return [
            _detection(scores[group] @ boxes[group] / scores[group].sum(), float(scores[group].max()), window)
            for group in _groups(boxes[:, :4].tolist(), scores.tolist())
        ]


def _groups(boxes: list[list[float]], scores: list[float]) -> Iterator[list[int]]:
    """The boxes that overlap the surest one, then likewise of the rest. There are too few to repay NumPy."""
    left = list(range(len(boxes)))
    while left:
        best = max(left, key=scores.__getitem__)
        same = [one for one in left if one == best or _overlap(boxes[one], boxes[best]) > _SAME_FACE_OVERLAP]
        yield same
        left = [one for one in left if one not in same]


def _overlap(box: list[float], other: list[float]) -> float:
    """Intersection over union of two boxes, each as centre and size."""
    (x, y, width, height), (other_x, other_y, other_width, other_height) = box, other
    across = min((width + other_width) / 2 - abs(x - other_x), width, other_width)
    down = min((height + other_height) / 2 - abs(y - other_y), height, other_height)
    if across <= 0 or down <= 0:
        return 0
    return across * down / (width * height + other_width * other_height - across * down)


def _detection(box: np.ndarray, score: float, window: Window) -> Detection:
    x, y, width, height, x0, y0, x1, y1 = box.tolist()
    x_px, y_px = (window.to_picture(_SIZE) @ (x, y, 1)).tolist()
    side_px = _MESH_PER_BOX * max(width, height) * window.side_px / _SIZE
    return Detection(Window(x_px, y_px, side_px, window.roll_rad + math.atan2(y1 - y0, x1 - x0)), score)
