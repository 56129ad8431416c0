"""Contourlet coefficients as rows of numbers, one array for each band."""

from collections.abc import Sequence

import numpy as np

from models.contourlet.transform import decompose

Bands = Sequence[np.ndarray]  # each (images, coefficients in the band) float32, coarsest first

_COMPRESSION = 2.0


def plain_bands(images: np.ndarray) -> Bands:
    """The paper's: the low-pass band and 15 oriented ones, of (N, H, W) images."""
    low, scales = decompose(images.astype(np.float32))
    return [band.reshape(len(images), -1) for bands in ([low], *scales) for band in bands]


def compressed_bands(images: np.ndarray) -> Bands:
    """The 15 oriented bands, each squashed to about -1..1, so that a shadow's edge outweighs nothing."""
    bands = plain_bands(images)[1:]
    sizes = np.array([band.shape[1] for band in bands])
    starts, together = np.cumsum(sizes) - sizes, np.hstack(bands)
    typical = np.add.reduceat(np.abs(together), starts, axis=1) / sizes.astype(np.float32)
    together *= np.repeat(_COMPRESSION / (typical + 1e-6), sizes, axis=1)
    np.tanh(together, out=together)
    return [together[:, start : start + size] for start, size in zip(starts, sizes, strict=True)]


def standardise(features: np.ndarray) -> np.ndarray:
    """Centre and scale each row, so that the product of two rows is their correlation coefficient."""
    centred = features - features.mean(axis=-1, keepdims=True)
    lengths = np.sqrt(np.einsum("...i,...i", centred, centred))[..., None]
    return np.asarray(centred / np.maximum(lengths, 1e-6))
