"""What an attacker holds up: prints, tablets and phones, alone or with a living face."""

from dataclasses import replace

import cv2
import numpy as np

from drivers.sim.scene import Actor
from drivers.sim.shading import in_soft_light
from drivers.sim.surface import (
    CENTRE_PX,
    EYES_PX,
    FACE,
    HEIGHT,
    LIFE_SIZE_MM_PER_PX,
    WIDTH,
    X_PX,
    Surface,
    Video,
    blurred,
    oval,
    rectangle,
)
from models.capture import Capture
from models.srgb import luminance, to_linear

BACKDROP, INK, PAPER = 0.3, 0.02, 0.85  # reflectances
GLASS = 0.04
FACE_ON_SCREEN = 0.3  # of a tablet's white
PHONE_WIDTH_MM = 75.0
BEHIND_PRINT_MM = 25.0  # the nose keeps the eyes this far behind the paper
BESIDE_MM = 165.0
# Down the canvas: the crown, forehead, brow, both lids, cheekbone, chin and neck; and how far back each lies.
_PROFILE_ROWS, _PROFILE_BROWS = (0, 100, 135, 160, 172, 210, 290, 367), (3, 0.4, 0, 1, 1, 0, 1, 3.7)


def paper_print(face: Surface, bend_mm: float = 0.0, glossy: bool = False) -> Surface:
    """A life-size print, with its left and right edges bent back by `bend_mm`."""
    depth_mm = np.broadcast_to(bend_mm * (X_PX / CENTRE_PX[0]) ** 2, (HEIGHT, WIDTH)).astype(
        np.float32, order="C"
    )
    albedo = np.clip(_photo(face) + INK, 0, PAPER)
    return Surface(albedo, rectangle(1), depth_mm, is_sheet=True, sheen=0.15 if glossy else 0.01)


def folded_across(sheet: Surface, brow_mm: float) -> Surface:
    """The sheet with level folds in place of its bend: a face's profile, whose brow stands this far out."""
    profile = np.interp(np.arange(HEIGHT), _PROFILE_ROWS, _PROFILE_BROWS)
    return replace(sheet, depth_mm=blurred(np.repeat(brow_mm * profile[:, None], WIDTH, axis=1), 4))


def with_hole(sheet: Surface, hole: np.ndarray) -> Surface:
    """`hole` is (H, W), and 1 where the sheet is cut away."""
    return replace(sheet, cover=sheet.cover * (1 - hole))


def tablet(shown: Surface | Capture, nits: float = 300.0) -> Surface:
    """A glossy screen with a life-size still, or a capture that it replays in step with the first flash."""
    video = _replay(shown) if isinstance(shown, Capture) else Video((_photo(shown),))
    level = np.mean([luminance(frame[FACE]).mean() for frame in video.frames_nits])
    gain, lit = float(FACE_ON_SCREEN / max(level, 1e-4)), rectangle(9)[..., None] * np.float32(nits)
    video = replace(
        video, frames_nits=tuple(np.minimum(frame * gain, 1) * lit for frame in video.frames_nits)
    )
    albedo = np.full((HEIGHT, WIDTH, 3), 0.01, np.float32)
    return Surface(
        albedo, rectangle(1), np.zeros((HEIGHT, WIDTH), np.float32), is_sheet=True, mirror=GLASS, video=video
    )


def phone(shown: Surface | Capture, nits: float = 300.0) -> Surface:
    """A small tablet. At 165 mm its face looks as large as a real one at 400."""
    return replace(tablet(shown, nits), mm_per_px=PHONE_WIDTH_MM / WIDTH)


def behind_cut_out(
    photo_of: Surface, live: Actor, bend_mm: float = 15.0, glossy: bool = False
) -> tuple[Actor, Actor]:
    """A living face that looks through the eye holes of a print."""
    sheet = paper_print(photo_of, bend_mm, glossy)
    for x, y in EYES_PX:
        sheet = with_hole(sheet, oval((x, y), (26, 14)))
    nearer = 1 - BEHIND_PRINT_MM / live.distance_mm
    sheet = replace(sheet, mm_per_px=sheet.mm_per_px * nearer)
    x, y = live.offset_mm
    return live, replace(
        live, surface=sheet, distance_mm=live.distance_mm * nearer, offset_mm=(x * nearer, y * nearer)
    )


def photo_beside(photo_of: Surface, live: Actor) -> tuple[Actor, Actor]:
    """A living face that holds a print next to it, a little nearer and so a little larger."""
    x, y = live.offset_mm
    hand = replace(live.motion, seed=live.motion.seed + 1)
    held = Actor(paper_print(photo_of), live.distance_mm - 20, (x + BESIDE_MM / 2, y), hand)
    return replace(live, offset_mm=(x - BESIDE_MM / 2, y)), held


def swapped(first: Actor, second: Surface, at_s: float) -> tuple[Actor, Actor]:
    """One face takes the other's exact place, `at_s` after the first flash."""
    return replace(first, leaves_s=at_s), replace(first, surface=second, enters_s=at_s)


def _photo(face: Surface) -> np.ndarray:
    photo: np.ndarray = BACKDROP + (in_soft_light(face) - BACKDROP) * face.cover[..., None]
    return photo


def _replay(capture: Capture, filmed_from_mm: float = 400.0) -> Video:
    """The middle of each frame at life size. The first lit one starts with the first flash."""
    scale = filmed_from_mm / capture.camera.focal_px / LIFE_SIZE_MM_PER_PX
    height, width = capture.shots[0].pixels.shape[:2]
    placing = np.column_stack([np.eye(2) * scale, CENTRE_PX - scale * (np.array([width, height]) - 1) / 2])
    frames = tuple(
        cv2.warpAffine(to_linear(shot.pixels, capture.camera.transfer), placing, (WIDTH, HEIGHT))
        for shot in capture.shots
    )
    times_s = np.array([shot.t_s for shot in capture.shots])
    period_s = float(np.ptp(times_s)) / max(len(times_s) - 1, 1) or 1.0
    first_lit = next((index for index, shot in enumerate(capture.shots) if shot.lit), 0)
    return Video(frames, tuple(times_s - times_s[first_lit]), period_s * len(frames))
