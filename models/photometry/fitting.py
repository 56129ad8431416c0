"""Least squares over the face's cells: how much of an expected shading is in a measured one."""

from typing import NamedTuple

import cv2
import numpy as np

TINY = 1e-18


class Depth(NamedTuple):
    """Relief as a multiple of the expected one, so 0 is flat, with its standard error."""

    value: float
    error: float

    @property
    def sigmas(self) -> float:
        return self.value / self.error


def without(basis: np.ndarray, series: np.ndarray) -> np.ndarray:
    """What least squares leaves of each row of `series` when the rows of `basis` are fitted to it."""
    rest: np.ndarray = series - parts_of(basis, series).T @ basis
    return rest


def parts_of(basis: np.ndarray, series: np.ndarray) -> np.ndarray:
    """(basis rows, series rows) how much of each row of `basis` least squares finds in `series`."""
    return np.linalg.solve(basis @ basis.T + 1e-6 * np.eye(len(basis)), basis @ series.T)


def fit_depth(pair: np.ndarray, usable: np.ndarray) -> Depth:
    """From (2, cells) measured and expected slopes. The error counts what neighbouring cells share."""
    measured, expected = pair
    energy = float(expected @ expected) + TINY
    depth = float(measured @ expected) / energy
    rest = np.zeros(usable.shape, np.float32)
    rest[usable] = measured - depth * expected
    together = cv2.boxFilter(rest, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    free = 0.9 * len(measured) + 1  # what the fit of the sheet leaves
    variance = float(max(np.sum(rest**2), np.sum(together**2) / 9)) / free + TINY
    return Depth(depth, (variance / energy) ** 0.5)


def pooled(depths: list[Depth]) -> Depth:
    values, errors = np.transpose(depths)
    return Depth(float(np.average(values, weights=errors**-2)), float((errors**-2).sum() ** -0.5))
