"""The face loop on the bench and a virtual clock, with the test as its door process."""

from dataclasses import replace
from functools import cache

import numpy as np

from device.kiosk.kiosk import Kiosk
from device.link import Evidence, JobDone, Orders
from drivers.clock import VirtualClock
from drivers.display.protocol import Touch
from drivers.sim.bench import Bench
from drivers.sim.scene import Actor, Room, Scene
from drivers.sim.specs import PI_FAST, SEVEN_INCH, TEN_INCH, WEBCAM
from models.verdicts import Match
from service.config.optics import CameraConfig, ScreenConfig
from service.config.root import Config
from service.lab.portraits import portrait_visitor
from service.state import State
from service.terminal.face_parts import FaceParts
from service.terminal.face_runners import InlineRunner

WATCH = Orders(watch=True)

# Smaller pictures of the same scene, because drawing them is most of a test's time.
SMALL_SCREEN = replace(TEN_INCH, size_px=SEVEN_INCH.size_px)
PI, USB = (
    replace(camera, size_px=(240, 280), focal_px=400.0, electrons_per_nit_s=2 * camera.electrons_per_nit_s)
    for camera in (PI_FAST, WEBCAM)
)

visitor = cache(portrait_visitor)


class Doorway:
    def __init__(self, finder, folder, camera=PI, screen=SMALL_SCREEN, *, seed=0, **settings):
        self.clock = VirtualClock(100.0)
        self.bench = Bench(self.clock, camera=camera or PI, screen=screen, seed=seed)
        self.finder = finder
        self.person = "ada"  # whom `identify` names
        self.thinking_s = 0.0
        self.view = None  # the last that the kiosk was asked to draw
        self.asked = []  # the claim passed with each screen-lit sighting
        self.reports = []
        self.shown = []  # when each picture went up, and the picture
        self.state = State.at(folder)
        panel = ScreenConfig(driver="bench", touch_to_start=settings.pop("touch_to_start", False))
        self.config = Config(screen=panel, camera=CameraConfig(driver="bench", **settings))
        display, show = self.bench.display, self.bench.display.show
        display.show = lambda pixels: self._note(show(pixels), pixels)
        source = camera and self.bench.camera
        parts = FaceParts(source, display, finder, self.identify, self.config, self.state)
        self.process = InlineRunner(parts, self.clock)

    def identify(self, sighting, claimed):
        if sighting.screen_light:
            self.asked.append(claimed)
            self.clock.sleep(self.thinking_s)
        return Match(self.person, "match" if self.person else "unknown")

    def stage(self, *actors, **room):
        self.bench.stage(Scene(actors, Room(**room)))

    def step_up(self, lux=300, **place):
        self.stage(Actor(visitor("astronaut", self.finder), **place), lux=lux)

    def run(self, seconds, orders=WATCH, until=()):
        """Returns the first report of a type in `until`, or None when the time is up."""
        end_s = self.clock.now_s() + seconds
        while self.clock.now_s() < end_s:
            reports = self.process.step(orders)
            self.reports += reports
            if wanted := [report for report in reports if isinstance(report, until)]:
                return wanted[0]
        return None

    def evidence(self, seconds=8, orders=WATCH):
        return self.run(seconds, orders, Evidence)

    def job(self, job, seconds=20):
        return self.run(seconds, Orders(job=job), JobDone)

    def press(self, button):
        """Tap the button where the kiosk has it on the page that is showing."""
        kiosk, places = Kiosk(self.bench.display.size_px), np.linspace(0.02, 0.98, 25)
        spot = next(
            Touch(x, y) for x in places for y in places if kiosk.hit(self.view, Touch(x, y)) == button
        )
        self.bench.display.tap(spot.x, spot.y)

    def of_type(self, kind):
        return [report for report in self.reports if isinstance(report, kind)]

    @property
    def lit_patterns(self):
        """Patterns are square, and the kiosk's pictures are not."""
        return [(t, p) for t, p in self.shown if p.shape[0] == p.shape[1] and np.max(p) > 200]

    def _note(self, time_s, pixels):
        self.shown.append((time_s, pixels))
        return time_s
