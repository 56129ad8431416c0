"""The threaded runner in real time, the kept calibration, and the laptop's settings."""

import threading
import time
from contextlib import contextmanager
from multiprocessing import Pipe

import pytest

from device.link import Fault, Heartbeat, Job, JobDone, Orders
from drivers.clock import SystemClock
from drivers.errors import DeviceError
from drivers.sim.bench import Bench
from models.errors import SetupError
from service.config.load import load_config
from service.config.optics import CameraConfig, ScreenConfig
from service.config.root import Config
from service.state import State
from service.terminal.face_parts import FaceParts
from service.terminal.face_process import run_face_process
from service.terminal.optics import open_camera, webcam_settings
from service.terminal.screen_calibration import FILE_NAME, StoredCalibration
from tests.device.attempt.doorway import SMALL_SCREEN, USB


@contextmanager
def face_process(camera, display, networks, folder):
    ours, theirs = Pipe()
    parts = FaceParts(camera, display, networks.finder, None, Config(), State.at(folder))
    runner = threading.Thread(target=run_face_process, args=(theirs, parts), daemon=True)
    runner.start()
    with ours:
        yield ours
    runner.join(20)
    assert not runner.is_alive()


def first(connection, kind):
    until_s = time.monotonic() + 30
    while connection.poll(max(until_s - time.monotonic(), 0)) and time.monotonic() < until_s:
        if isinstance(report := connection.recv(), kind):
            return report
    pytest.fail(f"no {kind.__name__} came")


@pytest.fixture
def bench():
    return Bench(SystemClock(), camera=USB, screen=SMALL_SCREEN)


def test_the_runner_beats_obeys_and_ends_with_its_connection(bench, networks, state_folder):
    with face_process(bench.camera, bench.display, networks, state_folder) as door:
        first(door, Heartbeat)
        door.send(Orders(job=Job("9", "self_test")))
        done = first(door, JobDone)
        assert (done.job_id, done.findings["camera_px"]) == ("9", list(USB.size_px))


def test_a_read_that_never_returns_is_a_fault_and_holds_nothing_up(bench, networks, state_folder):
    over = threading.Event()
    bench.camera.read = lambda _: over.wait() and None
    with face_process(bench.camera, bench.display, networks, state_folder) as door:
        assert first(door, Fault).reason == "camera_silent"
    over.set()


def test_a_camera_that_will_not_open_is_a_fault_with_its_cause(bench, networks, state_folder):
    camera = open_camera(
        webcam_settings(Config(camera=CameraConfig(driver="opencv", source=str(state_folder / "video0"))))
    )
    with face_process(camera, bench.display, networks, state_folder) as door:
        assert "camera.source" in first(door, Fault).message


@pytest.mark.parametrize(
    ("screen", "more", "cause"),
    [
        ("kmsdrm", "", "field_of_view_deg"),
        ("desktop", 'relay.driver = "gpio"', "field_of_view_deg"),
        ("desktop", 'attendance.mode = "kiosk"', "field_of_view_deg"),
        ("desktop", "", "camera.source"),
        ("kmsdrm", "camera.field_of_view_deg = 70", "camera.source"),
    ],
)
def test_only_a_desktop_trial_may_guess_a_webcams_lens(tmp_path, screen, more, cause):
    devices = f'screen.driver = "{screen}"\ncamera.driver = "opencv"\ncamera.source = "{tmp_path}/video0"\n'
    (tmp_path / "config.toml").write_text(devices + more)
    with pytest.raises(DeviceError, match=cause):
        open_camera(load_config(tmp_path / "config.toml")).read(0)


def test_calibration_is_kept_for_its_own_devices_and_yields_to_the_config(tmp_path):
    def stored(**camera):
        calibration = StoredCalibration(tmp_path, ScreenConfig(), CameraConfig(**camera))
        return calibration.lag_s, calibration.mirrored

    StoredCalibration(tmp_path, ScreenConfig(), CameraConfig()).keep(0.12, True)
    assert stored() == (0.12, True)
    assert stored(lag_ms=30, mirrored=False) == (0.03, False)
    assert stored(source=1) == (None, False)
    (tmp_path / FILE_NAME).write_text('{"devices": ')
    assert stored() == (None, False)


def test_a_laptop_needs_no_config_and_keeps_what_one_says():
    plain = webcam_settings(Config(screen=ScreenConfig(touch_to_start=True)))
    assert (plain.screen.driver, plain.camera.driver, plain.screen.touch_to_start) == (
        "desktop",
        "opencv",
        True,
    )
    assert webcam_settings(Config(camera=CameraConfig(driver="opencv", source=2))).camera.source == 2


def test_a_path_is_no_pi_camera(tmp_path):
    (tmp_path / "config.toml").write_text('[camera]\nsource = "/dev/video0"')
    with pytest.raises(SetupError, match="opencv"):
        load_config(tmp_path / "config.toml")


def test_calibrate_screen_speaks_plainly_and_keeps_its_result(gatelight):
    gatelight.configure('screen.driver = "bench"\ncamera.driver = "bench"\nbench.camera = "webcam"')
    (found,) = gatelight.json("calibrate", "screen")
    assert (found["mirrored"], found["light"]) == (False, "good")
    assert "The light here is good." in found["message"]
    assert (gatelight.state_folder / FILE_NAME).exists()
