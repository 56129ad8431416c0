"""Where the evaluations put their plots."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.context import Context

Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where plots go [default: evaluations/ in the state folder]."),
]


def plots_folder(context: Context, out: Path | None) -> Path:
    folder = out or context.state.folder / "evaluations"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
