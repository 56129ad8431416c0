"""A triangle mesh with reflectance."""

from dataclasses import dataclass, replace

import numpy as np

from models.vectors import unit


@dataclass(frozen=True, eq=False)
class Surface:
    vertices_mm: np.ndarray  # (V, 3)
    triangles: np.ndarray  # (T, 3) indices, counter-clockwise from outside
    normals: np.ndarray  # (V, 3) unit, outwards
    reflectance: np.ndarray  # (V, 3) linear RGB, 0 to 1

    @classmethod
    def of(
        cls, vertices_mm: np.ndarray, triangles: np.ndarray, reflectance: np.ndarray | float = 0.6
    ) -> "Surface":
        """With normals from the triangles. `reflectance` is one grey, one RGB, or (V, 1) or (V, 3)."""
        vertices_mm = np.asarray(vertices_mm, np.float32)
        a, b, c = vertices_mm[triangles.T]
        areas = np.cross(b - a, c - a)
        corners = triangles.ravel()
        sums = [np.bincount(corners, np.repeat(axis, 3), len(vertices_mm)) for axis in areas.T]
        colours = np.broadcast_to(np.asarray(reflectance, np.float32), vertices_mm.shape)
        return cls(vertices_mm, triangles, unit(np.stack(sums, axis=-1)).astype(np.float32), colours)

    def moved(self, rotation: np.ndarray, shift_mm: np.ndarray | float = 0.0) -> "Surface":
        """Turned about the origin, then shifted."""
        return replace(
            self,
            vertices_mm=(self.vertices_mm @ rotation.T + shift_mm).astype(np.float32),
            normals=(self.normals @ rotation.T).astype(np.float32),
        )

    def flipped(self) -> "Surface":
        """From a camera's axes (y down, z away) to a viewer's (y up, z towards them), or back."""
        return self.moved(np.diag([1.0, -1.0, -1.0]))
