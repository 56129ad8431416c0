"""Ishiyama's illumination subspace: five images that span a face's looks under nearly any light."""

import numpy as np

from models.illumination.rendering import PixelSurface, hemisphere, render
from models.vectors import unit

SAMPLE_LIGHTS = 216
BASIS_IMAGES = 5


def illumination_basis(surface: PixelSurface, lights: int = SAMPLE_LIGHTS) -> tuple[np.ndarray, np.ndarray]:
    """The (5, H, W) orthonormal basis images, and the share of the energy in the first 1 to 5 of them."""
    samples = render(surface, hemisphere(lights)).reshape(lights, -1)
    energies, mixes = np.linalg.eigh((samples @ samples.T).astype(np.float64))
    energies, mixes = energies[::-1], mixes[:, ::-1]
    basis = unit(mixes[:, :BASIS_IMAGES].T.astype(np.float32) @ samples)
    shares = np.cumsum(energies[:BASIS_IMAGES]) / max(energies.sum(), 1e-30)
    return basis.reshape(BASIS_IMAGES, *surface.albedo.shape), shares


def compensate(basis: np.ndarray, images: np.ndarray) -> np.ndarray:
    """The enrolled face under each image's light: the nearest point of the subspace to (N, H, W) images."""
    vectors = basis.reshape(len(basis), -1)
    return np.asarray((images.reshape(len(images), -1) @ vectors.T @ vectors).reshape(images.shape))


def subspace_distance(basis: np.ndarray, images: np.ndarray) -> np.ndarray:
    """(N,) distances to the subspace, as shares of each image's length. This is the paper's measure."""
    lengths = np.linalg.norm(images, axis=(1, 2))
    return np.asarray(np.linalg.norm(images - compensate(basis, images), axis=(1, 2)) / (lengths + 1e-12))
