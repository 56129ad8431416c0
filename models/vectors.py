"""Arithmetic on rows of vectors."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale along the last axis to length 1. A zero vector stays zero."""
    length = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return np.asarray(vectors / np.maximum(length, 1e-20)[..., None])
