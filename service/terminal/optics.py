"""Opens the screen and camera that the config names, real or simulated."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from drivers.camera.missing import MissingCamera
from drivers.camera.protocol import Camera
from drivers.clock import Clock
from drivers.display.protocol import Display
from drivers.errors import DeviceError
from models.face.finder import FaceFinder
from service.config.optics import CameraConfig, ScreenConfig
from service.config.root import Config
from service.state import State

# A 14 inch laptop, with its camera above the screen.
_LAPTOP_SCREEN = ScreenConfig(driver="desktop", width_mm=305, height_mm=180, nits=300)
_LAPTOP_CAMERA = CameraConfig(driver="opencv", offset_mm=(0, -98))


@contextmanager
def face_devices(
    config: Config, state: State, finder: FaceFinder, clock: Clock
) -> Iterator[tuple[Camera | None, Display]]:
    bench = None
    if "bench" in (config.screen.driver, config.camera.driver):
        from service.lab.stage import open_bench

        bench = open_bench(config.bench, state.folder, clock, finder)
    with ExitStack() as parts:
        display = bench.display if bench and config.screen.driver == "bench" else open_display(config.screen)
        parts.callback(display.close)
        camera = bench.camera if bench and config.camera.driver == "bench" else open_camera(config)
        if camera:
            parts.callback(camera.close)
        yield camera, display


def open_camera(config: Config) -> Camera | None:
    """A camera that will not open says why when it is read, so that the PIN pad can work without it."""
    settings = config.camera
    lens = (settings.size_px, settings.offset_mm, settings.field_of_view_deg, settings.mains_hz)
    try:
        if settings.driver == "picamera2":
            from drivers.camera.picamera import PiCamera

            camera = PiCamera(int(settings.source), *lens)
            if camera.guesses_lens and not _is_desktop_trial(config):
                camera.close()
                raise _unknown_lens()
            return camera
        if settings.driver == "opencv":
            from drivers.camera.opencv import OpenCvCamera

            if settings.field_of_view_deg is None and not _is_desktop_trial(config):
                raise _unknown_lens()
            return OpenCvCamera(settings.source, *lens)
    except DeviceError as error:
        return MissingCamera(error)
    return None


def _is_desktop_trial(config: Config) -> bool:
    """Nothing is opened and no one is paid, so a usual lens may be assumed."""
    harmless = config.relay.driver in ("none", "bench") and config.attendance.mode == "off"
    return harmless and config.screen.driver == "desktop"


def _unknown_lens() -> DeviceError:
    return DeviceError(
        "no_camera",
        "The camera's lens is not known, and a wrong guess lets prints pass, so no faces are taken. "
        "Set camera.field_of_view_deg to the angle that the picture spans from side to side.",
    )


def open_display(settings: ScreenConfig) -> Display:
    if settings.driver not in ("kmsdrm", "desktop"):
        message = f'screen.driver is "{settings.driver}", and this needs a real screen. Name one there.'
        raise DeviceError("no_screen", message)
    from drivers.display.sdl import SdlDisplay

    return SdlDisplay(settings.driver, settings.output, settings.window_px, settings.rotation)


def webcam_settings(config: Config) -> Config:
    """The config with a laptop's own screen and camera, unless it already describes such a pair."""
    screen, camera = config.screen, config.camera
    if screen.driver != "desktop":
        screen = _LAPTOP_SCREEN.model_copy(update={"touch_to_start": screen.touch_to_start})
    if camera.driver != "opencv":
        camera = _LAPTOP_CAMERA.model_copy(update={"mains_hz": camera.mains_hz})
    return config.model_copy(update={"screen": screen, "camera": camera})
