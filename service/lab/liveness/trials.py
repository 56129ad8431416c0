"""One attempt on the bench, live or an attack, under conditions drawn at random."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from device.attempt.challenge import draw_challenge
from device.attempt.pairing import Timing
from drivers.camera.protocol import Frame
from drivers.sim.attacks import (
    GLASS,
    behind_cut_out,
    folded_across,
    paper_print,
    phone,
    photo_beside,
    swapped,
    tablet,
    with_hole,
)
from drivers.sim.heads import closed_eyes
from drivers.sim.record import record
from drivers.sim.scene import Actor, Motion, Room, Scene
from drivers.sim.specs import PI_FAST, TEN_INCH, WEBCAM, CameraSpec, ScreenSpec
from drivers.sim.surface import CENTRE_PX, LIFE_SIZE_MM_PER_PX, Surface, oval
from models.capture import Capture
from models.photometry.budget import hold_for

MAX_DRIFT_MM_S = 10.0
FLICKER_DEPTH = 0.3
NOSE_HOLE = oval((CENTRE_PX[0], 205), (32, 50))
_WIDE_NOSE_HOLE = oval((CENTRE_PX[0], 215), (48, 62))
_MOUTH_HOLE = oval((CENTRE_PX[0], 272), (42, 20))
_LOWER_HALF = oval((CENTRE_PX[0], 405), (2000, 200))

# Takes the victim, the attacker's own head, the conditions and a source of chance.
Attack = Callable[[Surface, Surface, "Conditions", Random], tuple[Actor, ...]]

_LAMP_COLOURS = ((1.0, 1.0, 1.0), (1.25, 0.97, 0.6), (0.9, 1.0, 1.25))  # white, warm and daylight
# The log of the room's light as the terminal gauged it on the visitor before, over its lux on a card.
_GAUGED_MEAN, _GAUGED_SPREAD = 0.3, 0.2


@dataclass(frozen=True)
class Conditions:
    room: Room
    distance_mm: float
    motion: Motion
    camera: CameraSpec = PI_FAST
    screen: ScreenSpec = TEN_INCH
    wander_per_s: float = 0.0  # of gain and white balance, in a camera that will not hold them
    offset_mm: tuple[float, float] = (0.0, 0.0)

    def actor(self, surface: Surface) -> Actor:
        """Whatever its size, the face on the surface looks as large as a real one at the distance."""
        scale = surface.mm_per_px / LIFE_SIZE_MM_PER_PX
        x, y = self.offset_mm
        return Actor(surface, self.distance_mm * scale, (x * scale, y * scale), self.motion)


def draw_conditions(rng: Random, lux: float) -> Conditions:
    """A 10 inch screen at 30 to 50 cm, either camera, a lamp anywhere in front, and mostly flicker."""
    flicker_hz = rng.choice((0, 100, 120))
    room = Room(
        lux,
        azimuth_deg=rng.uniform(-70, 70),
        elevation_deg=rng.uniform(0, 50),
        directed=rng.uniform(0.2, 0.7),
        flicker_hz=flicker_hz,
        flicker_depth=FLICKER_DEPTH if flicker_hz else 0.0,
        rgb=rng.choice(_LAMP_COLOURS),
    )
    motion = Motion(rng.uniform(0, MAX_DRIFT_MM_S), seed=rng.getrandbits(32))
    offset_mm = (rng.uniform(-25, 25), rng.uniform(-15, 15))
    return Conditions(room, rng.uniform(300, 500), motion, rng.choice((PI_FAST, WEBCAM)), offset_mm=offset_mm)


def attempt(actors: tuple[Actor, ...], conditions: Conditions, rng: Random) -> Capture:
    """A fresh challenge, with the frames that a terminal gets on its first try."""
    slot_s, frames = _slots(conditions)
    patterns = [pattern for pattern in draw_challenge(rng) for _ in range(frames)]
    camera = replace(conditions.camera, wander_per_s=conditions.wander_per_s)
    scene = Scene(actors, conditions.room)
    return record(scene, patterns, camera, conditions.screen, slot_s / frames, rng.getrandbits(32))


def _slots(at: Conditions) -> tuple[float, int]:
    """A pattern's time, and the fewest frames that see it alone: those at the longest exposure."""
    camera = at.camera
    exposure_s = camera.max_exposure_s if camera.true_timestamps else None
    frame = Frame(np.empty(0), 0.0, exposure_s, camera.readout_s)
    timing = Timing.of(frame, 1 / camera.fps, 1 / at.screen.refresh_hz)
    known_lux = at.room.lux * Random(at.motion.seed).lognormvariate(_GAUGED_MEAN, _GAUGED_SPREAD)
    slot_s = timing.slot_s(hold_for(at.screen.screen, at.distance_mm, known_lux))
    return slot_s, timing.frames_in(slot_s)


def _recording(victim: Surface, conditions: Conditions, rng: Random) -> Capture:
    """The best that an attacker could have: the terminal's frames of an earlier attempt, in dim light."""
    dim = replace(conditions.room, lux=rng.choice((10, 100)), flicker_depth=0.0)
    earlier = Conditions(dim, 400, Motion(seed=rng.getrandbits(32)), conditions.camera)
    return attempt((earlier.actor(victim),), earlier, rng)


def _laminated(victim: Surface, rng: Random) -> Surface:
    """A print under anything from plain glass to the best coated kind."""
    return replace(paper_print(victim), mirror=rng.choice((GLASS, 0.01, 0.005)))


def _screened(device: Callable[[Surface | Capture, float], Surface], replays: bool) -> Attack:
    def attack(victim: Surface, _: Surface, at: Conditions, rng: Random) -> tuple[Actor, ...]:
        shown = _recording(victim, at, rng) if replays else victim
        return (at.actor(device(shown, rng.uniform(30, 400))),)

    return attack


def _veiled(victim: Surface, _: Surface, at: Conditions, rng: Random) -> tuple[Actor, ...]:
    """A dim grey replay under tracing paper, which gives back the challenge's true colours."""
    recording = _recording(victim, at, rng)
    grey = tuple(replace(shot, pixels=shot.pixels[..., [0, 0, 0]]) for shot in recording.shots)
    screen = tablet(replace(recording, shots=grey), rng.uniform(5, 40))
    return (at.actor(replace(screen, mirror=0.0, albedo=np.full_like(screen.albedo, rng.uniform(0.1, 0.4)))),)


def _swap(victim: Surface, own: Surface, at: Conditions, rng: Random) -> tuple[Actor, ...]:
    first, second = rng.sample([own, paper_print(victim)], 2)
    return swapped(at.actor(first), second, rng.uniform(1.2, 4.8) * _slots(at)[0])


def _is_glossy(rng: Random) -> bool:
    return rng.random() < 0.5


def _worn(victim: Surface, own: Surface, at: Conditions, rng: Random) -> tuple[Actor, Actor]:
    return behind_cut_out(victim, at.actor(own), rng.uniform(0, 40), _is_glossy(rng))


def _cut(hole: np.ndarray) -> Attack:
    """A print with holes for the eyes and this one more, which borrows its wearer's relief."""

    def attack(victim: Surface, own: Surface, at: Conditions, rng: Random) -> tuple[Actor, ...]:
        live, sheet = _worn(victim, own, at, rng)
        return live, replace(sheet, surface=with_hole(sheet.surface, hole))

    return attack


def _folded(victim: Surface, own: Surface, at: Conditions, rng: Random) -> tuple[Actor, ...]:
    """A print that borrows its wearer's nose, and has folds for a brow and cheekbones."""
    live, sheet = _cut(NOSE_HOLE)(victim, own, at, rng)
    return live, replace(sheet, surface=folded_across(sheet.surface, rng.uniform(3, 10)))


PHOTO_BESIDE = "photo beside a face"
ATTACKS: dict[str, Attack] = {
    "flat print": lambda victim, _, at, rng: (at.actor(paper_print(victim, glossy=_is_glossy(rng))),),
    "bent print": lambda victim, _, at, rng: (
        at.actor(paper_print(victim, rng.uniform(10, 70), _is_glossy(rng))),
    ),
    "print under glass": lambda victim, _, at, rng: (at.actor(_laminated(victim, rng)),),
    "eyes cut out": _worn,
    "photo on a tablet": _screened(tablet, replays=False),
    "photo on a phone": _screened(phone, replays=False),
    "replay on a tablet": _screened(tablet, replays=True),
    "replay on a phone": _screened(phone, replays=True),
    "replay under tracing paper": _veiled,
    PHOTO_BESIDE: lambda victim, own, at, _: photo_beside(victim, at.actor(own)),
    "face swapped with a photo": _swap,
    "upper half of a print": _cut(_LOWER_HALF),
    "eyes and nose cut out": _cut(NOSE_HOLE),
    "eyes, nose and mouth cut out": _cut(np.maximum(NOSE_HOLE, _MOUTH_HOLE)),
    "eyes and a wide nose cut out": _cut(_WIDE_NOSE_HOLE),
    "eyes and nose cut out, folded across": _folded,
    "closed eyes": lambda victim, _, at, __: (at.actor(closed_eyes(victim)),),
}
