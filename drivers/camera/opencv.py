"""USB cameras and video streams, through OpenCV. Frames are stamped as they arrive."""

import math
import sys
import time

import cv2
import numpy as np

from drivers.camera.lens import focal_px
from drivers.camera.protocol import Frame
from drivers.camera.thinner import Thinner
from drivers.errors import DeviceError
from models.capture import Optics
from models.srgb import to_linear

USUAL_FIELD_OF_VIEW_DEG = 56.0
_STREAM_TIMEOUT_MS = 5000
_FRAMES_PER_S = 30

# Video4Linux's values; its exposures count in 100 microseconds.
_MANUAL, _AUTOMATIC = 1, 3
_EXPOSURE_UNIT_S = 1e-4
_LONGEST_EXPOSURE_S = 1 / _FRAMES_PER_S
_FRAMES_TO_SETTLE = 4
_ROUNDS = 3
_SAME_BRIGHTNESS = 1.5


class OpenCvCamera:
    """`read` waits for the camera's next frame however long that takes: OpenCV cannot be interrupted."""

    def __init__(
        self,
        source: int | str,
        size_px: tuple[int, int],
        offset_mm: tuple[float, float],
        field_of_view_deg: float | None = None,
        mains_hz: int = 50,
    ) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        is_stream = isinstance(source, str) and "://" in source
        self._name = "the camera's stream" if is_stream else f"camera {source}"  # a URL may hold a password
        self._has_controls = not is_stream and sys.platform == "linux"
        self._flicker_units = 1 / (2 * mains_hz) / _EXPOSURE_UNIT_S
        self._thinner = Thinner()
        self._capture = _open_stream(str(source)) if is_stream else _open_device(source, size_px)
        delivers, self._latest = self._capture.read()
        if not delivers:
            self._capture.release()
            raise DeviceError(
                "no_camera",
                f"Cannot get a picture from {self._name}. Check camera.source, the cable, that no other "
                "program has the camera, and that this user may use it (on Linux, the group video).",
            )
        angle_deg = field_of_view_deg or USUAL_FIELD_OF_VIEW_DEG
        self.optics = Optics(focal_px(self._latest.shape[1], angle_deg), offset_mm, "srgb")

    def read(self, timeout_s: float) -> Frame | None:
        until_s = time.monotonic() + timeout_s
        while True:
            self._grab()  # every frame is taken off the driver's queue, or later ones would be stale
            arrived_s = time.monotonic()
            if self._thinner.wants(arrived_s) and self._decode():
                return Frame(cv2.cvtColor(self._latest, cv2.COLOR_BGR2RGB), arrived_s)
            if arrived_s >= until_s:
                return None

    def thin(self, period_s: float) -> None:
        self._thinner.period_s = period_s

    def fix_exposure(self) -> bool:
        """Many webcams do not tell what their automatic exposure chose, so it is found again by eye."""
        capture = self._capture
        if not (self._has_controls and capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _MANUAL)):
            return False
        capture.set(cv2.CAP_PROP_AUTO_WB, 0)
        wanted, exposure = self._brightness(), capture.get(cv2.CAP_PROP_EXPOSURE)
        for _ in range(_ROUNDS):
            exposure = min(max(exposure, 1), _LONGEST_EXPOSURE_S / _EXPOSURE_UNIT_S)
            if exposure >= self._flicker_units:
                exposure = round(exposure / self._flicker_units) * self._flicker_units
            capture.set(cv2.CAP_PROP_EXPOSURE, round(exposure))
            for _ in range(_FRAMES_TO_SETTLE):
                self._grab()
            self._decode()
            shortfall = wanted / self._brightness()
            if abs(math.log(shortfall)) < math.log(_SAME_BRIGHTNESS):
                break
            exposure *= shortfall
        return bool(capture.get(cv2.CAP_PROP_AUTO_EXPOSURE) == _MANUAL)

    def release_exposure(self) -> None:
        if self._has_controls:
            self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _AUTOMATIC)
            self._capture.set(cv2.CAP_PROP_AUTO_WB, 1)

    def close(self) -> None:
        self.release_exposure()  # a webcam keeps its settings for the next program
        self._capture.release()

    def _grab(self) -> None:
        if not self._capture.grab():
            raise DeviceError("camera_lost", f"No more frames come from {self._name}. Check its connection.")

    def _decode(self) -> bool:
        decoded, pixels = self._capture.retrieve()
        if decoded:
            self._latest = pixels
        return decoded

    def _brightness(self) -> float:
        return float(to_linear(np.ascontiguousarray(self._latest[::8, ::8])).mean()) + 1e-4


def _open_stream(url: str) -> cv2.VideoCapture:
    settings = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: _STREAM_TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: _STREAM_TIMEOUT_MS,
        cv2.CAP_PROP_N_THREADS: 1,  # each further decoding thread holds a frame back
    }
    return cv2.VideoCapture(url, cv2.CAP_FFMPEG, [number for pair in settings.items() for number in pair])


def _open_device(source: int | str, size_px: tuple[int, int]) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(source, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_px[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])
    capture.set(cv2.CAP_PROP_FPS, _FRAMES_PER_S)
    if sys.platform == "linux":
        capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _AUTOMATIC)  # in case a killed process left it fixed
    return capture
