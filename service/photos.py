"""Reads photos as people have them."""

import io
import math
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from models.errors import Refusal
from models.face.face import Face
from models.face.finder import FaceFinder
from models.face.mesh import face_window
from models.sighting import Sighting

MAX_PIXELS = 100_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "HEIF", "WEBP", "TIFF", "AVIF", "JPEG2000")
_DRAFT_SIDE_PX = 800  # the least that a draft's long side may have
_DRAFT_EYE_GAP_PX = 40  # a face this large has all the detail that the embedding can use

Image.preinit()  # or opening a PNG would import the plugins of every format
pillow_heif.register_heif_opener()
# Pillow refuses twice this number, from the header, and warns in between and about odd metadata.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", module=r"PIL\.")

Source = Path | str | BinaryIO


def read_photo(source: Source) -> np.ndarray:
    """(H, W, 3) uint8 RGB at full size, turned as its EXIF says. A file object must be seekable."""
    return _draft(source, math.inf)[0]


def photo_sighting(source: Source, finder: FaceFinder, for_enrolment: bool = False) -> Sighting:
    """The photo's subject, upright, or a Refusal. A large photo comes back reduced if the face allows."""
    side_px: float = _DRAFT_SIDE_PX
    while True:
        rgb, is_reduced = _draft(source, side_px)
        try:
            face = finder.subject(rgb, for_enrolment)
        except Refusal:
            if not is_reduced:  # only the full picture can justify one
                raise
            side_px = math.inf
            continue
        if not is_reduced or face.eye_gap_px >= _DRAFT_EYE_GAP_PX:
            return _upright(rgb, face)
        side_px = max(rgb.shape) * max(_DRAFT_EYE_GAP_PX / max(face.eye_gap_px, 1), 1.5)


def _draft(source: Source, side_px: float) -> tuple[np.ndarray, bool]:
    """The cheapest decoding whose long side has at least so many pixels, and whether it is reduced."""
    try:
        if not isinstance(source, Path | str) or Path(source).is_file():
            return _decode(source, side_px)
        cause = "This is not a file" if Path(source).exists() else "There is no such file"
    except Exception as error:  # decoders raise errors of every kind on bad data
        _release_pixels(error)
        raise _refusal_for(error) from error
    raise Refusal("unreadable", f"{cause}. Check the path.")


def _decode(source: Source, side_px: float) -> tuple[np.ndarray, bool]:
    with Image.open(source, formats=_FORMATS) as image:
        full_size = image.size
        if (shrink := side_px / max(full_size)) < 1:
            image.draft(None, (math.ceil(image.width * shrink), math.ceil(image.height * shrink)))
        is_reduced = image.size != full_size
        return _pixels(image), is_reduced


def _release_pixels(error: BaseException) -> None:
    """An error holds its callers' variables, and so the half-read picture, until garbage is collected."""
    traceback.clear_frames(error.__traceback__)
    if error.__context__:
        _release_pixels(error.__context__)


def _refusal_for(error: Exception) -> Refusal:
    match error:
        case Image.DecompressionBombError():
            limit = f"{MAX_PIXELS // 1_000_000} megapixels"
            return Refusal("too_large", f"The picture has more than {limit}. Save a smaller copy.")
        case UnidentifiedImageError():
            return Refusal(
                "not_a_picture",
                "This is not a picture, or only the start of one. Use a JPEG, PNG, HEIC, WebP or TIFF file.",
            )
        case OSError(strerror=str(cause)):
            return Refusal("unreadable", f"Cannot read it: {cause}. Check the file.")
    return Refusal(
        "damaged_file", "The file is cut off or damaged. Copy or download it again from the original."
    )


def _pixels(image: Image.Image) -> np.ndarray:
    image.load()
    with suppress(Exception):  # broken EXIF; the face is found any way up
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _eight_bit_grey(np.asarray(image, np.float32))
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # a profile for other inks; the plain conversion will do
            screen = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _eight_bit_grey(values: np.ndarray) -> Image.Image:
    """Pillow would clip at 255. Cameras put 10 or 12 bits in such files too, and floats run from 0 to 1."""
    values = np.nan_to_num(values, posinf=0, neginf=0).clip(min=0)
    full_scale = 2 ** max(math.ceil(values.max()), 1).bit_length() - 1
    return Image.fromarray(np.rint(values * (255 / full_scale)).astype(np.uint8))


def _upright(rgb: np.ndarray, face: Face) -> Sighting:
    mesh_px = face.mesh_px
    for _ in range(round(face_window(face).roll_rad / (math.pi / 2)) % 4):
        x, y, z = mesh_px.T
        rgb, mesh_px = np.rot90(rgb), np.column_stack([y, rgb.shape[1] - 1 - x, z])
    return Sighting(np.ascontiguousarray(rgb), Face(mesh_px, face.score))
