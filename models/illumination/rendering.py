"""A face's surface under distant lights, with cast shadows.

Axes are the face mesh's: x right, y down, z away from the camera. Normals and lights therefore have z < 0.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from models.vectors import unit

_AZIMUTHS = 24
_PENUMBRA_RAD = 0.1  # the face is sampled coarsely, so a shadow's edge covers only part of a pixel


@dataclass(frozen=True, eq=False)
class PixelSurface:
    """Shape and reflectance on a picture's pixel grid, from photometric stereo or from a range finder."""

    depth_px: np.ndarray  # (H, W) float32, finite, in pixel widths
    normals: np.ndarray  # (H, W, 3) float32 unit vectors
    albedo: np.ndarray  # (H, W) float32 linear, on any scale; 0 where there is no face


def normals_of(depth_px: np.ndarray) -> np.ndarray:
    down, across = np.gradient(depth_px)
    return unit(np.dstack([across, down, np.full_like(depth_px, -1)]))


@cache
def hemisphere(count: int) -> np.ndarray:
    """(count, 3) directions spread evenly over the front hemisphere, on a golden-angle spiral."""
    place = np.arange(count) + 0.5
    forward, turn = place / count, place * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - forward**2)
    return np.stack([radius * np.cos(turn), radius * np.sin(turn), -forward], axis=1).astype(np.float32)


def render(surface: PixelSurface, lights: np.ndarray) -> np.ndarray:
    """(N, H, W) Lambertian images under (N, 3) unit vectors from the face to each light."""
    shading = np.maximum(np.moveaxis(surface.normals @ lights.T, -1, 0), 0)
    horizons = _horizons_rad(surface.depth_px)
    sector = np.arctan2(lights[:, 1], lights[:, 0]) / (2 * np.pi) * _AZIMUTHS
    before, blend = np.floor(sector).astype(int), (sector % 1)[:, None, None]
    horizon = horizons[before % _AZIMUTHS] * (1 - blend) + horizons[(before + 1) % _AZIMUTHS] * blend
    height = np.arcsin(np.clip(-lights[:, 2], -1, 1))[:, None, None]
    unshadowed = np.clip((height - horizon) / _PENUMBRA_RAD + 1, 0, 1)
    return np.asarray(surface.albedo * shading * unshadowed, np.float32)


def _horizons_rad(depth_px: np.ndarray) -> np.ndarray:
    """(_AZIMUTHS, H, W): how far above the picture's plane a light must rise to reach each pixel."""
    depth = depth_px.astype(np.float32)
    height, width = depth.shape
    slopes = np.full((_AZIMUTHS, height, width), -np.inf, np.float32)
    reaches_px = np.geomspace(1.5, max(height, width), 20).tolist()
    for slope, angle in zip(slopes, np.linspace(0, 2 * np.pi, _AZIMUTHS, endpoint=False), strict=True):
        for reach in reaches_px:
            shift = np.array([[1, 0, -reach * np.cos(angle)], [0, 1, -reach * np.sin(angle)]])
            there = cv2.warpAffine(depth, shift, (width, height), borderValue=float(depth.max()) + reach)
            np.maximum(slope, (depth - there) / reach, out=slope)
    return np.arctan(slopes)
