"""Principal components."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Components:
    mean: np.ndarray  # (D,) float32
    axes: np.ndarray  # (K, D) float32 orthonormal, the most varying first; each value is exact in float16

    @classmethod
    def of(cls, rows: np.ndarray, count: int, weights: np.ndarray | None = None) -> "Components":
        """At most `count` components of (N, D) rows, and fewer than there are rows."""
        from sklearn.utils.extmath import randomized_svd  # slow to import, and only training needs it

        mean = np.average(rows, axis=0, weights=weights).astype(np.float32)
        centred = rows - mean if weights is None else (rows - mean) * np.sqrt(weights)[:, None]
        count = min(count, len(rows) - 1)
        *_, axes = randomized_svd(centred.astype("f4"), count, n_oversamples=30, n_iter=4, random_state=0)
        return cls(mean, axes.astype(np.float16).astype(np.float32))

    def project(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray((rows - self.mean) @ self.axes.T)

    def restore(self, coefficients: np.ndarray) -> np.ndarray:
        """From the first coefficients, however many are given."""
        return np.asarray(self.mean + coefficients.astype(np.float32) @ self.axes[: coefficients.shape[-1]])
