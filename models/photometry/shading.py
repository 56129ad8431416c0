"""The face's light, slot by slot, on cells of about 4 mm."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from models.photometry.crop import blur
from models.photometry.design import Design
from models.photometry.fitting import TINY

_EDGE_DOUBT = 0.25  # a cell whose light changes by this much over its width counts for half
_STEEPEST_SLOPE = 2.5
_MARKINGS_CELLS = 1.2  # markings are finer than the room's shadows


@dataclass(frozen=True, eq=False)
class Shading:
    """Its properties are over the usable cells."""

    cells: np.ndarray  # (N, rows, columns) the light in each slot
    shares: np.ndarray  # (rows, columns) the screen's part in it, smoothed
    usable: np.ndarray  # (rows, columns) the cells to look at
    design: Design

    @cached_property
    def level(self) -> np.ndarray:
        """The light in a lit slot, kept above zero."""
        return np.asarray(self._level_map[self.usable])

    @cached_property
    def weights(self) -> np.ndarray:
        """Dark cells are noisy, and cells on an edge suffer from the least misregistration."""
        return np.asarray(self._weight_map[self.usable])

    @cached_property
    def typical_share(self) -> float:
        return max(float(np.median(self.shares[self.usable])), 1e-4)

    @cached_property
    def evenness(self) -> np.ndarray:
        """The share over the typical one."""
        return np.asarray(np.clip(self.shares[self.usable] / self.typical_share, 0.5, 3))

    @cached_property
    def darkness(self) -> np.ndarray:
        """How much a reflection, which adds the same light everywhere, counts in each cell."""
        return np.asarray((np.median(self.level) / self.level).clip(max=4))

    @cached_property
    def shift_traces(self) -> np.ndarray:
        """(2, cells) what a slight shift of one frame leaves."""
        return np.array(self._log_gradients)[:, self.usable]

    @cached_property
    def blur_traces(self) -> np.ndarray:
        """(2, cells) what a slight blur of one frame leaves."""
        curvatures = [cv2.Sobel(self._level_map, -1, dx, dy, ksize=1) for dx, dy in ((2, 0), (0, 2))]
        return np.asarray(np.array(curvatures)[:, self.usable] / self.level)

    def smoothed(self, values: np.ndarray, sigma_cells: float) -> np.ndarray:
        """One value for each usable cell, blurred among those cells alone."""
        spread = np.zeros((*self.usable.shape, 2), np.float32)
        spread[self.usable, 0], spread[..., 1] = values, self.usable
        total, count = blur(spread, sigma_cells)[self.usable].T
        return np.asarray(total / count)

    def markings_in(self, shares: np.ndarray) -> float:
        """How much of the face's markings are in the screen's light: 1 on skin, less in the room's shadows.

        `shares` are the usable cells', unsmoothed. A blank sheet over a glowing picture gives 0: it returns
        the same light everywhere, so its share is largest where the picture is darkest.
        """
        log = np.log(self.level)
        smooth_log, smooth_shares = (self.smoothed(values, _MARKINGS_CELLS) for values in (log, shares))
        markings = (log - smooth_log) * np.maximum(smooth_shares, 0.3 * self.typical_share)
        weighted = markings * self.darkness
        return 1 + float(weighted @ (shares - smooth_shares) / (weighted @ markings + TINY))

    def glints(self) -> np.ndarray:
        """(rows, columns) the cells that answer more steeply than a matt surface can: they mirror the screen.

        Spectacles make a few. Glass before a picture makes many, and two patches of them look like a nose.
        """
        across = np.tensordot(self.design.across, self.cells, 1) / self._level_map
        across = blur(across - np.median(across, axis=1, keepdims=True), 0.7)
        grain = np.abs(np.diff(across * self._weight_map, 2, axis=1))[self.usable[:, 1:-1]]
        noise = 1.5 * np.median(grain) / self._weight_map
        steepest = _STEEPEST_SLOPE * np.maximum(self.shares, self.typical_share) + 4 * noise
        steep = (self.usable & (np.abs(across) > steepest)).astype(np.uint8)
        glints: np.ndarray = self.usable & (cv2.dilate(steep, np.ones((3, 3), np.uint8)) > 0)
        return glints

    @cached_property
    def _level_map(self) -> np.ndarray:
        lit = np.average(self.cells, axis=0, weights=self.design.strengths).clip(0)
        return np.asarray(lit + 0.02 * lit[self.usable].mean() + 1e-9, np.float32)

    @cached_property
    def _log_gradients(self) -> tuple[np.ndarray, ...]:
        return tuple(np.gradient(np.log(self._level_map)))

    @cached_property
    def _weight_map(self) -> np.ndarray:
        down, across = self._log_gradients
        brightness = np.minimum(self._level_map / np.median(self.level), 1)
        return np.asarray(np.sqrt(brightness / (1 + (across**2 + down**2) / _EDGE_DOUBT**2)))
