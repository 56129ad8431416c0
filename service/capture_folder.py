"""Capture folders on disk: `capture.json` and the frames that it names."""

import json
import shutil
import tempfile
from itertools import groupby, pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from models.capture import Capture, Optics, Patch, Screen, Shot, Transfer
from models.errors import Refusal
from service.files import require_empty, write_atomically

MANIFEST = "capture.json"
MAX_MANIFEST_BYTES = 1_000_000
MAX_FRAMES = 400
MAX_PATTERNS = 64
MAX_PATCHES = 64
MIN_SIDE_PX = 64
MAX_FRAME_PIXELS = 16_000_000
MAX_TOTAL_PIXELS = 200_000_000

_Fraction = Annotated[float, Field(ge=0, le=1)]
_Offset = Annotated[float, Field(ge=-2000, le=2000)]


class _Entry(BaseModel):
    """Unknown keys are ignored, so that a recorder may add its own."""

    model_config = ConfigDict(allow_inf_nan=False)


class _Patch(_Entry):
    rect: tuple[_Fraction, _Fraction, _Fraction, _Fraction]
    rgb: tuple[_Fraction, _Fraction, _Fraction] = (1.0, 1.0, 1.0)

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        x0, y0, x1, y1 = self.rect
        if x1 <= x0 or y1 <= y0:
            raise ValueError("rect must be [x0, y0, x1, y1] with x0 below x1 and y0 below y1")
        return self


class _Frame(_Entry):
    file: str = Field(min_length=1, max_length=255, pattern=r"^[^\x00]+$")
    t_s: float = Field(ge=-1e11, le=1e11)
    lit: list[_Patch] = Field(max_length=MAX_PATCHES)


class _Screen(_Entry):
    width_mm: float = Field(ge=20, le=3000)
    height_mm: float = Field(ge=20, le=3000)
    nits: float = Field(ge=1, le=10_000)


class _Camera(_Entry):
    focal_px: float = Field(ge=50, le=50_000)
    offset_mm: tuple[_Offset, _Offset]
    transfer: Annotated[Transfer, BeforeValidator(lambda name: str(name).strip().lower())]


class _Manifest(_Entry):
    format: Literal[1]
    screen: _Screen
    camera: _Camera
    frames: list[_Frame] = Field(min_length=1, max_length=MAX_FRAMES)

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if any(after.t_s < before.t_s for before, after in pairwise(self.frames)):
            raise ValueError("frames must be listed in the order of their t_s")
        if len(list(groupby(frame.lit for frame in self.frames))) > MAX_PATTERNS:
            raise ValueError(f"the frames may show at most {MAX_PATTERNS} patterns in turn")
        return self


def is_capture_folder(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def read_capture(path: Path) -> Capture:
    """Read a folder, given as itself or as its `capture.json`. Raises Refusal if anything is wrong."""
    folder = path.parent if path.name == MANIFEST else path
    manifest = _read_manifest(folder)
    _check_sizes(folder, [frame.file for frame in manifest.frames])
    shots = tuple(
        Shot(_decode(folder, frame.file), frame.t_s, tuple(Patch(lit.rect, lit.rgb) for lit in frame.lit))
        for frame in manifest.frames
    )
    for frame, shot in zip(manifest.frames, shots, strict=True):
        if shot.pixels.dtype != shots[0].pixels.dtype:
            raise _refusal(f"The frame {frame.file} has another bit depth than the first")
    return Capture(Screen(**manifest.screen.model_dump()), Optics(**manifest.camera.model_dump()), shots)


def write_capture(capture: Capture, path: Path) -> None:
    """Write the whole folder or nothing, readable by its owner alone. `path` must be new or empty."""
    require_empty(path)
    digits = max(2, len(str(len(capture.shots) - 1)))
    names = [f"{index:0{digits}}.png" for index in range(len(capture.shots))]
    manifest = {
        "format": 1,
        "screen": vars(capture.screen),
        "camera": vars(capture.camera),
        "frames": [
            {"file": name, "t_s": round(shot.t_s - capture.shots[0].t_s, 6), "lit": list(map(vars, shot.lit))}
            for name, shot in zip(names, capture.shots, strict=True)
        ],
    }
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".capture-", dir=target.parent))
    try:
        for name, shot in zip(names, capture.shots, strict=True):
            write_atomically(draft / name, cv2.imencode(".png", shot.pixels[..., ::-1])[1].tobytes())
        write_atomically(draft / MANIFEST, json.dumps(manifest, indent=1).encode())
        draft.rename(target)  # fails, rather than replaces, if files have appeared there meanwhile
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _refusal(cause: str, remedy: str = "Copy or record the capture again") -> Refusal:
    return Refusal("bad_capture", f"{cause}. {remedy}.")


def _read_manifest(folder: Path) -> _Manifest:
    try:
        if not is_capture_folder(folder):
            cause = f"There is no {MANIFEST} here" if folder.exists() else "There is no such folder"
            raise Refusal("not_a_capture", f"{cause}. Give a folder that `gatelight capture` recorded.")
        if (folder / MANIFEST).stat().st_size > MAX_MANIFEST_BYTES:
            raise _refusal(f"{MANIFEST} is over {MAX_MANIFEST_BYTES:,} bytes")
        return _Manifest.model_validate(json.loads((folder / MANIFEST).read_bytes()))
    except OSError as error:
        raise _refusal(f"Cannot read {MANIFEST}: {error.strerror}", "Check its permissions") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the top level"
        message = "Input should be an object" if problem["type"] == "model_type" else problem["msg"]
        cause = f"{MANIFEST}, at {where}: {message.removeprefix('Value error, ')}"
        raise _refusal(cause, "Correct it; docs/liveness.md has the format") from error
    except (ValueError, RecursionError) as error:
        raise _refusal(f"{MANIFEST} is not valid JSON: {error}", "Correct it") from error


def _check_sizes(folder: Path, names: list[str]) -> None:
    """From the headers alone, so that nothing oversized is ever decoded."""
    width, height = _size_px(folder, names[0])
    if min(width, height) < MIN_SIDE_PX:
        raise _refusal(f"The frames are {width}x{height}", f"Record at least {MIN_SIDE_PX} pixels a side")
    if width * height > MAX_FRAME_PIXELS or width * height * len(names) > MAX_TOTAL_PIXELS:
        limits = f"{MAX_FRAME_PIXELS // 10**6} megapixels a frame and {MAX_TOTAL_PIXELS // 10**6} in all"
        raise _refusal(f"{len(names)} frames of {width}x{height} are too much", f"The limits are {limits}")
    for name in names[1:]:
        if (size := _size_px(folder, name)) != (width, height):
            raise _refusal(f"The frame {name} is {size[0]}x{size[1]}, but the first is {width}x{height}")


def _size_px(folder: Path, name: str) -> tuple[int, int]:
    file = folder / name
    try:
        if not file.resolve().is_relative_to(folder.resolve()):
            raise _refusal(f"The frame {name} lies outside the folder", f"Keep the frames beside {MANIFEST}")
        if not file.is_file():
            raise _refusal(f"The frame {name} is missing")
        with Image.open(file, formats=["PNG", "JPEG"]) as picture:
            if file.stat().st_size > 10 * picture.width * picture.height + MAX_MANIFEST_BYTES:
                raise _refusal(f"The frame {name} holds far more than its picture")
            return picture.size
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise _refusal(f"The frame {name} is over {MAX_FRAME_PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError, RuntimeError) as error:
        raise _refusal(f"The frame {name} cannot be read as a PNG or JPEG picture") from error


def _decode(folder: Path, name: str) -> np.ndarray:
    # OpenCV, because Pillow cuts 16-bit colour to 8.
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.fromfile(folder / name, np.uint8), flags)
    if pixels is None:
        raise _refusal(f"The frame {name} is damaged or cut off")
    return pixels
