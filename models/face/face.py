"""A face found in a picture."""

from dataclasses import dataclass

import numpy as np

# Points of the mesh. Pairs have the picture's left first.
OUTER_EYE_CORNERS, INNER_EYE_CORNERS = [33, 263], [133, 362]
NOSE_TIP = 4
MOUTH_CORNERS = [61, 291]


@dataclass(frozen=True, eq=False)
class Face:
    mesh_px: np.ndarray  # (468, 3) float32: x right, y down, z away from the camera, all in pixels
    score: float

    @property
    def eyes_in_depth_px(self) -> np.ndarray:
        """(2, 3) centres of the eyes, the picture's left first."""
        centres: np.ndarray = (self.mesh_px[OUTER_EYE_CORNERS] + self.mesh_px[INNER_EYE_CORNERS]) / 2
        return centres

    @property
    def eyes_px(self) -> np.ndarray:
        """(2, 2) the same, in the picture."""
        return self.eyes_in_depth_px[:, :2].copy()

    @property
    def lips_px(self) -> np.ndarray:
        """(2,) centre of the lips."""
        centre: np.ndarray = self.mesh_px[[13, 14], :2].mean(axis=0)
        return centre

    @property
    def eye_gap_px(self) -> float:
        left, right = self.eyes_px
        return float(np.linalg.norm(right - left))
