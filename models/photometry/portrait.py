"""What recognition is given: the best picture of the face, and the face under each pattern alone."""

import numpy as np

from models.face.finder import FaceFinder
from models.photometry.crop import blur
from models.photometry.showing import Showing
from models.photometry.surface import Surface
from models.sighting import ScreenLight, Sighting
from models.srgb import luminance, to_srgb

_SKIN_LEVEL = 0.3  # linear; where a well exposed photo has a face's brighter parts
_FULL_RELIGHT_SHARE = 0.05
_GRAIN_A_PIXEL_OF_BLUR = 0.12


def sighting_of(pictures: np.ndarray, showing: Showing, surface: Surface, finder: FaceFinder) -> Sighting:
    """From (N, H, W, 3) linear light, one picture for each pattern."""
    is_lit = showing.is_lit
    lit = pictures[is_lit].mean(axis=0)
    if is_lit.all():
        room = lit - np.tensordot(showing.design.frontal.astype(np.float32), pictures, 1)
    else:
        room = pictures[~is_lit].mean(axis=0)
    images = luminance(pictures[is_lit]) - luminance(room)
    noise = pixel_noise(images, surface)
    portrait = _portrait(lit, room, showing.colour_lights[..., 0].sum(axis=0), noise, surface)
    face = finder.track(portrait, surface.face) or surface.face
    return Sighting(portrait, face, ScreenLight(images, showing.lights_lux[is_lit], noise))


def _portrait(
    lit: np.ndarray, room: np.ndarray, tint: np.ndarray, noise: float, surface: Surface
) -> np.ndarray:
    """(H, W, 3) uint8 sRGB: the face as the screen alone would light it, as far as noise allows.

    Subtracting the room's light would multiply the noise. So the fine detail comes from `lit`, the mean
    of the lit frames, and only the shading from the difference. `tint` is the screen's mean colour,
    and `noise` that of a pixel of the difference.
    """
    total, ambient = luminance(lit), luminance(room)
    grain = noise / max(float((total - ambient)[surface.skin].mean()), 1e-9)
    sigma_px = float(np.clip(grain / _GRAIN_A_PIXEL_OF_BLUR, 0.3, 0.06 * surface.face.eye_gap_px))
    total, ambient = blur(total, sigma_px), blur(ambient, sigma_px)
    share = np.clip(1 - ambient / (total + np.float32(0.01 * total[surface.skin].mean() + 1e-9)), 0, 1)
    typical = max(float(np.median(share[surface.skin])), 1e-3)
    shading = np.clip(share / typical, 0.3, 6) ** np.float32(min(typical / _FULL_RELIGHT_SHARE, 1))
    picture = lit * shading[..., None]
    level = np.quantile(luminance(picture)[surface.skin], 0.75) + 1e-9
    cast = 1 + typical * (np.maximum(tint / tint.mean(), 0.3) - 1)
    return to_srgb(picture * (_SKIN_LEVEL / level / cast).astype(np.float32))


def pixel_noise(images: np.ndarray, surface: Surface) -> float:
    """One pixel's standard deviation in (N, H, W) images of the screen's light alone."""
    change = images[1] - images[0] * (images[1].sum() / (abs(images[0].sum()) + 1e-9)).clip(0.5, 2)
    # Two pixels apart, because alignment makes neighbours share their noise.
    grain = (change[:, 2:] - change[:, :-2])[surface.skin[:, 1:-1]]
    return float(1.4826 * np.median(np.abs(grain)) / np.sqrt(2)) + 1e-6
