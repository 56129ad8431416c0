"""Scans of any mesh, taken on the bench by the product's own capture."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from device.rangefinder.projection import Projection
from device.rangefinder.scanning import Scanned, take_scan
from drivers.sim.rig.bench import Bench, Conditions, Layout, desk_layout
from drivers.sim.rig.optics import Pinhole
from drivers.sim.rig.scenes import Solid
from models.fringe.projector_fit import fit_projector
from models.scan import Rig, RigCamera
from models.surface import Surface
from service.scan.folder import write_scan

DISTANCE_MM = 600.0
DEPTH_MM = (500.0, 750.0)
PERIOD_PX = 10.0
NOSE_AHEAD_MM = 30.0  # of the face's middle, which stands at DISTANCE_MM


def period_px(scale: float) -> int:
    """Smaller pictures get wider fringes, since blur does not shrink with them."""
    return max(round(PERIOD_PX * scale), 8)


def seated(head: Surface, yaw_deg: float = 0.0) -> Surface:
    """A head (mm, y up, z out of the face, its nose foremost) in the bench's axes, facing the rig."""
    nose = head.vertices_mm[head.vertices_mm[:, 2].argmax()]
    centred = head.moved(np.eye(3), -nose + [0, -15, NOSE_AHEAD_MM])
    turned = centred.moved(Rotation.from_euler("y", yaw_deg, degrees=True).as_matrix())
    return turned.flipped().moved(np.eye(3), np.array([0, 0, DISTANCE_MM]))


def from_bench(points_mm: np.ndarray, layout: Layout) -> np.ndarray:
    """(N, 3) points in the bench's axes, in the rig's, which are its first camera's."""
    first = next(iter(layout.cameras.values()))
    return np.asarray((points_mm - first.position_mm) @ first.axes.T)


def true_rig(layout: Layout, period_px: float = PERIOD_PX, depth_mm: tuple[float, float] = DEPTH_MM) -> Rig:
    """The calibration that the bench's own dimensions give, without board views."""
    first = next(iter(layout.cameras.values()))

    def camera(lens: Pinhole) -> RigCamera:
        K = np.r_[np.c_[lens.focal_px * np.eye(2), lens.centre_px], [[0, 0, 1]]]
        t_mm = lens.axes @ np.subtract(first.position_mm, lens.position_mm)
        return RigCamera(lens.size_px, K, np.array([lens.barrel, 0, 0, 0, 0]), lens.axes @ first.axes.T, t_mm)

    rng = np.random.default_rng(0)
    points = first.position_mm + rng.choice(first.rays, 1500) * rng.uniform(*depth_mm, (1500, 1))
    projectors = {}
    for name, lens in layout.projectors.items():
        fitted, _ = fit_projector(from_bench(points, layout), lens.project(points)[0] / period_px)
        centre_mm = from_bench(np.array(lens.position_mm), layout)
        distortion = fitted.distortion if lens.barrel else None
        projectors[name] = replace(fitted, distortion=distortion, period_px=period_px, centre_mm=centre_mm)
    return Rig({name: camera(lens) for name, lens in layout.cameras.items()}, projectors, depth_mm)


def projection_of(bench: Bench, rig: Rig | None = None) -> Projection:
    return Projection(bench.cameras, bench.projectors, rig, bench.clock)


def scan_scene(bench: Bench, rig: Rig, scene: Surface) -> Scanned:
    bench.place(Solid(scene))
    projection = projection_of(bench, rig)
    projection.prepare()
    return take_scan(projection, rig)


def scan_head(
    head: Surface,
    folder: Path | None = None,
    *,
    scale: float = 1.0,
    yaw_deg: float = 0.0,
    colour: bool = False,
    seed: int = 0,
) -> Scanned:
    """Scan a head as `seated` takes it, and write the scan folder if one is named.

    `scale` shrinks the pictures, and the time with its square; below 0.35 the fringes get too few.
    """
    layout = desk_layout(scale)
    bench = Bench(layout, Conditions(auto_gain=True, noise=1.0, colour=colour), seed)
    scanned = scan_scene(bench, true_rig(layout, period_px(scale)), seated(head, yaw_deg))
    if folder is not None:
        write_scan(scanned.scan, folder)
    return scanned
