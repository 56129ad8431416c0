"""Every camera's depths as one surface, seen from between the cameras, with normals and reflectance."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from models.errors import Refusal
from models.fringe.depth import Decoder, Measurement
from models.fringe.geometry import Lens, between, to_rig, transform
from models.fringe.offset import bell
from models.fringe.phase import linear, quadrature
from models.fringe.shifts import solver
from models.scan import Rig, RigCamera, RigProjector
from models.surface import Surface
from models.vectors import unit

MAX_SLOPE = 8.0  # depth over width; anything steeper is a step between two surfaces
NOISE_ALLOWANCE = 10.0  # standard deviations, on top of that slope
MAX_STRAY_SIGMAS = 2.0  # of a vertex from the first camera's depth, on top of
MAX_STRAY_PIXELS = 4.0  # this many pixels' widths, for a slope
MIN_PIECE_SHARE = 0.002
NORMAL_NOISE_RAD = 0.02
FEATHER_PX = 12
_FAR_MM = 1e6
BRIGHTEST_REFLECTANCE = 0.7


@dataclass(frozen=True, eq=False)
class _Side:
    """One camera's contribution, in the middle view's pixels."""

    depth_mm: np.ndarray
    weight: np.ndarray
    pixels: np.ndarray  # (H, W, 2): where the camera saw it
    measurements: list[Measurement]


@dataclass(frozen=True)
class _Reach:
    """How far apart in depth neighbouring pixels of one surface can be."""

    pixel_mm: float
    noise_mm: float

    @classmethod
    def of(cls, depth: np.ndarray, focal_px: float) -> "_Reach":
        bends = np.abs(np.diff(depth[::4, ::2], 2))
        bends = bends[np.isfinite(bends)]
        noise_mm = float(np.median(bends)) / (0.6745 * 6**0.5) if bends.size else 0.0
        return cls(float(np.nanmedian(depth[::4, ::4]) / focal_px), noise_mm)

    @property
    def mm(self) -> float:
        return MAX_SLOPE * self.pixel_mm + NOISE_ALLOWANCE * self.noise_mm


def merged_surface(decoder: Decoder, spacing_mm: float | None = None) -> Surface:
    """In the rig's axes, with vertices about `spacing_mm` apart; by default a camera's pixel apart.

    Exposure is unknown, so reflectance is relative: its brightest hundredth is BRIGHTEST_REFLECTANCE.
    """
    depths = {name: decoder.depth_mm(name) for name in decoder.rig.cameras if decoder.measurements(name)}
    depths = {name: depth for name, depth in depths.items() if np.isfinite(depth[::4, ::4]).any()}
    if not depths:
        raise nothing_measured()
    lenses = {name: decoder.measurements(name)[0].view.lens for name in depths}
    middle = _middle_view([(lenses[name], depth) for name, depth in depths.items()], spacing_mm)
    rays = Lens(middle).rays()
    reach = _Reach.of(
        next(iter(depths.values())), min(middle.K[0, 0], *(a.camera.K[0, 0] for a in lenses.values()))
    )
    sides = [_resample(z, decoder.measurements(name), middle, rays, reach) for name, z in depths.items()]
    depth, first = _blend(sides, reach), next(iter(depths))
    points = between(rays * depth, middle, lenses[first].camera)
    points = _held_to(depths[first], lenses[first], points, reach)
    depth = _without_crumbs(np.where(np.isnan(points[2]), np.nan, depth), reach)
    triangles = _triangles(depth, reach)
    if not len(triangles):
        raise nothing_measured()
    used = np.zeros(depth.size, bool)
    used[triangles] = True
    vertices = to_rig(points.reshape(3, -1)[:, used], lenses[first].camera).T
    outwards = _normals(depth, rays, float(middle.K[0, 0]), reach).reshape(3, -1)[:, used]
    normals = unit(transform(outwards, middle.R.T, np.zeros(3)).T)
    reflectance = _reflectance(sides, used, vertices, normals, decoder.rig)
    return Surface(vertices, (used.cumsum(dtype=np.int32) - 1)[triangles], normals, reflectance)


def nothing_measured() -> Refusal:
    return Refusal(
        "no_surface",
        "No surface was found: the fringes are too faint, the subject is outside the working range, or the "
        "calibration is not this rig's. Look at the frames, and check the rig with `gatelight scan check`.",
    )


def _middle_view(maps: list[tuple[Lens, np.ndarray]], spacing_mm: float | None) -> RigCamera:
    """A perfect camera among the real ones, the same way up as the first, that just takes in every point."""
    cameras = [lens.camera for lens, _ in maps]
    axis = np.mean([camera.R[2] for camera in cameras], axis=0)
    R = cameras[0].R @ Rotation.align_vectors(cameras[0].R[2], axis)[0].as_matrix()
    t_mm = -R @ np.mean([camera.centre_mm for camera in cameras], axis=0)
    clouds = []
    for lens, depth in maps:
        known = np.isfinite(depth[::4, ::4])
        clouds.append(to_rig(lens.rays(4)[:, known] * depth[::4, ::4][known], lens.camera))
    points = transform(np.concatenate(clouds, axis=1), R, t_mm)
    low, high = (points[:2] / points[2]).min(axis=1), (points[:2] / points[2]).max(axis=1)
    focal = min(cameras[0].K[0, 0], 1.5 * max(cameras[0].size) / max((high - low).max(), 1e-6))
    focal = min(focal, np.median(points[2]) / spacing_mm) if spacing_mm else focal
    width, height = ((high - low) * focal).astype(int) + 16
    K = np.array([[focal, 0, 8 - low[0] * focal], [0, focal, 8 - low[1] * focal], [0, 0, 1]])
    return RigCamera((int(width), int(height)), K, np.zeros(5), R, t_mm)


def _resample(
    depth: np.ndarray, measurements: list[Measurement], middle: RigCamera, rays: np.ndarray, reach: _Reach
) -> _Side:
    lens = measurements[0].view.lens
    known = np.isfinite(depth)
    points = between(lens.rays()[:, known] * depth[known], lens.camera, middle)
    x, y = np.rint(middle.K[:2] @ (points / points[2])).astype(int)
    width, height = middle.size
    nearest = np.full(height * width, _FAR_MM, np.float32)
    np.minimum.at(nearest, np.clip(y, 0, height - 1) * width + np.clip(x, 0, width - 1), points[2])
    z = nearest.reshape(height, width)
    z = np.where(z < _FAR_MM, z, cv2.erode(z, np.ones((3, 3), np.uint8)))
    found = z < _FAR_MM
    z[~found] = 0
    # Scattering is only right to the nearest pixel; now slide along each ray onto the camera's surface.
    for _ in range(3):
        seen = between(rays * z, middle, lens.camera)
        pixels = lens.project(seen)
        gap = _sample(depth, pixels, np.nan) - seen[2]
        found &= np.abs(gap) < 2 * reach.mm
        z = np.where(found, z + gap, 0)
    found &= np.abs(gap) < reach.mm / 4
    weight = _sample(np.sum([each.weight for each in measurements], axis=0), pixels, 0) * _feather(found)
    return _Side(np.where(found, z, np.nan), weight, pixels, measurements)


def _sample(image: np.ndarray, pixels: np.ndarray, outside: float) -> np.ndarray:
    return np.asarray(cv2.remap(image, pixels, None, cv2.INTER_LINEAR, borderValue=outside))


def _feather(mask: np.ndarray) -> np.ndarray:
    """Rises from the mask's edge, so that no seam shows where one contribution ends."""
    return np.minimum(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L1, 3), FEATHER_PX)


def _blend(sides: list[_Side], reach: _Reach) -> np.ndarray:
    depth, weight = sides[0].depth_mm, sides[0].weight
    for side in sides[1:]:
        gap = side.depth_mm - depth
        offset = _offset(gap)
        # Averaging is for noise. A wider gap means that one camera is wrong, and the first is kept.
        share = side.weight / (weight + side.weight + np.float32(1e-12))
        pull = (gap - offset) * share * bell(gap - offset, 4 * reach.noise_mm + reach.pixel_mm)
        depth = np.where(np.isnan(depth), side.depth_mm - offset, depth + np.nan_to_num(pull))
        weight = weight + side.weight
    return depth


def _offset(gap: np.ndarray) -> np.ndarray:
    """The slow part of the gap between two cameras' depths, which would show as a ledge where one ends.

    It comes of their being out of step, or of the calibration. The first camera is taken to be right.
    """
    coarse = gap[::8, ::8]
    if not np.isfinite(coarse).any():
        return np.zeros_like(gap)
    usual = np.nanmedian(coarse)
    shared = np.abs(coarse - usual) <= 5 * np.nanmedian(np.abs(coarse - usual))
    total, count = (
        cv2.GaussianBlur(np.where(shared, values, 0).astype(np.float32), (0, 0), max(coarse.shape) / 25)
        for values in (coarse - usual, 1)
    )
    return np.asarray(cv2.resize(usual + total / (count + np.float32(0.01)), gap.shape[::-1]))


def _held_to(depth: np.ndarray, lens: Lens, points_mm: np.ndarray, reach: _Reach) -> np.ndarray:
    """Slide (3, H, W) points along this camera's rays until none strays from what it measured there.

    Resampling and blending smear creases and steps. A point that the camera saw through becomes NaN, and one
    that is hidden from it stays.
    """
    pixels = lens.project(np.nan_to_num(points_mm))
    gap = points_mm[2] - cv2.remap(depth, pixels, None, cv2.INTER_NEAREST, borderValue=np.nan)
    limit_mm = MAX_STRAY_SIGMAS * reach.noise_mm + MAX_STRAY_PIXELS * reach.pixel_mm
    excess = np.where(gap < reach.mm, gap - np.clip(gap, -limit_mm, limit_mm), 0)
    excess[gap < -reach.mm] = np.nan
    return np.asarray(points_mm * (1 - excess / points_mm[2]))


def _steps(depth: np.ndarray, reach: _Reach, axis: int) -> np.ndarray:
    """To the next pixel's depth; NaN unless both are one surface."""
    step = np.diff(depth, axis=axis, append=np.float32("nan"))
    return np.where(np.abs(step) < reach.mm, step, np.nan)


def _without_crumbs(depth: np.ndarray, reach: _Reach) -> np.ndarray:
    whole = np.isfinite(_steps(depth, reach, 0) + _steps(depth, reach, 1))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(whole.view(np.uint8), connectivity=4)
    large = stats[:, cv2.CC_STAT_AREA] > MIN_PIECE_SHARE * whole.sum()
    large[0] = False
    return np.where(large[labels], depth, np.nan)


def _triangles(depth: np.ndarray, reach: _Reach) -> np.ndarray:
    width = depth.shape[1]
    down, across = (np.isfinite(_steps(depth, reach, axis)).ravel() for axis in (0, 1))
    upper = np.flatnonzero(down & across).astype(np.int32)[:, None]
    lower = np.flatnonzero(down[1 : 1 - width] & across[width:]).astype(np.int32)[:, None]
    corners = np.array([[0, width, 1], [1, width, width + 1]], np.int32)
    return np.concatenate([upper + corners[0], lower + corners[1]])


def _normals(depth: np.ndarray, rays: np.ndarray, focal_px: float, reach: _Reach) -> np.ndarray:
    """(3, H, W), not of unit length. Slopes are blurred, unlike the vertices: differences amplify noise."""
    blur_px = float(np.clip(np.sqrt(0.2 * reach.noise_mm / reach.pixel_mm / NORMAL_NOISE_RAD), 0.5, 5))
    slopes = []
    for axis in (1, 0):
        step = _steps(depth, reach, axis)
        both = cv2.merge([np.nan_to_num(step), np.isfinite(step).astype(np.float32)])
        both = cv2.GaussianBlur(both + np.roll(both, 1, axis), (0, 0), blur_px)
        slopes.append(both[..., 0] / (both[..., 1] + np.float32(1e-9)) * focal_px)
    return np.stack([*slopes, -(depth + rays[0] * slopes[0] + rays[1] * slopes[1])])


def _reflectance(
    sides: list[_Side], used: np.ndarray, vertices_mm: np.ndarray, normals: np.ndarray, rig: Rig
) -> np.ndarray:
    """The fringes' amplitude holds no room light; less the projector's shading, it is reflectance."""
    total, weights = np.zeros_like(vertices_mm), np.zeros(len(vertices_mm), np.float32)
    for side in sides:
        for each in side.measurements:
            lit = np.isfinite(_sample(each.depth_mm, side.pixels, np.nan) + side.depth_mm)
            amplitude = _sample(_colour_amplitude(each), side.pixels, 0).reshape(len(used), -1)[used]
            towards = _lamp_mm(each.view.projector, rig).astype(np.float32) - vertices_mm
            facing = np.maximum(np.einsum("ij,ij->i", normals, unit(towards)), 0.2)
            albedo = amplitude * (np.einsum("ij,ij->i", towards, towards) / facing)[:, None]
            weight = _feather(lit).ravel()[used] * facing**2
            shared = np.flatnonzero((weight > 1) & (weights > 1))[::5]
            if shared.size:  # Cameras and projectors differ in brightness.
                albedo *= np.median(
                    total[shared].mean(axis=1) / weights[shared] / albedo[shared].mean(axis=1)
                )
            total += albedo * weight[:, None]
            weights += weight
    total /= np.maximum(weights, 1e-6)[:, None]
    return np.asarray(
        np.minimum(total * (BRIGHTEST_REFLECTANCE / np.percentile(total[::5], 99)), 1), np.float32
    )


def _colour_amplitude(measurement: Measurement) -> np.ndarray:
    view = measurement.view
    if view.fringes.frames[0].ndim == 2:
        return view.amplitude
    levels = [linear(frame, view.camera.transfer) for frame in view.fringes.frames]
    return cv2.magnitude(*quadrature(levels, solver(view.fringes.shifts_rad)))


def _lamp_mm(projector: RigProjector, rig: Rig) -> np.ndarray:
    """P puts the lens on a line along the fringes; failing better, take its nearest point to the cameras."""
    if projector.centre_mm is not None:
        return projector.centre_mm
    eye = np.mean([camera.centre_mm for camera in rig.cameras.values()], axis=0)
    return np.asarray(eye - np.linalg.pinv(projector.P[:, :3]) @ (projector.P @ [*eye, 1]))
