"""Turns an aligned face into a vector; the cosine of two vectors says how alike the faces are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from models.export.runtime import open_session


@dataclass(frozen=True)
class InputConvention:
    """How a network wants its 112x112 crop: as (pixel - mean) / scale, from pixels in 0..255."""

    channels: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"
    mean: float = 0.0
    scale: float = 1.0

    def prepare(self, crop: np.ndarray) -> np.ndarray:
        ordered = crop if self.channels == "rgb" else crop[..., ::-1]
        arranged = ordered if self.layout == "nhwc" else ordered.transpose(2, 0, 1)
        return (np.ascontiguousarray(arranged, np.float32) - self.mean) / self.scale


class OnnxEmbedder:
    """Keeps no state, so threads can share one."""

    def __init__(self, name: str, model: bytes | Path, convention: InputConvention | None = None) -> None:
        """`name` is recorded in templates. Without a convention the network takes the crop as it is."""
        self.name = name
        self._convention = convention
        self._session = open_session(model)
        self._input_name = self._session.get_inputs()[0].name

    def embed(self, crop: np.ndarray) -> np.ndarray:
        """(112, 112, 3) uint8 RGB to a float32 unit vector."""
        image = self._convention.prepare(crop) if self._convention else crop
        vector = self._session.run(None, {self._input_name: image[None]})[0].ravel().astype(np.float32)
        unit: np.ndarray = vector / np.linalg.norm(vector)
        return unit
