"""`gatelight evaluate pose` and `evaluate shape`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from service.cli.app import command, evaluate
from service.cli.context import Context, Record
from service.cli.plots import Out, plots_folder

Data = Annotated[
    Path, typer.Argument(metavar="DIR", envvar="GATELIGHT_DATA", help="It holds the ICT face model.")
]
_SHARES = {"by_pose", "first_choice", "named", "energy", "least", "p90_of_range", "p90_of_widest_pair"}
_POSE_TABLES = {
    "recognition": ("method", "by_pose", "first_choice", "errors", "queries"),
    "pose": ("no_face", "pose_error_by_landmarks_deg", "pose_error_by_shading_deg"),
    "terminal": ("light", "by_pose", "named", "misnamed", "strangers", "accepted"),
    "energy": ("cast_shadows", "lights", "energy", "least"),
}
_SHAPE_TABLES = {
    "errors": ("model", "experiment", "method", "p90_of_range", "p90_of_widest_pair", "rms_mm"),
    "scans": (
        "head",
        "full_rms_mm",
        "paper_rms_mm",
        "mean_rms_mm",
        "full_registered_mm",
        "mean_registered_mm",
    ),
    "yaleb": ("method", "people", "same_person_mm", "other_people_mm", "nearest_is_own"),
    "time": ("method", "median_ms"),
}


@command("pose", evaluate)
def pose(
    context: Context,
    folder: Data,
    people: Annotated[int, typer.Option(min=2, max=500, help="Each gives 16 queries.")] = 42,
    variety: Annotated[
        float,
        typer.Option(min=0, max=1, help="How far reflectance differs: 0 not at all, 1 as people's does."),
    ] = 0.0,
    out: Out = None,
) -> None:
    """Ishiyama's experiment on simulated heads: scanned once, then recognised in four poses and lights."""
    from service.lab.ict import IctHeads
    from service.lab.shape.ishiyama import Experiment
    from service.lab.shape.plots import plot_examples, plot_pose
    from service.pretrained.load import load_networks

    heads, plots = IctHeads(folder), plots_folder(context, out)
    experiment = Experiment(heads, load_networks(), people, variety, context.progress)
    at_the_door = experiment.terminal(context.config.matching.false_accept_rate)
    records = [*experiment.first_choices(), *at_the_door, *experiment.energy()]
    _show(context, records, _POSE_TABLES)
    context.note("\nThese heads are simulated. The paper's were real, in known poses, and it reached 97.0%.")
    context.note(f"Plot: {plot_pose(records, plots / 'pose.png')}")
    context.note(f"Plot: {plot_examples(experiment.examples, plots / 'pose-examples.png')}")


@command("shape", evaluate)
def shape(
    context: Context,
    folder: Data,
    people: Annotated[int, typer.Option(min=3, max=2000, help="To train on, and to see again.")] = 80,
    unseen: Annotated[int, typer.Option(min=1, max=2000, help="To test on only.")] = 26,
    lights: Annotated[int, typer.Option(min=1, max=100, help="Choices of lights in experiment 6.")] = 20,
    out: Out = None,
) -> None:
    """Mian's experiments 4 to 6 on simulated heads; then real ones, if DIR has scans/ or yaleb/."""
    from service.lab.ict import IctHeads
    from service.lab.shape import real
    from service.lab.shape.mian import Experiments
    from service.lab.shape.plots import plot_errors, plot_meshes
    from service.pretrained.load import load_networks
    from service.shape.model_file import read_model

    heads, plots = IctHeads(folder), plots_folder(context, out)
    finder, shipped = load_networks().finder, read_model()
    experiments = Experiments(heads, finder, people, unseen, context.progress)
    results = dict(experiments.run(shipped, lights))
    records = [
        {"table": "errors", "model": model, "experiment": name, "method": method, **errors.record()}
        for (model, name, method), errors in results.items()
    ]
    files = [plot_errors(results, plots / "shape.png")]
    records += real.on_scans(folder / "scans", shipped, finder)
    if (folder / "yaleb").is_dir():
        rows, meshes = real.on_yaleb(folder / "yaleb", shipped, finder)
        records += rows
        files.append(plot_meshes(meshes, plots / "shape-yaleb.png"))
    records += real.timings(shipped, [sitting.aligned for sitting in experiments.second])
    _show(context, records, _SHAPE_TABLES)
    context.note("\nExperiments 4 to 6 use simulated heads. The paper's were real: 12% seen and 27% unseen.")
    context.note("The plot and --json have the error for each coefficient and the histogram of distances.")
    for file in files:
        context.note(f"Plot: {file}")


def _show(context: Context, records: Sequence[Record], tables: Mapping[str, Sequence[str]]) -> None:
    for table, columns in tables.items():
        rows = [record for record in records if record["table"] == table]
        if rows and not context.as_json:
            context.note("")
            rows = [{key: _percent(v) if key in _SHARES else v for key, v in row.items()} for row in rows]
        if rows:
            context.table(rows, columns)


def _percent(value: object) -> object:
    if isinstance(value, list):
        return [_percent(item) for item in value]
    return f"{value:.1%}" if isinstance(value, float) else value
