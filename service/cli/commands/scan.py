"""`gatelight scan ...`: the fringe range finder."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from models.errors import Refusal, SetupError
from service.cli.app import command, group
from service.cli.context import Context

if TYPE_CHECKING:
    from device.rangefinder.scanning import Scanned

scan = group("scan", "Measure a face in 3D with the fringe range finder.")

Consent = Annotated[
    bool,
    typer.Option("--consent", help="You are attending, and those present have agreed to flashing stripes."),
]


def require_consent(consent: bool) -> None:
    if not consent:
        raise SetupError(
            "no_consent",
            "The range finder projects bright, flashing stripes, which can cause a seizure. Never use it "
            "near anyone with photosensitive epilepsy or migraine. Tell those present, stay with them, "
            "and add --consent.",
        )


def _scan_now(context: Context, consent: bool) -> "Scanned":
    from device.rangefinder.scanning import take_scan
    from service.scan.desk import installed_rig, open_desk, require_enabled

    require_enabled(context.config.rig)
    require_consent(consent)
    rig = installed_rig(context.state)
    with open_desk(context.config.rig, rig) as projection:
        context.note("Setting the exposure. Keep still, and do not look into the projectors.")
        projection.prepare()
        return take_scan(projection, rig)


@command("capture", scan)
def capture(
    context: Context,
    folder: Annotated[str, typer.Argument(help="A new folder for the scan.")],
    consent: Consent = False,
    bench: Annotated[
        Path | None,
        typer.Option(metavar="MESH", help="Scan this head (mm, y up) on the simulated rig instead."),
    ] = None,
) -> None:
    """Scan the person at the desk into a scan folder."""
    from service.files import require_empty
    from service.scan.folder import write_scan

    require_empty(Path(folder))
    if bench:
        from service.lab.rig.studio import scan_head
        from service.meshes import read_mesh

        scanned = scan_head(read_mesh(bench), colour=True)
    else:
        scanned = _scan_now(context, consent)
    if scanned.motion.spoils_scan:
        context.refuse(scanned.motion.refusal(), folder)
        return
    write_scan(scanned.scan, Path(folder))
    record = {
        "file": folder,
        "capture_s": round(scanned.duration_s, 3),
        "motion_mm": round(scanned.motion.mm, 2),
        "camera_skew_ms": round(1000 * scanned.skew_s, 2),
        "simulated": bench is not None,
    }
    context.result(
        record, f"Scanned in {scanned.duration_s:.2f} s. Next: gatelight scan decode {folder} --out face.ply"
    )


@command("decode", scan)
def decode(
    context: Context,
    folder: Annotated[str, typer.Argument(help="A scan folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="MESH", help="The textured surface: .ply, .glb or .obj.")
    ] = None,
    depth: Annotated[
        Path | None,
        typer.Option(metavar="DEPTH.npy", help="Depth in mm in the first camera's pixels; NaN if unknown."),
    ] = None,
    preview: Annotated[
        Path | None, typer.Option(metavar="PICTURE.png", help="The surface, shaded, from three sides.")
    ] = None,
    spacing_mm: Annotated[
        float | None,
        typer.Option(min=0.05, max=20, help="Between the mesh's vertices; by default one pixel."),
    ] = None,
) -> None:
    """Turn a scan folder into a mesh, a depth map and a preview."""
    from service.scan.decoding import decode_to_files

    try:
        decoded = decode_to_files(Path(folder), out, depth, preview, spacing_mm)
    except Refusal as refusal:
        context.refuse(refusal, folder)
        return
    if decoded.motion.noticeable:
        context.warn(f"{folder}: {decoded.motion.refusal().message}")
    if decoded.misalignment_warning:
        context.warn(f"{folder}: {decoded.misalignment_warning}")
    near, far = decoded.depth_range_mm
    written = {
        name: str(path) for name, path in (("out", out), ("depth", depth), ("preview", preview)) if path
    }
    record: dict[str, object] = {
        "file": folder,
        "points": decoded.points,
        "vertices": decoded.vertices,
        **written,
    }
    record |= {"near_mm": round(near, 1), "far_mm": round(far, 1), "motion_mm": round(decoded.motion.mm, 2)}
    saved = (
        f"Wrote {', '.join(written.values())}."
        if written
        else "Add --out, --depth or --preview to save them."
    )
    context.result(
        record, f"{folder}: {decoded.points:,} points, from {near:.0f} to {far:.0f} mm away. {saved}"
    )


@command("check", scan)
def check(
    context: Context,
    folder: Annotated[
        str | None, typer.Argument(help="A scan of the board; without it, one is taken now.")
    ] = None,
    consent: Consent = False,
) -> None:
    """Check the calibration against a flat, matt board."""
    from dataclasses import asdict

    from models.fringe.flatness import check_flatness
    from service.scan import decoding
    from service.scan.folder import read_scan

    decoder, _ = decoding.decode(read_scan(Path(folder)) if folder else _scan_now(context, consent).scan)
    flatness = check_flatness(decoder)
    figures = {name: round(value, 3) for name, value in asdict(flatness).items()}
    if flatness.faults:
        message = f"The rig fails: {'; '.join(flatness.faults)}. If the board is flat, calibrate again."
        context.refuse(Refusal("out_of_calibration", message), folder, passed=False, **figures)
        return
    context.result(
        {"file": folder, "passed": True, **figures},
        f"The rig passes. At {flatness.distance_mm:.0f} mm the board is flat to {flatness.warp_mm:.2f} mm, "
        f"with noise of {flatness.noise_mm:.2f} mm; its parts agree to {flatness.disagreement_mm:.2f} mm.",
    )


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


@command("projectors", scan)
def projectors(context: Context, switch: Switch) -> None:
    """Switch the projectors on, blanked, or off."""
    from service.scan.desk import open_remotes, require_enabled

    require_enabled(context.config.rig)
    with open_remotes(context.config.rig) as remotes:
        if not remotes:
            raise SetupError(
                "no_ports", "No projector has a serial port. Give each [[rig.projectors]] its port."
            )
        for name, remote in remotes.items():
            if switch is Switch.ON:
                remote.switch_on()
                remote.set_blank(True)
            else:
                remote.switch_off()
            context.result(
                {"projector": name, "power": switch.value}, f"The projector {name} is {switch.value}."
            )
