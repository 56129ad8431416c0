import json
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from models.capture import Capture, Optics, Patch, Screen, Shot
from models.errors import Refusal
from service import capture_folder
from service.capture_folder import read_capture, write_capture


def small_capture(dtype=np.uint8):
    rng = np.random.default_rng(0)
    patterns = [(), (Patch((0.0, 0.0, 0.5, 1.0), (0.55, 0.95, 1.0)),)]
    shots = tuple(
        Shot(rng.integers(0, np.iinfo(dtype).max, (64, 80, 3), dtype), 100 + index / 20, lit)
        for index, lit in enumerate(patterns)
    )
    return Capture(Screen(217, 136, 400), Optics(640, (0, -78), "linear"), shots)


@pytest.fixture
def folder(tmp_path):
    write_capture(small_capture(), tmp_path / "김민준 #1")
    return tmp_path / "김민준 #1"


def change(folder, keys, value):
    manifest = place = json.loads((folder / "capture.json").read_text())
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = value
    (folder / "capture.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_what_is_written_is_read_back(tmp_path, dtype):
    capture = small_capture(dtype)
    write_capture(capture, tmp_path / "new" / "capture")
    again = read_capture(tmp_path / "new" / "capture" / "capture.json")
    assert (again.screen, again.camera) == (capture.screen, capture.camera)
    assert [shot.t_s for shot in again.shots] == [0, 0.05]
    for read, written in zip(again.shots, capture.shots, strict=True):
        assert read.lit == written.lit
        np.testing.assert_array_equal(read.pixels, written.pixels, strict=True)


def test_frames_are_ordinary_rgb_pictures_that_only_the_owner_can_reach(folder):
    with Image.open(folder / "01.png") as picture:
        np.testing.assert_array_equal(picture, small_capture().shots[1].pixels)
    assert folder.stat().st_mode & 0o077 == 0


def test_grey_jpeg_frames_a_byte_order_mark_and_extra_keys_are_read(folder):
    Image.new("L", (80, 64), 90).save(folder / "grey.JPG")
    change(folder, ("frames", 0, "file"), "grey.JPG")
    change(folder, ("camera", "transfer"), "sRGB")
    change(folder, ("note",), "from another recorder")
    (folder / "capture.json").write_text((folder / "capture.json").read_text(), encoding="utf-8-sig")
    np.testing.assert_array_equal(read_capture(folder).shots[0].pixels, np.full((64, 80, 3), 90))


@pytest.mark.parametrize(
    ("keys", "value", "said"),
    [
        (("format",), 2, "at format"),
        (("screen",), [], "at screen: Input should be an object"),
        (("screen", "nits"), float("nan"), "screen.nits"),
        (("camera", "transfer"), "gamma", "'srgb' or 'linear'"),
        (("frames",), [], "at least 1"),
        (("frames", 1, "t_s"), -1, "order of their t_s"),
        (("frames", 1, "lit", 0, "rect"), [0.5, 0, 0.5, 1], "x0 below x1"),
        (("frames", 1, "lit", 0, "rgb"), [255, 255, 255], "frames.1.lit.0.rgb"),
        (("frames", 1, "file"), "02.png", "02.png is missing"),
        (("frames", 1, "file"), "../other.png", "outside the folder"),
        (("frames", 1, "file"), "/other.png", "outside the folder"),
        (("frames", 1, "file"), "capture.json", "PNG or JPEG"),
    ],
)
def test_a_faulty_manifest_is_refused_by_name(folder, keys, value, said):
    change(folder, keys, value)
    with pytest.raises(Refusal, match=said):
        read_capture(folder)


def link_out(file):
    file.symlink_to(file.rename(file.parent.parent / "other.png"))


def make_pipe(file):
    file.unlink()
    os.mkfifo(file)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), "damaged or cut off"),
        (lambda file: file.write_bytes(b""), "PNG or JPEG"),
        (lambda file: Image.new("RGB", (64, 80)).save(file), "is 64x80, but the first is 80x64"),
        (lambda file: Image.new("I;16", (80, 64)).save(file), "bit depth"),
        (link_out, "outside the folder"),
        (make_pipe, "missing"),
    ],
)
def test_a_faulty_frame_is_refused_by_name(folder, spoil, said):
    spoil(folder / "01.png")
    with pytest.raises(Refusal, match=f"01.png.*{said}"):
        read_capture(folder)


@pytest.mark.parametrize("text", [b"", b"{", b"[" * 100_000, b"\xff\xfe\xfd", b" " * 1_000_001], ids=len)
def test_what_is_no_manifest_is_refused(folder, text):
    (folder / "capture.json").write_bytes(text)
    with pytest.raises(Refusal, match=r"capture\.json is"):
        read_capture(folder)


def test_too_many_pixels_are_refused_before_any_is_decoded(folder, monkeypatch):
    Image.new("1", (5000, 4000)).save(folder / "00.png")
    monkeypatch.delattr(capture_folder, "_decode")
    with pytest.raises(Refusal, match="16 megapixels"):
        read_capture(folder)


def test_a_folder_without_a_manifest_is_not_a_capture(tmp_path):
    with pytest.raises(Refusal, match=r"no capture\.json"):
        read_capture(tmp_path)
    with pytest.raises(Refusal, match="no such folder"):
        read_capture(tmp_path / "absent")


def test_files_are_never_written_over(folder):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    for taken in (folder, folder / "00.png"):
        with pytest.raises(Refusal, match="already holds"):
            write_capture(small_capture(np.uint16), taken)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        write_capture(small_capture(), tmp_path / "out" / "capture")
    assert not list((tmp_path / "out").iterdir())


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=300),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=5,
)
PLACES = [
    ("frames", 1, "file"),
    ("frames", 1, "t_s"),
    ("frames", 1, "lit"),
    ("camera", "offset_mm"),
    ("frames",),
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(PLACES), ANY_JSON)
def test_any_value_anywhere_is_read_or_refused(folder, keys, value):
    clean = (folder / "capture.json").read_bytes()
    change(folder, keys, value)
    try:
        assert len(read_capture(folder).shots) == 2
    except Refusal as refusal:
        assert refusal.reason == "bad_capture"
    finally:
        (folder / "capture.json").write_bytes(clean)
