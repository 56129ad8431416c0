"""One picture of an attempt: the frames, the separated light, the recovered relief and the reasons."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from device.kiosk.text import set_text
from models.capture import Capture, Pattern, Shot
from models.photometry.analysis import Analysis
from models.photometry.budget import MIN_SHARE
from models.photometry.lighting import lit_area
from models.photometry.measure import Measures
from models.photometry.solidity import MIN_DEPTH, least_outer_depth
from models.photometry.verdict import MAX_BETTER_ORDER, MAX_GLOSSY
from models.sighting import Sighting
from models.srgb import to_linear, to_srgb
from models.verdicts import Liveness

_COLUMNS, _TILE_PX, _GAP_PX, _MARGIN_PX = 8, 144, 8, 28
_WIDTH_PX = _COLUMNS * (_TILE_PX + _GAP_PX) - _GAP_PX
_PAPER, _INK, _FAINT = (250, 250, 248), (25, 28, 33), (100, 105, 112)
_VERDICT_COLOURS = {
    Liveness.LIVE: (20, 120, 70),
    Liveness.SPOOF: (180, 35, 35),
    Liveness.UNMEASURABLE: (160, 100, 0),
}
_FULL_SLOPE = 0.6


@dataclass
class _Page:
    image: Image.Image
    y: int = _MARGIN_PX

    def write(
        self,
        text: str,
        size_px: int = 15,
        colour: tuple[int, int, int] = _FAINT,
        bold: bool = False,
        x: int = 0,
    ) -> int:
        """Returns the text's height; the caller moves on."""
        ink = Image.fromarray(set_text(text, size_px, bold, _WIDTH_PX - x, 2, "en"))
        self.image.paste(colour, (_MARGIN_PX + x, self.y), ink)
        return ink.height

    def heading(self, title: str, note: str) -> None:
        self.y += 18
        self.y += self.write(title, 19, _INK, bold=True)
        self.y += self.write(note) + 6

    def row(self, tiles: list[np.ndarray], width_px: int = _TILE_PX) -> None:
        height_px = min(round(width_px * tiles[0].shape[0] / tiles[0].shape[1]), 2 * width_px)
        for column, tile in enumerate(tiles):
            resized = Image.fromarray(tile).resize((width_px, height_px), Image.Resampling.BICUBIC)
            self.image.paste(resized, (_MARGIN_PX + column * (width_px + _GAP_PX), self.y))
        self.y += height_px + _GAP_PX


def write_report(capture: Capture, analysis: Analysis, decision: str, path: Path) -> None:
    """Write a PNG. `decision` is what the terminal made of the attempt, in words."""
    page = _Page(Image.new("RGB", (_WIDTH_PX + 2 * _MARGIN_PX, 2000), _PAPER))
    title = f"{analysis.liveness.capitalize()}: {decision}"
    page.y += page.write(title, 28, _VERDICT_COLOURS[analysis.liveness], bold=True)
    page.y += page.write(analysis.message, 18, _INK)

    slots = [next(shots) for _, shots in groupby(capture.shots, lambda shot: shot.lit)]
    chosen = np.linspace(0, len(slots) - 1, min(len(slots), _COLUMNS)).round().astype(int).tolist()
    note = (
        f"The screen as the visitor saw it, and the camera's frame: {len(chosen)} of {len(slots)} patterns."
    )
    page.heading("Frames", note)
    page.row([_pattern_picture(slots[slot].lit) for slot in chosen])
    page.row([_frame_picture(slots[slot], capture) for slot in chosen])
    if analysis.separated and analysis.measures:
        page.heading("The screen's light alone", "Each frame, registered, less the room's light.")
        page.row(_separated_pictures(analysis.separated, slots, chosen))
        _draw_relief(page, analysis.separated, analysis.measures)
    path.parent.mkdir(parents=True, exist_ok=True)
    page.image.crop((0, 0, page.image.width, page.y + _MARGIN_PX)).save(path, "PNG")


def _pattern_picture(pattern: Pattern) -> np.ndarray:
    height_px = _TILE_PX * 3 // 8
    light = np.zeros((height_px, _TILE_PX, 3), np.float32)
    for patch in pattern:
        x0, y0, x1, y1 = np.rint(np.multiply(patch.rect, (_TILE_PX, height_px) * 2)).astype(int)
        light[y0:y1, x0:x1] = patch.rgb
    return cv2.copyMakeBorder(to_srgb(light), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=_FAINT)


def _frame_picture(shot: Shot, capture: Capture) -> np.ndarray:
    step = max(1, shot.pixels.shape[1] // (2 * _TILE_PX))
    return to_srgb(to_linear(shot.pixels[::step, ::step], capture.camera.transfer))


def _separated_pictures(seen: Sighting, slots: list[Shot], chosen: list[int]) -> list[np.ndarray]:
    assert seen.screen_light
    images = seen.screen_light.images
    level = max(np.quantile(images.mean(axis=0), 0.98), 3 * seen.screen_light.noise)
    lit_images = iter(images)
    every = [next(lit_images) if lit_area(slot.lit) else np.zeros_like(images[0]) for slot in slots]
    return [to_srgb(0.7 * every[slot] / level) for slot in chosen]


def _draw_relief(page: _Page, seen: Sighting, measures: Measures) -> None:
    note = (
        "The picture for recognition; the slopes that the light revealed; those of a solid face. "
        "Blue faces left and orange right. Whatever bent paper could give is removed from both."
    )
    page.heading("Relief, and why", note)
    top, tile_px = page.y, 190
    page.row(
        [seen.portrait, *map(_slope_picture, (measures.relief.measured, measures.relief.expected))], tile_px
    )
    bottom, page.y, x = page.y, top, 3 * (tile_px + _GAP_PX) + 20
    for name, finding in _findings(measures):
        page.write(name, 15, _INK, bold=True, x=x)
        page.y += page.write(finding, 15, _INK, x=x + 130) + 10
    page.y = max(page.y, bottom)


def _slope_picture(slopes: np.ndarray) -> np.ndarray:
    steepness = np.clip(np.nan_to_num(slopes) / _FULL_SLOPE, -1, 1)[..., None]
    colours = np.where(steepness < 0, (30, 90, 200), (220, 110, 0))
    picture = 225 + np.abs(steepness) * (colours - 225)
    return np.where(np.isnan(slopes)[..., None], _PAPER, picture).astype(np.uint8)


def _findings(measures: Measures) -> list[tuple[str, str]]:
    depth, error = measures.relief.whole
    outer, least_outer = measures.zones.outer, least_outer_depth(measures.zones)
    code = {True: "is the one shown", False: "is not the one shown", None: "none in these patterns"}
    findings = [
        ("Screen's light", f"{measures.share:.1%} of the light on the face; needs {MIN_SHARE:.1%}"),
        ("Room", f"its light seemed to change by {measures.unrest:.1%}"),
    ]
    if measures.share < MIN_SHARE:
        return findings
    return [
        *findings,
        ("Colour code", code[measures.code_matches]),
        (
            "Order",
            f"another fits better by {max(measures.better_order, 0):.0f}; at most {MAX_BETTER_ORDER:.0f}",
        ),
        ("Mirror", f"{measures.glossy:.0%} of the face mirrors the screen; at most {MAX_GLOSSY:.0%}"),
        ("Relief", f"{depth:.2f} ± {error:.2f} of a face's; needs {MIN_DEPTH:.2f}, clear of the noise"),
        (
            "Brows, cheeks",
            f"{outer.value:.2f} ± {outer.error:.2f} of a face's; needs {least_outer:.2f}",
        ),
    ]
