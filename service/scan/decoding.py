"""Decoding a scan folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.errors import Refusal, SetupError
from models.fringe.depth import Decoder
from models.fringe.merge import merged_surface, nothing_measured
from models.fringe.motion import Motion, measure_motion
from models.scan import Scan
from models.surface import Surface
from service.scan.folder import read_scan

MAX_MISALIGNMENT_PX = 2.0


def decode(scan: Scan) -> tuple[Decoder, Motion]:
    """Refuses a scan that motion has spoilt, or in which nothing could settle the fringe order."""
    pairs = [(fringes.camera, fringes.projector) for fringes in scan.sequences]
    first = scan.rig.first_camera
    if len(set(pairs)) < len(pairs):
        raise Refusal("bad_scan", "Two sequences have the same camera and projector. Leave one out.")
    if not any(a[0] == first and (a[0] == b[0]) != (a[1] == b[1]) for a in pairs for b in pairs):
        raise Refusal(
            "no_witness",
            f"The fringe order needs a sequence from the first camera, {first!r}, and a second one: the same "
            "projector in another camera, or another projector in the same camera. Add it to `sequences`.",
        )
    motion = measure_motion(scan)
    if motion.spoils_scan:
        raise motion.refusal()
    return Decoder(scan), motion


def _check_alignment(decoder: Decoder) -> str | None:
    """A knocked camera bends the surface, or puts all of it at a wrong fringe order.

    As with motion, the desk's own scans, which have a repeated frame, are refused; others get this warning.
    """
    measurements = decoder.measurements(decoder.rig.first_camera)
    misalignment_px = max(each.misalignment_px for each in measurements)
    if misalignment_px <= MAX_MISALIGNMENT_PX:
        return None
    message = (
        f"The cameras disagree by {misalignment_px:.1f} pixels or more, so every depth may be wrong. Either "
        "they were out of step or the rig was knocked: run `gatelight calibrate rig`, and scan again."
    )
    if any(each.view.fringes.repeat is not None for each in measurements):
        raise Refusal("out_of_calibration", message)
    return message


def scan_surface(folder: Path, spacing_mm: float | None = None) -> Surface:
    """A scan folder's one merged surface, in the rig's axes: x right, y down, z away from the cameras."""
    decoder, _ = decode(read_scan(folder))
    surface = merged_surface(decoder, spacing_mm)
    _check_alignment(decoder)
    return surface


@dataclass(frozen=True)
class Decoded:
    points: int  # in the depth map
    vertices: int | None  # in the surface, if one was made
    depth_range_mm: tuple[float, float]
    motion: Motion
    misalignment_warning: str | None


def decode_to_files(
    folder: Path, mesh: Path | None, depth: Path | None, preview: Path | None, spacing_mm: float | None = None
) -> Decoded:
    """Write whichever of the three are named."""
    if mesh or preview:
        from service import meshes  # trimesh takes longer to load than a depth map takes to make.
    if mesh:
        meshes.mesh_suffix(mesh)
    if preview and preview.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise SetupError("picture_format", f"{preview} is not a picture's name. End it in .png or .jpg.")
    decoder, motion = decode(read_scan(folder))
    depth_mm = decoder.depth_mm()
    known = depth_mm[np.isfinite(depth_mm)]
    if not known.size:
        raise nothing_measured()
    warning = _check_alignment(decoder)
    surface = merged_surface(decoder, spacing_mm) if mesh or preview else None
    for path in filter(None, (mesh, depth, preview)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if depth:
        with depth.open("wb") as file:  # Given a name, numpy would add an ending to it.
            np.save(file, depth_mm)
    if surface and mesh:
        meshes.write_mesh(surface, mesh)
    if surface and preview:
        first = decoder.rig.cameras[decoder.rig.first_camera]
        meshes.write_preview(surface.moved(first.R).flipped(), preview)
    vertices = len(surface.vertices_mm) if surface else None
    return Decoded(known.size, vertices, (float(known.min()), float(known.max())), motion, warning)
