"""Photometric stereo: shape and reflectance from images under known lights."""

from functools import cache

import cv2
import numpy as np

from models.illumination.rendering import PixelSurface, normals_of
from models.vectors import unit

_NORMAL_SPREAD = 0.25  # how far a real face's normals stray from those of the rough shape
_STEEPEST = 0.2  # the least forward part of a normal that slopes are taken from
_ROUGH_SHAPE_PULL = 0.01  # the rough shape decides relief broader than about 60 pixels


def photometric_stereo(
    images: np.ndarray, lights: np.ndarray, noise: float, rough_depth_px: np.ndarray
) -> PixelSurface:
    """Fit a Lambertian surface, falling back on a rough shape as far as the lights leave it open.

    Args:
        images: (N, H, W) linear, without ambient light. H and W are even.
        lights: (N, 3) from the face to each light, as long as the light is strong.
        noise: Standard deviation of a pixel of `images`.
        rough_depth_px: (H, W), such as the face mesh gives.
    """
    strength = float(np.linalg.norm(lights, axis=1).mean())
    lights, pixels = lights / strength, np.moveaxis(images, 0, -1)
    rough_normals = normals_of(rough_depth_px)
    shading = np.maximum(rough_normals @ lights.T, 0.3 * np.linalg.norm(lights, axis=1))
    rough_albedo = (pixels * shading).sum(axis=-1) / (shading**2).sum(axis=-1)
    # A ridge fit about the rough shape. Real skin is not quite Lambertian, hence the floor under the noise.
    ridge = (max(noise / max(float(rough_albedo.mean()), 1e-9), 0.01) / _NORMAL_SPREAD) ** 2
    expected = rough_albedo[..., None] * rough_normals
    gain = np.linalg.solve(lights.T @ lights + ridge * np.eye(3), lights.T)
    scaled_normals = (expected + (pixels - expected @ lights.T) @ gain.T).astype(np.float32)
    normals = unit(scaled_normals)
    return PixelSurface(_integrate(normals, rough_depth_px), normals, np.linalg.norm(scaled_normals, axis=-1))


def _integrate(normals: np.ndarray, rough_depth_px: np.ndarray) -> np.ndarray:
    """The depth that best has these normals while staying near the rough shape (screened Poisson)."""
    slopes = normals[..., :2] / np.maximum(-normals[..., 2:], _STEEPEST)
    across = np.pad((slopes[:, 1:, 0] + slopes[:, :-1, 0]) / 2, ((0, 0), (1, 1)))
    down = np.pad((slopes[1:, :, 1] + slopes[:-1, :, 1]) / 2, ((1, 1), (0, 0)))
    target = _ROUGH_SHAPE_PULL * rough_depth_px - np.diff(across, axis=1) - np.diff(down, axis=0)
    spectrum = cv2.dct(target.astype(np.float32)) / (_ROUGH_SHAPE_PULL + _curvatures(target.shape))
    return np.asarray(cv2.idct(spectrum))


@cache
def _curvatures(shape: tuple[int, int]) -> np.ndarray:
    """The Laplacian's eigenvalue for each cosine."""
    down, across = (2 - 2 * np.cos(np.pi * np.arange(size) / size) for size in shape)
    return np.asarray(down[:, None] + across, np.float32)
