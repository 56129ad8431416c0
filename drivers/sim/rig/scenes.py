"""What stands in front of the bench's rig, and where rays hit it."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from drivers.sim.rig.optics import Pinhole
from models.surface import Surface
from models.vectors import unit

_TESTS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Hits:
    """The pixels whose rays hit something, and what they hit."""

    pixels: np.ndarray  # (N,) flat indices
    depth_mm: np.ndarray  # (N,)
    normals: np.ndarray  # (N, 3)
    reflectance: np.ndarray  # (N, 3)

    def points_mm(self, lens: Pinhole) -> np.ndarray:
        return np.asarray(
            np.array(lens.position_mm, np.float32) + lens.rays[self.pixels] * self.depth_mm[:, None]
        )

    def depth_map(self, lens: Pinhole, elsewhere: float = np.nan) -> np.ndarray:
        depth = np.full(lens.size_px[::-1], elsewhere, np.float32)
        depth.ravel()[self.pixels] = self.depth_mm
        return depth


class Scene(Protocol):
    def cast(self, lens: Pinhole) -> Hits: ...
    def shifted(self, shift_mm: np.ndarray) -> "Scene": ...


@dataclass(frozen=True, eq=False)
class Solid:
    """A mesh in the bench's axes. Every ray is met exactly with each triangle whose outline is near it."""

    surface: Surface

    def shifted(self, shift_mm: np.ndarray) -> "Solid":
        return Solid(self.surface.moved(np.eye(3), shift_mm))

    def cast(self, lens: Pinhole) -> Hits:
        surface, (width, height) = self.surface, lens.size_px
        column, row, depth = lens.project(surface.vertices_mm.astype(float))
        a, b, c = (surface.vertices_mm.astype(float) - lens.position_mm)[surface.triangles.T]
        # A ray's products with these are in proportion to the hit's barycentric coordinates.
        edges = np.stack([np.cross(c, b), np.cross(a, c), np.cross(b, a)], axis=1)
        volume = np.einsum("ij,ij->i", a, edges[:, 0])
        left, right = _span(column[surface.triangles], width)
        top, bottom = _span(row[surface.triangles], height)
        counts = (right - left) * (bottom - top) * (volume > 0) * (depth[surface.triangles].min(axis=1) > 1)

        nearest = np.full(width * height, np.iinfo(np.int64).max)
        ends = np.searchsorted(counts.cumsum(), np.arange(_TESTS_AT_ONCE, counts.sum(), _TESTS_AT_ONCE))
        for batch in np.split(np.arange(len(counts)), ends):
            triangle = np.repeat(batch, counts[batch])
            place = np.arange(len(triangle)) - np.repeat(
                counts[batch].cumsum() - counts[batch], counts[batch]
            )
            down, across = np.divmod(place, (right - left)[triangle])
            pixel = (top[triangle] + down) * width + left[triangle] + across
            u, v, w = np.einsum("ijk,ik->ji", edges[triangle], lens.rays[pixel].astype(float))
            hit = (u >= 0) & (v >= 0) & (w >= 0)
            microns = (1000 * volume[triangle[hit]] / (u + v + w)[hit]).astype(np.int64)
            np.minimum.at(nearest, pixel[hit], microns << 32 | triangle[hit])

        pixels = np.flatnonzero(nearest < np.iinfo(np.int64).max)
        triangle = nearest[pixels] & 0xFFFFFFFF
        shares = np.einsum("ijk,ik->ij", edges[triangle], lens.rays[pixels].astype(float))
        total = shares.sum(axis=1)
        at_corners = np.hstack([surface.normals, surface.reflectance]).astype(np.float32)[surface.triangles]
        mixed = np.einsum("ij,ijk->ik", (shares / total[:, None]).astype(np.float32), at_corners[triangle])
        return Hits(pixels, (volume[triangle] / total).astype(np.float32), unit(mixed[:, :3]), mixed[:, 3:])


def _span(corners_px: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """From the first pixel to one past the last, with room for the lens bending a long edge."""
    low, high = corners_px.min(axis=1), corners_px.max(axis=1)
    bend = 0.02 * (high - low)
    return np.clip(np.ceil(low - bend), 0, size).astype(int), np.clip(high + bend + 1, 0, size).astype(int)


@dataclass(frozen=True, eq=False)
class Checkerboard:
    """A flat board with a white margin; `corners` counts the inner ones, across and down."""

    corners: tuple[int, int]
    square_mm: float
    axes: np.ndarray  # rows: across, down, and away from the rig
    centre_mm: np.ndarray
    black: float = 0.08
    white: float = 0.6

    def shifted(self, shift_mm: np.ndarray) -> "Checkerboard":
        return replace(self, centre_mm=self.centre_mm + shift_mm)

    def cast(self, lens: Pinhole) -> Hits:
        eye = (self.axes @ (lens.position_mm - self.centre_mm)).tolist()
        rays = self.axes.astype(np.float32) @ lens.rays.T
        depth = -eye[2] / rays[2]
        squares = [(eye[i] + rays[i] * depth) / self.square_mm + (self.corners[i] + 1) / 2 for i in (0, 1)]
        inside = [np.abs(s - (n + 1) / 2) < (n + 3) / 2 for s, n in zip(squares, self.corners, strict=True)]
        pixels = np.flatnonzero(inside[0] & inside[1] & (depth > 0))
        depth = depth[pixels]
        pixel_squares = depth / (lens.focal_px * self.square_mm)
        waves, printed = [], np.ones(len(pixels), np.float32)
        for square, count in zip((s[pixels] for s in squares), self.corners, strict=True):
            # Edges are as soft as a pixel's footprint, so that corners fall between pixels as in life.
            waves.append(
                np.tanh(
                    np.sin(np.float32(np.pi) * np.clip(square, 0.5, count + 0.5))
                    / (np.float32(0.7 * np.pi) * pixel_squares)
                )
            )
            printed *= np.clip(np.minimum(square, count + 1 - square) / pixel_squares + 0.5, 0, 1)
        grey = self.white - (self.white - self.black) * printed * (0.5 + 0.5 * waves[0] * waves[1])
        normals = np.broadcast_to(-self.axes[2].astype(np.float32), (len(pixels), 3))
        return Hits(pixels, depth, normals, np.broadcast_to(grey[:, None], normals.shape))
