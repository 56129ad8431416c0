"""`gatelight calibrate rig`."""

import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from models.errors import Refusal, SetupError
from service.cli.app import calibrate, command
from service.cli.commands.scan import Consent, require_consent
from service.cli.context import Context

if TYPE_CHECKING:
    from models.fringe.board import Board


@command("rig", calibrate)
def calibrate_rig(
    context: Context,
    board: Annotated[str, typer.Option(metavar="13x10", help="The board's inner corners, across and down.")],
    square_mm: Annotated[float, typer.Option(min=1, max=500, help="The side of one square, as measured.")],
    folder: Annotated[
        Path | None,
        typer.Argument(help="Pictures named like left_1.png and right_1.png; else they are taken now."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it here, and do not install it.")
    ] = None,
    consent: Consent = False,
) -> None:
    """Calibrate the range finder's cameras and projectors from views of a checkerboard."""
    from models.fringe import calibration
    from models.fringe.board import Board
    from service.scan.boards import list_views, measure_views
    from service.scan.desk import RIG_FILE
    from service.scan.folder import write_rig

    counts = re.fullmatch(r"\s*(\d{1,2})\s*[xX*,\u00d7]\s*(\d{1,2})\s*", board)
    corners = (int(counts[1]), int(counts[2])) if counts else (0, 0)
    if min(corners) < 3 or corners[0] == corners[1] or not square_mm > 0:
        raise SetupError(
            "bad_board", f"--board is {board!r}. Give the inner corners of an oblong board, as 13x10."
        )
    target, config = Board(corners, square_mm), context.config.rig
    files = list_views(folder or _take_views(context, target, consent))
    views = measure_views(
        context.progress(files, "Finding corners"),
        target,
        "srgb" if config.camera_driver == "opencv" else "linear",
    )
    found = calibration.calibrate_rig(views, target, config.depth_mm)

    # Cameras alone cannot scan, so they never replace a whole calibration.
    out = out or context.state.folder / (RIG_FILE if found.rig.projectors else "rig-cameras.json")
    write_rig(found.rig, out)
    advice = found.advice + [
        "These views hold no fringes, so only the cameras were calibrated. Name no folder to do it all."
    ] * (not found.rig.projectors)
    lines = [f"Calibrated from {len(found.views)} views, into {out}."]
    lines += [f"  camera {name}: {px:.3f} px rms" for name, px in found.camera_errors_px.items()]
    lines += [
        f"  projector {name}: {px:.3f} px rms, gamma {found.rig.projectors[name].gamma:.2f}"
        for name, px in found.projector_errors_px.items()
    ]
    lines += [f"  baseline: {found.baseline_mm:.2f} mm"] if found.baseline_mm else []
    record = {
        "out": str(out),
        "views": len(found.views),
        "baseline_mm": found.baseline_mm,
        "camera_errors_px": found.camera_errors_px,
        "projector_errors_px": found.projector_errors_px,
        "warnings": advice,
    }
    context.result(record, "\n".join([*lines, *advice]))


def _take_views(context: Context, board: "Board", consent: bool) -> Path:
    """Guide the installer from one stand of the board to the next; the pictures are kept in a new folder."""
    from device.rangefinder.board_views import PLACEMENTS, take_board_pictures
    from service.scan.boards import write_view
    from service.scan.desk import open_desk, require_enabled

    require_enabled(context.config.rig)
    require_consent(consent)
    folder = context.state.folder / time.strftime("rig-views-%Y%m%d-%H%M%S")
    with open_desk(context.config.rig, None) as projection:
        context.note(f"Put the board on a stand for each view. Its pictures are kept in {folder}.")
        _ask(context, "To set the exposure, stand it at the near end of the range, square on. Press Enter.")
        projection.prepare()
        for number, placement in enumerate(PLACEMENTS, 1):
            while (
                _ask(context, f"View {number} of {len(PLACEMENTS)}: {placement}. Enter takes it, s skips it.")
                != "s"
            ):
                pictures = take_board_pictures(projection, context.config.rig.period_px)
                if not (lacking := pictures.lacking(board)):
                    write_view(pictures, str(number), folder)
                    break
                context.note(f"Not taken: {lacking}.")
    return folder


def _ask(context: Context, prompt: str) -> str:
    context.note(prompt)
    if not (answer := sys.stdin.readline()):
        raise Refusal(
            "stopped", "Input ended before the last view. Run it again, or name the folder of views."
        )
    return answer.strip().lower()
