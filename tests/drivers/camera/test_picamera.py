import sys
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import numpy as np
import pytest

from drivers.camera import picamera
from drivers.camera.picamera import PiCamera
from drivers.errors import DeviceError
from service.config.optics import CameraConfig
from service.config.root import Config
from service.terminal import optics
from tests.drivers.camera.fake_picamera2 import fake_picamera2


@pytest.fixture
def library(monkeypatch):
    fake = fake_picamera2()
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=fake))
    return fake


@pytest.fixture
def open_camera(library):
    with ExitStack() as cameras:
        yield lambda number=0, size=(64, 48), **options: cameras.enter_context(
            closing(PiCamera(number, size, (0, -78), **options))
        )


def frame_after(camera, delay_s):
    due_s = time.monotonic() + delay_s
    while (frame := camera.read(5)).time_s < due_s:
        pass
    return frame


def test_frames_are_linear_rgb_with_the_sensors_timing(open_camera, library):
    camera = open_camera()
    frame = camera.read(5)
    assert frame.pixels[0, 0].tolist() == [76, 51, 26]
    assert (frame.exposure_s, frame.readout_s) == (0.008, pytest.approx(0.0083, abs=1e-4))
    assert frame.time_s < time.monotonic()
    assert camera.optics.transfer == "linear"
    assert camera.optics.focal_px == pytest.approx(94.0, abs=0.1)  # 64 px * 4.74 mm / (2304 * 1.4 um)
    assert library.latest.in_force["NoiseReductionMode"] == 0


@pytest.mark.parametrize(
    ("size", "mains_hz", "period_s"), [((64, 48), 50, 0.01), ((64, 48), 60, 1 / 120), ((1600, 12), 50, 0.02)]
)
def test_frames_keep_step_with_the_lamps(open_camera, size, mains_hz, period_s):
    camera = open_camera(size=size, mains_hz=mains_hz)
    times_s = [camera.read(5).time_s for _ in range(4)]
    assert np.diff(times_s) == pytest.approx(period_s, abs=1e-6)


def test_a_fixed_exposure_shows_a_change_of_light_and_a_released_one_hides_it(open_camera, library):
    camera = open_camera()
    assert camera.fix_exposure()
    library.light = 2.0
    assert frame_after(camera, 0.02).pixels[0, 0, 1] == 102
    camera.release_exposure()
    assert frame_after(camera, 0.15).pixels[0, 0, 1] == 51


def test_thinning_passes_over_frames(open_camera):
    camera = open_camera()
    camera.thin(0.1)
    first = frame_after(camera, 0.0)
    assert camera.read(5).time_s - first.time_s >= 0.085


def test_a_sensor_that_stops_blocks_nothing(open_camera, library):
    camera = open_camera()
    library.stalled = True
    assert not camera.fix_exposure()
    while camera.read(0):
        pass
    assert camera.read(0.02) is None


def test_a_synchronised_camera_gives_frames_only_once_it_is_in_step(open_camera, library):
    camera = open_camera(frames_per_s=30, exposure_s=1 / 60, sync="client")
    assert camera.read(0.1) is None
    library.partner_ready = True
    assert camera.read(5).exposure_s == pytest.approx(1 / 60, abs=1e-6)


def test_a_missing_camera_or_library_names_the_remedy(open_camera, monkeypatch):
    with pytest.raises(DeviceError, match="ribbon cable"):
        open_camera(1)
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(DeviceError, match="python3-picamera2"):
        open_camera()


def test_a_door_takes_no_faces_through_an_unknown_module_until_its_angle_is_set(library, monkeypatch):
    def first_frame(**camera):
        with closing(optics.open_camera(Config(camera=CameraConfig(size_px=(320, 240), **camera)))) as opened:
            return opened.read(5)

    assert first_frame() is not None
    monkeypatch.delitem(picamera._FOCAL_MM, "imx708")
    with pytest.raises(DeviceError, match="field_of_view_deg"):
        first_frame()
    assert first_frame(field_of_view_deg=70) is not None
