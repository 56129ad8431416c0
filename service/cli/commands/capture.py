"""`gatelight capture`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from service.cli.app import command
from service.cli.context import Context


@command("capture")
def capture(
    context: Context,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    full: Annotated[
        bool, typer.Option("--full", help="The full scan for enrolment, not one challenge.")
    ] = False,
    bench: Annotated[bool, typer.Option("--bench", help="Use the simulated bench, not the camera.")] = False,
    photo: Annotated[
        Path | None, typer.Option(help="Use the bench, with this portrait as its visitor.")
    ] = None,
    webcam: Annotated[
        bool, typer.Option("--webcam", help="Use this laptop's own screen and camera.")
    ] = False,
) -> None:
    """Light whoever is at the terminal, and record the frames as a capture folder."""
    from models.errors import SetupError
    from service.capture_folder import write_capture
    from service.files import require_empty
    from service.lab.bench_capture import capture_on_bench
    from service.terminal.jobs import take_capture
    from service.terminal.optics import webcam_settings

    target = Path(folder)
    kind: Literal["scan", "challenge"] = "scan" if full else "challenge"
    if webcam and (bench or photo):
        raise SetupError("usage", "--webcam and the bench exclude each other. Choose one.")
    require_empty(target)
    if webcam:
        context.config = webcam_settings(context.config)
    if bench or photo:
        recorded = capture_on_bench(kind, context.site, photo)
    else:
        recorded = take_capture(kind, context.site)
    write_capture(recorded, target)
    context.result({"file": folder, "frames": len(recorded.shots)}, f"{folder}: {len(recorded.shots)} frames")
