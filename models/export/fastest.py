"""Chooses the form of SFace that runs fastest on this machine."""

import time

import cv2
import numpy as np

from models.export.runtime import UNSUPPORTED_MODEL
from models.export.sface import export_float, read_sface
from models.export.sface_int8 import export_int8, safe_weight_limit
from models.face.embedder import OnnxEmbedder

_MIN_AGREEMENT = 0.97  # cosine on the test picture; clipped sums or a faulty kernel give far less
_TIMED_RUNS = 7


def export_sface(published: bytes) -> bytes:
    network = read_sface(published)
    return choose_form(export_float(network), export_int8(network, safe_weight_limit()))


def choose_form(exact: bytes, quantised: bytes) -> bytes:
    """The quantised form if it runs here, agrees with the exact one and is faster."""
    try:
        embedders = [OnnxEmbedder("", model) for model in (exact, quantised)]
    except UNSUPPORTED_MODEL:
        return exact
    blotches = np.random.default_rng(0).integers(40, 216, (10, 10, 3), np.uint8)
    picture = cv2.resize(blotches, (112, 112), interpolation=cv2.INTER_CUBIC)
    if not embedders[0].embed(picture) @ embedders[1].embed(picture) >= _MIN_AGREEMENT:
        return exact
    times_s = [[_time_s(embedder, picture) for embedder in embedders] for _ in range(_TIMED_RUNS)]
    exact_s, quantised_s = np.min(times_s, axis=0)
    return quantised if quantised_s < exact_s else exact


def _time_s(embedder: OnnxEmbedder, picture: np.ndarray) -> float:
    start_s = time.thread_time()  # not the wall clock: other programs may be busy
    embedder.embed(picture)
    return time.thread_time() - start_s
