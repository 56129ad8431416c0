"""The range finder's real devices, opened from the config."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from device.rangefinder.projection import Projection
from drivers.camera.opencv import OpenCvCamera
from drivers.camera.picamera import PiCamera
from drivers.camera.protocol import Camera
from drivers.clock import SystemClock
from drivers.errors import DeviceError
from drivers.projector.remote import ProjectorRemote
from drivers.serial_link import SerialLink
from models.errors import SetupError
from models.scan import Rig
from service.config.rig import RigConfig
from service.scan.folder import read_rig
from service.state import State

RIG_FILE = "rig.json"


def require_enabled(config: RigConfig) -> None:
    if not config.enabled:
        raise SetupError(
            "no_rig",
            "No range finder is set up here. Put enabled = true under [rig]; see docs/range-finder.md.",
        )


def installed_rig(state: State) -> Rig:
    if not (state.folder / RIG_FILE).exists():
        raise SetupError(
            "not_calibrated", "The range finder is not calibrated. Run `gatelight calibrate rig`."
        )
    return read_rig(state.folder / RIG_FILE)


@contextmanager
def open_remotes(config: RigConfig) -> Iterator[dict[str, ProjectorRemote]]:
    """Of the projectors that have a serial port."""
    with ExitStack() as stack:
        remotes = {}
        for projector in config.projectors:
            if projector.port:
                table = config.makes[projector.make]
                link = stack.enter_context(closing(SerialLink(projector.port, projector.baud or table.baud)))
                remotes[projector.name] = ProjectorRemote(link, table, SystemClock())
        yield remotes


@contextmanager
def open_desk(config: RigConfig, rig: Rig | None) -> Iterator[Projection]:
    """Projectors are switched on, and left on but blanked: a lamp and its aim need minutes to settle."""
    from drivers.display.sdl import SdlDisplay  # Loading SDL takes a while, and decoding never needs it.

    require_enabled(config)
    with ExitStack() as stack:
        remotes = stack.enter_context(open_remotes(config))
        for remote in remotes.values():
            remote.switch_on()  # first: a projector in standby may not show up as a screen
        displays = {
            each.name: stack.enter_context(closing(SdlDisplay(config.display_driver, each.output)))
            for each in config.projectors
        }
        cameras = {
            config.cameras[index].name: stack.enter_context(closing(_open_camera(config, index)))
            for index in reversed(range(len(config.cameras)))  # The one that follows must be listening first.
        }
        for remote in remotes.values():
            stack.callback(_blank, remote)
            remote.set_blank(False)
        yield Projection(dict(sorted(cameras.items())), displays, rig, SystemClock())


def _blank(remote: ProjectorRemote) -> None:
    with suppress(DeviceError):  # A scan that has been taken is not lost to this.
        remote.set_blank(True)


def _open_camera(config: RigConfig, index: int) -> Camera:
    source = config.cameras[index].source
    if config.camera_driver == "opencv":
        return OpenCvCamera(source, config.size_px, (0, 0))
    return PiCamera(
        int(source),
        config.size_px,
        (0, 0),
        frames_per_s=config.frames_per_s,
        exposure_s=config.exposure_ms / 1000 if config.exposure_ms else None,
        sync=None if len(config.cameras) == 1 else "client" if index else "server",
    )
