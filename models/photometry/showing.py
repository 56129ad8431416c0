"""A sequence of patterns, as light that arrives at the face."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.capture import Pattern
from models.photometry.crop import grey
from models.photometry.design import Design, design_for
from models.photometry.lighting import light_axes


@dataclass(frozen=True, eq=False)
class Showing:
    """Lights are along `axes` (strength, rightwards, downwards), with 1 for a typical lit slot's strength."""

    patterns: Sequence[Pattern]
    times_s: np.ndarray  # (N,)
    colour_lights: np.ndarray  # (N, 3, 3) for red, green and blue
    lights: np.ndarray  # (N, 3) in grey, as the skin returns them
    axes: np.ndarray  # (3, 3) rows in the camera's axes
    typical_lux: float
    design: Design

    @property
    def is_lit(self) -> np.ndarray:
        return np.asarray(self.lights.any(axis=1))

    @property
    def lights_lux(self) -> np.ndarray:
        """(N, 3) in the camera's axes."""
        return np.asarray(self.lights @ self.axes * self.typical_lux)


def showing_of(
    patterns: Sequence[Pattern], times_s: np.ndarray, colour_lux: np.ndarray, skin_rgb: np.ndarray
) -> Showing | None:
    """`colour_lux` is each pattern's `light_lux`. None if the light comes from too few directions."""
    lux = grey(colour_lux.transpose(0, 2, 1) * skin_rgb) / grey(skin_rgb)
    if not lux.any():
        return None
    axes = light_axes(lux)
    typical_lux = float((lux @ axes[0])[lux.any(axis=1)].mean())
    colour_lights, lights = colour_lux @ axes.T / typical_lux, lux @ axes.T / typical_lux
    design = design_for(lights, times_s)
    return Showing(patterns, times_s, colour_lights, lights, axes, typical_lux, design) if design else None
