"""Pictures of a whole mesh in any pose, by casting rays: with perspective, highlights and cast shadows.

Slower than the bench's usual height fields, which can only turn a little. Axes are the camera's, in mm:
x right, y down, z away from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from drivers.sim.panel import lamp_places_mm, pattern_light, picture
from drivers.sim.rig.light import as_picture
from drivers.sim.rig.optics import Pinhole
from drivers.sim.rig.scenes import Solid
from drivers.sim.scene import Room, direction
from drivers.sim.sensor import Exposure, develop
from drivers.sim.specs import CameraSpec, ScreenSpec
from models.capture import Capture, Pattern, Shot
from models.srgb import luminance
from models.surface import Surface
from models.vectors import unit

LAMP_DISTANCE_MM = 1500.0
_SHADOW_MAP_PX, _SHADOW_MAP_MM = 200, 260.0
_SHADOW_SLACK_MM = 1.0
_WALL_ALBEDO = 0.12
_LENS_BLUR_PX = 0.6
_PERIOD_S = 0.05


@dataclass(frozen=True)
class Gloss:
    peak: float = 0.06  # of the highlight, as a reflectance
    sharpness: float = 30.0
    roughness: float = 0.0  # 1 less Minnaert's exponent: real skin darkens less at a slant than Lambert says


class Sitter:
    """A mesh before a camera. The rays are cast once, and then it can be lit in any way."""

    def __init__(self, surface: Surface, camera: CameraSpec, gloss: Gloss) -> None:
        self._solid, self._camera, self._gloss = Solid(surface), camera, gloss
        self._lens = Pinhole(camera.size_px, camera.focal_px, (0.0, 0.0, 0.0))
        self._hits = hits = self._solid.cast(self._lens)
        self._points = hits.points_mm(self._lens)
        self._to_camera = -unit(self._points)
        self._near = hits.depth_mm < np.quantile(hits.depth_mm, 0.5)
        self._middle = self._points[self._near].mean(axis=0)

    def in_room(self, room: Room) -> np.ndarray:
        """(N, 3) nits from each visible point. The lamp gives its lux to a card that faces it."""
        lamp = (self._middle + LAMP_DISTANCE_MM * direction(room.azimuth_deg, room.elevation_deg)).astype(
            "f4"
        )
        key = self._lit_from(unit(lamp - self._points)) * self._reached_by(lamp)[:, None]
        return np.asarray(room.directed * room.lux * key + self._all_round(1 - room.directed) * room.lux)

    def photograph(self, room: Room, rng: np.random.Generator) -> np.ndarray:
        nits = self.in_room(room) * np.array(room.rgb, np.float32)
        return self._developed(nits, room.lux, self._exposure(nits), rng)

    def capture(
        self, patterns: Sequence[Pattern], screen: ScreenSpec, room_lux: float, rng: np.random.Generator
    ) -> Capture:
        """In soft room light. The screen is too near the camera to cast shadows that it could see."""
        lamps = []
        for place in lamp_places_mm(screen).astype(np.float32):
            rays = place - self._points
            towards = unit(rays)
            lux_per_candela = -1e6 * towards[:, 2] / np.einsum("ij,ij->i", rays, rays)
            lamps.append(self._lit_from(towards) * lux_per_candela[:, None])
        candelas = [
            picture(pattern_light(p), 0, screen).candelas.sum(axis=0).reshape(-1, 3) for p in patterns
        ]
        frames = (np.transpose(candelas, (2, 0, 1)) @ np.transpose(lamps, (2, 0, 1))).transpose(1, 2, 0)
        frames = frames + room_lux * self._all_round(1.0)
        exposure = self._exposure(frames.max(axis=0))
        shots = (
            Shot(self._developed(nits, room_lux, exposure, rng), slot * _PERIOD_S, pattern)
            for slot, (nits, pattern) in enumerate(zip(frames, patterns, strict=True))
        )
        return Capture(screen.screen, self._camera.optics(screen), tuple(shots))

    def _lit_from(self, towards: np.ndarray) -> np.ndarray:
        """(N, 3) nits a lux: Lambert's cosine and a white highlight."""
        normals = self._hits.normals
        facing = np.maximum(np.einsum("ij,ij->i", normals, towards), 0)
        off_mirror = np.einsum("ij,ij->i", normals, unit(towards + self._to_camera)) - 1
        highlight = self._gloss.peak * np.exp(self._gloss.sharpness * off_mirror)
        viewed = np.maximum(np.einsum("ij,ij->i", normals, self._to_camera), 0.2)
        facing = facing * (np.maximum(facing, 0.05) * viewed) ** -self._gloss.roughness
        return np.asarray((self._hits.reflectance + highlight[:, None]) * (facing / np.pi)[:, None])

    def _all_round(self, share: float) -> np.ndarray:
        sky = 0.65 - 0.35 * self._hits.normals[:, 2] - 0.25 * self._hits.normals[:, 1]
        return np.asarray(self._hits.reflectance * (sky * (share / np.pi))[:, None])

    def _reached_by(self, lamp_mm: np.ndarray) -> np.ndarray:
        """(N,) 0 where something else is nearer to the lamp."""
        focal_px = _SHADOW_MAP_PX / _SHADOW_MAP_MM * LAMP_DISTANCE_MM
        lens = Pinhole((_SHADOW_MAP_PX,) * 2, focal_px, tuple(lamp_mm), tuple(self._middle))
        nearest_mm = self._solid.cast(lens).depth_map(lens, 2 * LAMP_DISTANCE_MM)
        # Asked a little above the skin, so that a slope does not shadow itself.
        column, row, depth_mm = lens.project(self._points + _SHADOW_SLACK_MM * self._hits.normals)
        reached = np.zeros(len(depth_mm), np.float32)
        for down, across in np.ndindex(2, 2):
            y, x = (np.clip(v, 0, _SHADOW_MAP_PX - 1).astype(int) for v in (row + down, column + across))
            reached += depth_mm < nearest_mm[y, x] + _SHADOW_SLACK_MM
        return reached / 4

    def _exposure(self, nits: np.ndarray) -> Exposure:
        return Exposure.for_nits(float(np.quantile(luminance(nits[self._near]), 0.9)) / 2.2, self._camera)

    def _developed(
        self, nits: np.ndarray, room_lux: float, exposure: Exposure, rng: np.random.Generator
    ) -> np.ndarray:
        wall = np.float32(0.3 * room_lux * _WALL_ALBEDO / np.pi)
        light = as_picture(nits - wall, self._hits, self._lens) + wall
        return develop(cv2.GaussianBlur(light, (3, 3), _LENS_BLUR_PX), self._camera, exposure, rng)


def framed(camera: CameraSpec, distance_mm: float, px_per_mm: float) -> CameraSpec:
    """The camera with a frame that just holds a head at this distance."""
    size_px = (round(210 * px_per_mm), round(260 * px_per_mm))
    return replace(camera, size_px=size_px, focal_px=distance_mm * px_per_mm)
