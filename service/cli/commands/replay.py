"""`gatelight replay`."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.app import command
from service.cli.context import Context
from service.cli.gallery import ready_gallery


@command("replay")
def replay(
    context: Context,
    captures: Annotated[list[str], typer.Argument(metavar="CAPTURE...", help="Capture folders.")],
    report: Annotated[
        bool,
        typer.Option("--report", help="Draw what was seen, and why it was so decided, as NAME-report.png."),
    ] = False,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the reports go.")] = Path(),
) -> None:
    """Make the terminal's whole decision on recorded captures. It opens nothing and journals nothing."""
    from collections import Counter

    from models.errors import Refusal
    from models.photometry.analysis import analyse
    from service.capture_folder import read_capture
    from service.people.replay import decide

    gallery, names_used = ready_gallery(context), Counter[str]()
    for folder in captures:
        try:
            capture = read_capture(Path(folder))
            analysis = analyse(capture, gallery.finder)
        except Refusal as refusal:
            context.refuse(refusal, folder, liveness=None, person=None, granted=False)
            continue
        event = decide(analysis, gallery).event()
        verdict = "granted" if event.granted else f"denied ({event.reason})"
        verdict += f", {event.person}" if event.person else ""
        record = {
            "file": folder,
            **event.model_dump(include={"liveness", "person", "granted", "reason", "detail"}),
        }
        text = f"{folder}: {verdict}. {analysis.message}"
        if event.reason == "unknown":
            text += " It matches no one enrolled."
        if report:
            from service.replay_report import write_report

            name = Path(folder).resolve().name
            names_used[name] += 1
            picture = out / f"{name}-report{f'-{names_used[name]}' if names_used[name] > 1 else ''}.png"
            out.mkdir(parents=True, exist_ok=True)
            write_report(capture, analysis, verdict, picture)
            record, text = record | {"report": str(picture)}, f"{text}\n  {picture}"
        context.result(record, text)
