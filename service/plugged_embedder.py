"""Another ONNX embedder in place of SFace: its manifest, and the calibration that lies beside it."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from models.errors import SetupError
from models.face.align import CROP_SIZE
from models.face.embedder import InputConvention, OnnxEmbedder
from models.matching.calibration import Tail
from models.matching.embedder import Calibrated, Embedder
from service.config.load import read_toml
from service.config.matching import MatchingConfig
from service.config.section import Section
from service.files import write_atomically

MAX_MODEL_BYTES = 1_000_000_000

_ANY_CASE = BeforeValidator(lambda value: str(value).lower())


class Manifest(Section):
    model: Path
    channels: Annotated[Literal["rgb", "bgr"], _ANY_CASE] = "rgb"
    layout: Annotated[Literal["nchw", "nhwc"], _ANY_CASE] = "nchw"
    mean: float = 0.0
    scale: float = Field(1.0, gt=0)


class Calibration(Section):
    embedder: str
    mean: float = Field(ge=-1, le=1)
    deviation: float = Field(gt=0, le=1)
    stretch: float = Field(ge=1)


def choose_embedder(
    settings: MatchingConfig, config_folder: Path, built_in: Embedder | None
) -> Embedder | None:
    """The embedder that the config asks for. One without its calibration is never used."""
    if settings.embedder is None:
        return built_in
    manifest_file = config_folder / settings.embedder
    network, file = load_network(manifest_file), _calibration_file(manifest_file)
    found = read_toml(file, Calibration) if file.exists() else None
    if found is None or found.embedder != network.name:
        raise SetupError(
            "not_calibrated",
            f"The embedder of {manifest_file} has no thresholds, or has changed since they were set. "
            "Run `gatelight calibrate matcher DIR` on a folder with a subfolder of photos for each person.",
        )
    return Calibrated(network, Tail(found.mean, found.deviation, found.stretch))


def load_network(manifest_file: Path) -> Embedder:
    """Its name is a digest of the weights and the manifest, so that any change rebuilds the templates."""
    manifest = read_toml(manifest_file, Manifest)
    file = manifest_file.parent / manifest.model
    if not file.is_file() or file.stat().st_size > MAX_MODEL_BYTES:
        raise SetupError(
            "bad_embedder", f"{file} is missing or over 1 GB. Correct `model` in {manifest_file}."
        )
    weights = file.read_bytes()
    convention = InputConvention(manifest.channels, manifest.layout, manifest.mean, manifest.scale)
    digest = hashlib.sha256(weights)
    digest.update(repr((manifest.channels, manifest.layout, manifest.mean, manifest.scale)).encode())
    try:
        network = OnnxEmbedder(f"onnx-{digest.hexdigest()[:16]}", _with_one_input(weights), convention)
        trial = network.embed(
            np.random.default_rng(0).integers(256, size=(CROP_SIZE, CROP_SIZE, 3), dtype="u1")
        )
        if not np.isfinite(trial).all():
            raise ValueError("its output is not a finite vector")
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise SetupError(
            "bad_embedder",
            f"{file} does not run: {error}. It must take one float32 face of {CROP_SIZE}x{CROP_SIZE} pixels, "
            f"in the `layout` of {manifest_file}, and give a vector.",
        ) from error
    return network


def save_calibration(manifest_file: Path, network: Embedder, tail: Tail) -> Path:
    file = _calibration_file(manifest_file)
    text = (
        "# Written by `gatelight calibrate matcher`: the cosines that this embedder gives strangers.\n"
        f'embedder = "{network.name}"\n'
        f"mean = {tail.mean!r}\ndeviation = {tail.deviation!r}\nstretch = {tail.stretch!r}\n"
    )
    write_atomically(file, text.encode(), mode=0o644)
    return file


def _with_one_input(weights: bytes) -> bytes:
    """Models converted from MXNet, as many face models are, list their weights among their inputs."""
    import onnx  # slow to import, and only a plugged-in embedder needs it

    model = onnx.load_model_from_string(weights)
    del model.graph.input[1:]
    return bytes(model.SerializeToString())


def _calibration_file(manifest_file: Path) -> Path:
    return manifest_file.with_suffix(".calibration.toml")
