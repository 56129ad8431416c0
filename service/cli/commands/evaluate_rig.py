"""`gatelight evaluate rig`."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.app import command, evaluate
from service.cli.context import Context


@command("rig", evaluate)
def evaluate_rig(
    context: Context,
    folder: Annotated[Path, typer.Argument(help="Head meshes (mm, y up, z out of the face), at any depth.")],
    plot: Annotated[Path, typer.Option(metavar="FILE", help="Error against contrast.")] = Path(
        "rig-contrast.png"
    ),
    scale: Annotated[
        float, typer.Option(min=0.35, max=1, help="Shrink the bench's pictures, for a quick look.")
    ] = 1,
) -> None:
    """Measure the range finder on the bench, calibrated from its own simulated board views."""
    from service.lab.rig.report import evaluate_heads, find_heads, plot_contrast

    records = []
    for record in evaluate_heads(find_heads(folder), scale):
        records.append(record)
        if record["measure"] != "accuracy":
            figures = ", ".join(
                f"{key} {value}" for key, value in record.items() if key not in ("measure", "data")
            )
            context.result(record, f"Simulated {record['measure']}: {figures}")
    rows = [record for record in records if record["measure"] == "accuracy"]
    context.table(rows, [key for key in rows[0] if key not in ("measure", "data")])
    plot_contrast(rows, plot)
    context.note(f"Wrote {plot}.")
