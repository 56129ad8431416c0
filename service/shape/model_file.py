"""A shape model as a file: NumPy's .npz, with the paper's regression inside it as ONNX."""

import io
from dataclasses import fields
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from models.errors import SetupError
from models.shape.aligned import Aligned
from models.shape.components import Components
from models.shape.correction import Correction
from models.shape.cues import NAMES
from models.shape.estimator import Estimator
from models.shape.model import Method, ShapeModel
from models.shape.range_image import FACE, SIZE
from service.files import write_atomically

SHIPPED = Path(__file__).with_name("default_model.npz")
MAX_BYTES = 100_000_000  # unpacked
_FORMAT = 2
_READABLE = (1, _FORMAT)  # 1 has no correction, and both halves of the covariance


def write_model(model: ShapeModel, path: Path) -> None:
    estimator = model.estimator
    arrays = {
        "format": np.array(_FORMAT),
        "limits": model.limits,
        "widest": np.array(model.widest),
        "support_vectors": np.frombuffer(model.support_vectors, np.uint8),
        "normals": estimator.normals,
        "mean": estimator.mean,
        "covariance": np.triu(estimator.covariance),
    }
    if estimator.known is not None:
        arrays["known"] = estimator.known
    if correction := estimator.correction:
        parts = vars(correction) | {"maps": correction.maps.astype(np.float16)}
        arrays |= {f"correction_{name}": part for name, part in parts.items()}
    for name, components in {"space": model.space, **estimator.components}.items():
        arrays |= {f"{name}_mean": components.mean, f"{name}_axes": components.axes.astype(np.float16)}
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    write_atomically(path, file.getvalue())


def read_model(path: Path | None = None) -> ShapeModel:
    """Without a path, the shipped model."""
    path = path or SHIPPED
    try:
        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError("it is too large")
        with np.load(path) as file:
            model = _model(dict(file))
        _try_out(model)
    except Exception as error:  # zip, NumPy and ONNX each fail in their own way on a damaged file
        cause = (
            f"{error.strerror}" if isinstance(error, OSError) and error.strerror else "it is not a whole one"
        )
        raise SetupError(
            "bad_model",
            f"Cannot read {path} as a shape model: {cause}. Name a file that `gatelight train shape` wrote.",
        ) from error
    return model


def _model(arrays: dict[str, np.ndarray]) -> ShapeModel:
    if arrays["format"] not in _READABLE:
        raise ValueError("another format")
    space, *cues = (
        Components(arrays[f"{name}_mean"], arrays[f"{name}_axes"].astype(np.float32))
        for name in ("space", *NAMES)
    )
    components = dict(zip(NAMES, cues, strict=True))
    covariance = np.triu(arrays["covariance"]) + np.triu(arrays["covariance"], 1).T
    correction = None
    if "correction_maps" in arrays:
        correction = Correction(
            *(arrays[f"correction_{part.name}"].astype("f4") for part in fields(Correction))
        )
    estimator = Estimator(
        arrays["normals"], components, arrays["mean"], covariance, arrays.get("known"), correction
    )
    machines = arrays["support_vectors"].tobytes()
    return ShapeModel(space, arrays["limits"], float(arrays["widest"]), machines, estimator)


def _try_out(model: ShapeModel) -> None:
    """Arrays that do not fit together fail here, and not later on a user's picture."""
    images = np.ones((3, SIZE, SIZE), np.float32)
    blank = Aligned(images, images, FACE, 0.01, np.zeros((468, 3)), np.zeros((SIZE, SIZE, 2)))
    for method in Method:
        if not np.isfinite(model.reconstruct(blank, method).vector()).all():
            raise ValueError("not finite")
