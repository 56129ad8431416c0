"""Raspberry Pi cameras, through picamera2: linear frames with the sensor's own timestamps.

The frames run at twice the mains frequency, or a whole fraction of it, so that each catches flickering
lamps at the same point of their cycle, whatever the exposure.
"""

import math
import queue
import threading
import time
from typing import Any, Literal

from drivers.camera.lens import focal_px
from drivers.camera.protocol import Frame
from drivers.camera.thinner import Thinner
from drivers.errors import DeviceError
from models.capture import Optics

# The lenses of the official modules.
_FOCAL_MM = {"ov5647": 3.6, "imx219": 3.04, "imx708": 4.74, "imx708_wide": 2.75}
_USUAL_FIELD_OF_VIEW_DEG = 53.0
_FOCUS_DIOPTRES = 2.5  # 40 cm
_MAX_WAITING = 32
_ANSWER_S = 1.0
_FIRST_FRAME_S = 5.0
_FRAMES_TO_SETTLE = 10  # the buffers in flight, and the sensor's own delay
_TOLERANCE = 0.03
_NOISE_REDUCTION_OFF = 0  # anything else blends frames on a Pi 5
_MANUAL_FOCUS = 0
_SYNC_MODES = {"server": 1, "client": 2}


class PiCamera:
    def __init__(
        self,
        number: int,
        size_px: tuple[int, int],
        offset_mm: tuple[float, float],
        field_of_view_deg: float | None = None,
        mains_hz: int = 50,
        *,
        frames_per_s: float | None = None,
        exposure_s: float | None = None,
        sync: Literal["server", "client"] | None = None,
    ) -> None:
        """The last three serve a range finder. Open its client first; frames come once both are in step."""
        self._exposure_us = round((exposure_s or 0) * 1e6)  # 0 is automatic
        self.guesses_lens = False
        self._in_step = sync is None
        self._thinner = Thinner()
        self._frames: queue.Queue[Frame] = queue.Queue(_MAX_WAITING)
        self._metadata: dict[str, Any] = {}
        self._count = 0
        self._running = threading.Event()
        self._camera = _open_linear(number)
        try:
            self._start(size_px, frames_per_s or 2 * mains_hz, sync)
            self.optics = Optics(self._focal_px(size_px[0], field_of_view_deg), offset_mm, "linear")
        except (RuntimeError, ValueError) as error:
            self._camera.close()
            message = f"Camera {number} will not start: {error}. Check its cable and camera.size_px."
            raise DeviceError("no_camera", message) from error

    def read(self, timeout_s: float) -> Frame | None:
        try:
            return self._frames.get(timeout=timeout_s)
        except queue.Empty:
            return None

    def thin(self, period_s: float) -> None:
        self._thinner.period_s = period_s

    def fix_exposure(self) -> bool:
        held = {name: self._metadata[name] for name in ("ExposureTime", "AnalogueGain")}
        balance = {"AwbEnable": False, "ColourGains": self._metadata["ColourGains"]}
        self._camera.set_controls(held | balance)
        settled, until_s = self._count + _FRAMES_TO_SETTLE, time.monotonic() + _ANSWER_S
        while time.monotonic() < until_s:
            now = self._metadata
            obeyed = all(math.isclose(now[name], held[name], rel_tol=_TOLERANCE) for name in held)
            if obeyed and self._count >= settled:
                return True
            time.sleep(0.005)
        return False

    def release_exposure(self) -> None:
        self._camera.set_controls({"ExposureTime": self._exposure_us, "AnalogueGain": 0, "AwbEnable": True})

    def close(self) -> None:
        self._camera.close()

    def _start(self, size_px: tuple[int, int], rate_hz: float, sync: str | None) -> None:
        camera = self._camera
        modes = [mode for mode in camera.sensor_modes if "fps" in mode]
        large_enough = [m for m in modes if m["size"][0] >= size_px[0] and m["size"][1] >= size_px[1]]
        mode = max(large_enough or modes, key=lambda mode: (mode["fps"], mode["bit_depth"]))
        self._readout_s = 1 / mode["fps"]  # at its highest rate a sensor does little else
        period_us = round(math.ceil(rate_hz / mode["fps"]) * 1e6 / rate_hz)
        controls = {"FrameDurationLimits": (period_us, period_us), "NoiseReductionMode": _NOISE_REDUCTION_OFF}
        if "AfMode" in camera.camera_controls:
            controls |= {"AfMode": _MANUAL_FOCUS, "LensPosition": _FOCUS_DIOPTRES}
        if self._exposure_us:
            controls["ExposureTime"] = self._exposure_us
        if sync:
            controls["SyncMode"] = _SYNC_MODES[sync]
        main = {"format": "BGR888", "size": size_px}  # which is red first in memory
        sensor = {"output_size": mode["size"], "bit_depth": mode["bit_depth"]}
        camera.configure(camera.create_video_configuration(main, controls=controls, sensor=sensor))
        # A callback gets every frame, and a sensor that stops leaves nobody waiting inside picamera2.
        camera.post_callback = self._receive
        camera.start()
        if not self._running.wait(_FIRST_FRAME_S):
            raise RuntimeError("it sends no frames")

    def _receive(self, request: Any) -> None:
        self._metadata = metadata = request.get_metadata()
        self._count += 1
        self._running.set()
        self._in_step |= bool(metadata.get("SyncReady"))
        time_s = metadata["SensorTimestamp"] / 1e9
        if self._in_step and self._thinner.wants(time_s) and not self._frames.full():
            exposure_s = metadata["ExposureTime"] / 1e6
            self._frames.put(Frame(request.make_array("main"), time_s, exposure_s, self._readout_s))

    def _focal_px(self, width_px: int, field_of_view_deg: float | None) -> float:
        properties = self._camera.camera_properties
        focal_mm = _FOCAL_MM.get(properties["Model"].removesuffix("_noir"))
        self.guesses_lens = not field_of_view_deg and focal_mm is None
        if field_of_view_deg or focal_mm is None:
            return focal_px(width_px, field_of_view_deg or _USUAL_FIELD_OF_VIEW_DEG)
        used_width_mm = self._metadata["ScalerCrop"][2] * properties["UnitCellSize"][0] / 1e6
        return float(width_px * focal_mm / used_width_mm)


def _open_linear(number: int) -> Any:
    """The camera, with a straight tone curve that does not follow the scene."""
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:
        raise DeviceError(
            "no_camera",
            f"picamera2 will not load: {error}. On a Pi, install python3-picamera2 with apt; "
            'for a USB camera, set camera.driver to "opencv".',
        ) from error
    try:
        # libcamera reads its tuning once, as it starts; closing the only camera makes it start afresh.
        with Picamera2(number) as probe:
            tuning = Picamera2.load_tuning_file(f"{probe.camera_properties['Model']}.json")
        contrast = Picamera2.find_tuning_algo(tuning, "rpi.contrast")
        contrast.update(ce_enable=0, gamma_curve=[0, 0, 65535, 65535])
        return Picamera2(number, tuning=tuning)
    except RuntimeError as error:
        remedy = "Check the ribbon cable, and that no other program has the camera."
        raise DeviceError("no_camera", f"Cannot open camera {number}: {error}. {remedy}") from error
