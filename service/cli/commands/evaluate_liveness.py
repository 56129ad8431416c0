"""`gatelight evaluate liveness`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from service.cli.app import command, evaluate
from service.cli.context import Context

_TITLES = {
    "live": "Live attempts, first try: 10 inch screen, 30 to 50 cm, drift to 10 mm/s, lamp flicker",
    "skin tone": "The same by skin tone",
    "heads": "The same by kind of head",
    "attack": "Attacks, from darkness to daylight",
    "range": "Working range",
}
_COLUMNS = ("case", "attempts", "passed", "rate", "spoof", "unmeasurable", "stages")


@command("liveness", evaluate)
def liveness(
    context: Context,
    yaleb: Annotated[
        Path | None,
        typer.Argument(
            metavar="[YALEB_DIR]", help="The cropped Extended Yale B set, for real faces to relight."
        ),
    ] = None,
    size: Annotated[
        int, typer.Option(min=1, max=1000, help="Percent of a full run, which takes some 12 minutes.")
    ] = 100,
    seed: Annotated[int, typer.Option(help="Another number draws other attempts.")] = 0,
) -> None:
    """Count the live faces and the attacks that pass, on the simulated bench."""
    from service.lab.liveness.evaluation import plan, run, unseen_people
    from service.lab.liveness.tally import tally
    from service.pretrained.load import load_networks

    trials = plan(unseen_people(yaleb) if yaleb else [], size / 100, seed)
    if not yaleb:
        context.note("Simulated heads only, which flatter the result. Name the Yale B folder for real faces.")
    finder = load_networks().finder
    records: list[dict[str, Any]] = tally(run(context.progress(trials, "Attempts"), finder))
    for table, title in _TITLES.items():
        rows = [record for record in records if record["table"] == table]
        if not context.as_json:
            context.note(f"\n{title}")
            rows = [_for_people(row) for row in rows]
        context.table(rows, _COLUMNS)


def _for_people(record: dict[str, Any]) -> dict[str, Any]:
    stages = [f"{stage} {count}" for stage, count in record["stages"].items()]
    return record | {"rate": f"{record['rate']:.1%}", "stages": stages}
