"""What a face loop is built from, and the building."""

from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import datetime

from device.attempt.booth import Booth, Fittings, Identify
from device.attempt.face_loop import FaceLoop
from device.attempt.feed import Feed
from device.attempt.screen import SafeScreen
from device.kiosk.kiosk import Kiosk
from drivers.camera.missing import MissingCamera
from drivers.camera.protocol import Camera
from drivers.clock import Clock
from drivers.display.protocol import Display
from drivers.errors import DeviceError
from models.capture import Screen
from models.face.finder import FaceFinder
from service.config.root import Config
from service.config.wording import load_wording
from service.state import State
from service.terminal.screen_calibration import StoredCalibration


@dataclass(frozen=True)
class FaceParts:
    camera: Camera | None
    display: Display
    finder: FaceFinder
    identify: Identify
    config: Config
    state: State

    def assemble(self, clock: Clock, worker: Executor) -> tuple[FaceLoop, Feed]:
        config, screen = self.config, self.config.screen
        calibration = StoredCalibration(self.state.folder, screen, config.camera)
        source = self.camera or MissingCamera(DeviceError("no_camera", "There is no camera."))
        feed = Feed(source, clock, rotation=config.camera.rotation, mirrored=calibration.mirrored)
        kiosk = Kiosk(self.display.size_px, load_wording(config.kiosk, self.state.config_file.parent))
        fittings = Fittings(
            Screen(screen.width_mm, screen.height_mm, screen.nits),
            screen.touch_to_start,
            calibration,
            self.finder,
            self.identify,
            lambda: datetime.now().astimezone(),
        )
        booth = Booth(fittings, SafeScreen(self.display, kiosk, clock), feed, worker)
        return FaceLoop(booth, has_camera=self.camera is not None), feed
