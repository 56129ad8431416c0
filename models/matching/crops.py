"""The stored form of a person's aligned pictures: outlines, then each as a PNG file after its length."""

import struct
from collections.abc import Sequence

import cv2
import numpy as np

from models.errors import Refusal
from models.face.align import CROP_SIZE
from models.matching.outline import OUTLINE_BYTES, outline_of
from models.matching.papers import unreadable_template

_HEADER = struct.Struct("<4sB")  # the version, and the number of outlines
_VERSION = b"GLC\x02"
_FIRST_VERSION = b"GLC\x01"  # the files follow at once
_LENGTH_BYTES = 4
_PNG_SIZE = slice(16, 24)


def pack_crops(crops: Sequence[np.ndarray], outlines: np.ndarray | None = None) -> bytes:
    """The outlines are the crops' own, unless they are given."""
    files = [cv2.imencode(".png", crop[..., ::-1])[1].tobytes() for crop in crops]
    head = _pack_outlines(np.stack([outline_of(crop) for crop in crops]) if outlines is None else outlines)
    return head + b"".join(len(file).to_bytes(_LENGTH_BYTES, "little") + file for file in files)


def without_pictures(packed: bytes) -> bytes:
    """Only the outlines, which show no face."""
    outlines = unpack_outlines(packed)
    return b"" if outlines is None else _pack_outlines(outlines)


def has_pictures(packed: bytes) -> bool:
    return len(packed) > _files_start(packed)


def crop_files(packed: bytes) -> list[bytes]:
    if not packed.startswith((_VERSION, _FIRST_VERSION)) or not has_pictures(packed):
        raise unreadable_template()
    files, end = [], _files_start(packed)
    while end < len(packed):
        start = end + _LENGTH_BYTES
        end = start + int.from_bytes(packed[end:start], "little")
        files.append(packed[start:end])
    return files


def unpack_crops(packed: bytes) -> list[np.ndarray]:
    crops = []
    for file in crop_files(packed):
        right_size = file[_PNG_SIZE] == struct.pack(">II", CROP_SIZE, CROP_SIZE)
        crop = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB) if right_size else None
        if crop is None:
            raise unreadable_template()
        crops.append(crop)
    return crops


def unpack_outlines(packed: bytes) -> np.ndarray | None:
    """(K, OUTLINE_BYTES) int8, or None if they cannot be read."""
    if _HEADER.size < (end := _files_start(packed)) <= len(packed):
        return np.frombuffer(packed[_HEADER.size : end], np.int8).reshape(-1, OUTLINE_BYTES)
    try:
        return np.stack([outline_of(crop) for crop in unpack_crops(packed)])
    except Refusal:
        return None


def is_grey(crop: np.ndarray) -> bool:
    """Without colour, strangers' embeddings lie closer together."""
    pixels = crop[24:104:4, 28:84:4].astype(np.int16)
    return float(np.ptp(pixels, axis=-1).mean()) < 6


def _pack_outlines(outlines: np.ndarray) -> bytes:
    return _HEADER.pack(_VERSION, len(outlines)) + outlines.tobytes()


def _files_start(packed: bytes) -> int:
    version, outlines = _HEADER.unpack_from(packed.ljust(_HEADER.size))
    return _HEADER.size + int(outlines) * OUTLINE_BYTES if version == _VERSION else len(_FIRST_VERSION)
