"""The pictures that a projector shows."""

import numpy as np

from models.fringe.shifts import TAU

NOMINAL_GAMMA = 2.2  # what pictures allow for until a projector's own is measured


def fringe_row(width_px: int, period_px: float, shift_rad: float) -> np.ndarray:
    """The light across upright fringes, 0 to 1; column c has `u = c / period_px`."""
    return np.asarray(0.5 + 0.5 * np.cos(TAU * np.arange(width_px) / period_px + shift_rad))


def picture(light: np.ndarray | float, size_px: tuple[int, int], gamma: float) -> np.ndarray:
    """(H, W, 3) uint8 pixels that make a projector of this gamma give one row of light all the way down."""
    row = np.rint(255 * np.broadcast_to(light, size_px[0]) ** (1 / gamma)).astype(np.uint8)
    return np.broadcast_to(np.repeat(row[:, None], 3, axis=1), (size_px[1], size_px[0], 3))
