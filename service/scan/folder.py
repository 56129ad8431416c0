"""Scan folders and rig files on disk."""

import io
import json
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from models.errors import Refusal
from models.scan import Fringes, Rig, Scan, without_false_colour
from service.files import require_empty, write_atomically
from service.scan.format import MAX_SIDE_PX, RigKeys, ScanKeys, SequenceKeys, read_keys, rig_keys

INDEX = "scan.json"
MAX_FRAME_BYTES = 500_000_000
MAX_SCAN_PIXELS = 500_000_000


def read_scan(folder: Path) -> Scan:
    """Read a scan folder, given the folder or its `scan.json`."""
    index = folder if folder.name == INDEX else folder / INDEX
    if not index.is_file():
        raise Refusal(
            "not_a_scan", f"{index} does not exist. Name a folder that `gatelight scan capture` made."
        )
    keys = read_keys(index, ScanKeys)
    rig = keys.build()
    pixels = sum(len(each.files) * np.prod(rig.cameras[each.camera].size) for each in keys.sequences)
    if pixels > MAX_SCAN_PIXELS:
        raise Refusal(
            "too_large", f"The scan has over {MAX_SCAN_PIXELS:,} pixels. Use fewer or smaller frames."
        )
    return Scan(rig, tuple(_read_sequence(index.parent, each, rig) for each in keys.sequences))


def _read_sequence(folder: Path, keys: SequenceKeys, rig: Rig) -> Fringes:
    names = keys.files if keys.repeat is None else [*keys.files, keys.repeat]
    frames = []
    for name in names:
        relative = Path(name.replace("\\", "/"))
        if relative.is_absolute() or ".." in relative.parts or "\0" in name:
            raise Refusal("bad_scan", f"The frame {name!r} lies outside the scan folder. Move it inside.")
        frames.append(read_frame(folder / relative, rig.cameras[keys.camera].size))
    if len({frame.dtype for frame in frames}) > 1:
        raise Refusal("bad_frame", f"{', '.join(names)} mix 8 and 16 bits. Save them all the same way.")
    frames = alike(frames)
    repeat = None if keys.repeat is None else frames.pop()
    return Fringes(keys.camera, keys.projector, tuple(frames), tuple(keys.shifts_rad), repeat)


def alike(frames: list[np.ndarray]) -> list[np.ndarray]:
    """All in colour, if any is."""
    if all(frame.ndim == 2 for frame in frames):
        return frames
    return [frame if frame.ndim == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB) for frame in frames]


def read_frame(path: Path, size: tuple[int, int] | None = None) -> np.ndarray:
    """(H, W) or (H, W, 3) RGB, 8 or 16 bits, as the sensor lay: a calibration knows nothing of EXIF."""
    if not path.is_file():
        raise Refusal("missing_frame", f"The frame {path} is missing. Copy the whole folder, or scan again.")
    damaged = Refusal(
        "bad_frame", f"{path} is not a whole 8 or 16 bit picture. Copy it again, or scan again."
    )
    encoded = path.read_bytes() if path.stat().st_size <= MAX_FRAME_BYTES else b""
    try:
        with Image.open(io.BytesIO(encoded)) as header:
            found = header.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise damaged from error
    if found != (size or found) or max(found) > MAX_SIDE_PX:
        wanted = "{}x{}".format(*size) if size else f"at most {MAX_SIDE_PX} a side"
        raise Refusal(
            "wrong_size",
            f"{path} is {found[0]}x{found[1]} pixels, but its camera's pictures are {wanted}. "
            "Use the frames as they were taken, at the size that was calibrated.",
        )
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise damaged
    pixels = without_false_colour(pixels)
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def write_frame(pixels: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    stored = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    path.write_bytes(cv2.imencode(".png", stored)[1].tobytes())


def write_scan(scan: Scan, folder: Path) -> None:
    """Into a new or empty folder, for its owner's eyes only. A cut-off scan lacks its index."""
    require_empty(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    sequences = []
    for fringes in scan.sequences:
        stem = f"{fringes.camera}/{fringes.projector}"
        files = [f"{stem}_{step}.png" for step in range(len(fringes.frames))]
        for name, frame in zip(files, fringes.frames, strict=True):
            write_frame(frame, folder / name)
        keys = SequenceKeys(
            projector=fringes.projector, camera=fringes.camera, files=files, shifts_rad=[*fringes.shifts_rad]
        )
        if fringes.repeat is not None:
            keys.repeat = f"{stem}_repeat.png"
            write_frame(fringes.repeat, folder / keys.repeat)
        sequences.append(keys.model_dump(exclude_none=True))
    (folder / INDEX).write_text(json.dumps({**rig_keys(scan.rig), "sequences": sequences}, indent=1))


def read_rig(path: Path) -> Rig:
    return read_keys(path, RigKeys).build()


def write_rig(rig: Rig, path: Path) -> None:
    write_atomically(path, json.dumps(rig_keys(rig), indent=1).encode(), mode=0o644)
