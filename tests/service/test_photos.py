import gc
import io
import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from models.errors import Refusal
from service.photos import photo_sighting, read_photo
from tests.models.face.portraits import astronaut, embed, pasted, scaled


def saved(image, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file


def reason(source):
    with pytest.raises(Refusal) as caught:
        read_photo(source)
    return caught.value.reason


def difference(one, other):
    assert one.shape == other.shape
    assert one.dtype == np.uint8
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize(
    "kind, mode",
    [
        *[
            (kind, "RGB")
            for kind in ("JPEG", "PNG", "HEIF", "WEBP", "TIFF", "BMP", "PPM", "AVIF", "JPEG2000")
        ],
        *[("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "RGBA"), ("PNG", "P"), ("GIF", "P"), ("TIFF", "LAB")],
    ],
)
def test_formats_and_colour_modes(kind, mode):
    small = scaled(astronaut(), 0.5)
    image = Image.fromarray(small).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert difference(read_photo(saved(image, kind)), small) < 7


@pytest.mark.parametrize(
    "kind, dtype, factor",
    [
        ("PNG", "u1", 1),
        ("PNG", "u2", 257),
        ("TIFF", ">u2", 257),
        ("PPM", "u2", 257),
        ("PNG", "u2", 16),
        ("TIFF", "f4", 1 / 255),
    ],
)
def test_grey_of_any_depth(kind, dtype, factor):
    grey = astronaut()[..., 1]
    file = saved((grey.astype(float) * factor).astype(dtype), kind)
    assert difference(read_photo(file), np.dstack([grey] * 3)) < 1


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_is_white_whatever_hides_under_it(mode):
    assert read_photo(saved(Image.new(mode, (4, 4), 0), "PNG")).min() == 255


# What the EXIF standard says a camera has done to the upright scene.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, 3),
}


@pytest.mark.parametrize(
    "kind, orientation", [*[("JPEG", n) for n in STORED], ("HEIF", 6), ("TIFF", 6), ("PNG", 8)]
)
def test_exif_orientations(kind, orientation):
    upright, exif = scaled(astronaut(), 0.5)[:, :96], Image.Exif()
    exif[0x0112] = orientation
    file = saved(STORED[orientation](upright), kind, exif=exif.tobytes())
    assert difference(read_photo(file), upright) < 7


def test_broken_exif_does_not_cost_the_photo():
    file = saved(astronaut(), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7fnonsense")
    assert difference(read_photo(file), astronaut()) < 7


@pytest.mark.parametrize(
    "name", ["Zoë 张伟.JPG", "-n.png", "no extension", "a\nb.txt", os.fsdecode(b"\xe9\xff.jpg")]
)
def test_any_file_name(tmp_path, name):
    (tmp_path / name).write_bytes(saved(astronaut(), "BMP").getvalue())
    assert np.array_equal(read_photo(tmp_path / name), astronaut())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "WEBP"])
def test_a_cut_off_file_is_refused(kind):
    whole = saved(scaled(astronaut(), 0.5), kind).getvalue()
    assert reason(io.BytesIO(whole[: len(whole) * 3 // 4])) == "damaged_file"


@pytest.mark.parametrize("kind", ["BMP", "PNG", "JPEG"])
def test_a_refusal_keeps_no_pixels_alive(kind):
    def pictures():
        return sum(issubclass(type(each), Image.Image) for each in gc.get_objects())

    cut_off = io.BytesIO(saved(astronaut(), kind).getvalue()[:-999])
    before = pictures()
    with pytest.raises(Refusal) as kept:
        read_photo(cut_off)
    assert kept.value.reason == "damaged_file" and pictures() <= before


def test_what_is_not_a_picture_is_refused(tmp_path):
    for content in (b"", b"id,name\n", b"%PDF-1.7\n", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n"):
        assert reason(io.BytesIO(content)) == "not_a_picture"
    os.mkfifo(tmp_path / "pipe")
    assert {reason(tmp_path / name) for name in ("missing.jpg", ".", "pipe", "x" * 300, "\0")} == {
        "unreadable"
    }


@pytest.mark.parametrize(
    "width, expected", [(10_000, "damaged_file"), (10_001, "too_large"), (2**30, "too_large")]
)
def test_the_size_limit_needs_only_the_header(width, expected):
    png = saved(Image.new("1", (8, 8)), "PNG").getvalue()
    header = b"IHDR" + struct.pack(">II", width, 10_000) + png[24:29]
    assert (
        reason(io.BytesIO(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:45])) == expected
    )


@given(
    st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(30, 400), st.binary(min_size=1, max_size=4)
)
def test_a_damaged_file_gives_pixels_or_a_refusal(kind, position, junk):
    file = saved(astronaut()[:32, :32], kind)
    file.seek(position)
    file.write(junk)
    try:
        assert read_photo(file).shape[2] == 3
    except Refusal as refusal:
        assert refusal.reason in {"damaged_file", "not_a_picture", "too_large"}


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_sideways_photo_comes_back_upright(networks, turns):
    upright = astronaut()[:, 20:220].copy()
    sighting = photo_sighting(saved(np.rot90(upright, turns), "BMP"), networks.finder)
    assert np.array_equal(sighting.portrait, upright)
    np.testing.assert_allclose(sighting.face.eyes_px, networks.finder.subject(upright).eyes_px, atol=2)


@pytest.mark.parametrize("face_scale, width_px", [(8, 1000), (2.5, 2000), (1, 4000)])
def test_a_large_photo_is_decoded_only_as_finely_as_its_face_needs(networks, face_scale, width_px):
    file = saved(pasted(scaled(astronaut(), face_scale), (4000, 3000), (900, 500)), "JPEG")
    sighting = photo_sighting(file, networks.finder, for_enrolment=True)
    assert sighting.portrait.shape[1] == width_px
    assert embed(networks, sighting.portrait, sighting.face) @ embed(networks, astronaut()) > 0.93
