"""`evaluate yaleb|pie|lfw|folder|relit` and `calibrate matcher`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from models.errors import Refusal, SetupError
from service.cli.app import calibrate, command, evaluate
from service.cli.context import Context, Record
from service.cli.plots import Out, plots_folder

if TYPE_CHECKING:
    from models.face.finder import FaceFinder
    from models.sighting import Sighting
    from service.lab.recognition.reports import Evaluation
    from service.lab.recognition.visitors import Visitor

_RATES = {"rank1", "rank1_of_all", "verification", "identification", "named", "true_pairs_passed"}
_FLASH_COLUMNS = ("method", "enrolment", "rank1", "verification", "paper")
_OPEN_SET_COLUMNS = (
    *("method", "enrolled", "mates", "named", "misnamed"),
    *("strangers", "accepted", "fitted_false_accept_rate", "rank1_of_all"),
)

Labelled = Annotated[Path, typer.Argument(metavar="DIR", help="A subfolder of pictures for each person.")]
YaleB = Annotated[Path, typer.Argument(metavar="DIR", help="The cropped Extended Yale B set.")]
Among = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Fill the large galleries with this folder's people.")
]
Attempts = Annotated[int, typer.Option(min=1, max=10**7, help="Strangers' attempts at each gallery size.")]
Papers = Annotated[
    bool, typer.Option("--papers", help="Take each photo as a capture, to try the papers' matchers too.")
]


@command("yaleb", evaluate)
def yaleb(
    context: Context,
    folder: YaleB,
    experiments: Annotated[
        bool, typer.Option("--experiments", help="Run Mian's experiments 1 to 3 instead.")
    ] = False,
    out: Out = None,
) -> None:
    """Every method on Extended Yale B, enrolled under eight wide lights or five that a screen can make."""
    evaluation = _evaluation(context, out)
    if experiments:
        columns = ("experiment", "varied", "matcher", "value", "identification", "verification", "paper")
        _show(context, evaluation.mian(folder), columns)
        context.note("Not comparable with the paper's own database, which has 106 people on different days.")
    else:
        _show(context, evaluation.yaleb(folder), _FLASH_COLUMNS)
        context.note("Rank 1 is by subset, 1 to 5. Verification is on 1 to 4, at 0.1% false accepts.")
        context.note("The paper does not name its eight lights, so wide8 is this project's choice.")
    _name_plots(context, evaluation)


@command("pie", evaluate)
def pie(
    context: Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="PIE_pose27.mat, or its folder.")],
    out: Out = None,
) -> None:
    """Every method on CMU PIE, enrolled under five of its 21 flashes."""
    evaluation = _evaluation(context, out)
    _show(context, evaluation.pie(folder), _FLASH_COLUMNS)
    context.note("Verification is at 0.01% false accepts. The five lights are this project's choice.")
    _name_plots(context, evaluation)


def _add_labelled(name: str, summary: str) -> None:
    def run(
        context: Context,
        folder: Labelled,
        papers: Papers = False,
        among: Among = None,
        attempts: Attempts = 20_000,
        out: Out = None,
    ) -> None:
        from service.lab.recognition.visitors import LFW_MIDDLE_PX, suspect_pairs

        evaluation = _evaluation(context, out)
        visitors = _visitors(context, evaluation, folder, papers, LFW_MIDDLE_PX if name == "lfw" else None)
        others = _visitors(context, evaluation, among, papers)
        _strangers(context, evaluation, name, visitors, others, attempts, suspect_pairs(folder))

    run.__doc__ = f"{summary}: who is named and which strangers get in, with 1 to 2,000 enrolled."
    command(name, evaluate)(run)


_add_labelled("lfw", "Labeled Faces in the Wild")
_add_labelled("folder", "Your own photos or captures")


@command("relit", evaluate)
def relit(
    context: Context, folder: YaleB, among: Among = None, attempts: Attempts = 5000, out: Out = None
) -> None:
    """Yale B's people relit on the bench: who is named and which strangers get in."""
    from service.lab.recognition.relit import relit_visitors

    evaluation = _evaluation(context, out)
    visitors = list(relit_visitors(folder, evaluation.finder, evaluation.embedder, context.progress))
    _strangers(context, evaluation, "relit", visitors, _visitors(context, evaluation, among, True), attempts)


@command("matcher", calibrate)
def matcher(
    context: Context,
    folder: Labelled,
    manifest: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The embedder's manifest [default: the config's].")
    ] = None,
) -> None:
    """Set a plugged-in embedder's thresholds from labelled photos. For SFace, only show them."""
    from dataclasses import asdict

    from service.lab.recognition.calibrating import calibrate_embedder
    from service.lab.recognition.visitors import suspect_pairs
    from service.plugged_embedder import load_network, save_calibration
    from service.pretrained.load import load_networks

    settings, networks = context.config.matching, load_networks()
    if manifest is None and settings.embedder:
        manifest = context.state.config_file.parent / settings.embedder
    embedder = load_network(manifest) if manifest else networks.embedder
    if embedder is None:
        raise SetupError(
            "no_embedder", "There is no embedder. Give --manifest, or run `gatelight models fetch`."
        )
    people = _sightings(context, folder, networks.finder)
    tail, rows = calibrate_embedder(people, suspect_pairs(folder), embedder, settings.false_accept_rate)
    _show(context, [row | asdict(tail) for row in rows], ("enrolled", "cosine", "true_pairs_passed"))
    if manifest:
        context.note(f"Saved {save_calibration(manifest, embedder, tail)}. Restart the terminal to use it.")
    else:
        context.note("SFace's thresholds are built in, so nothing was saved.")


def _evaluation(context: Context, out: Path | None) -> "Evaluation":
    from service.lab.recognition.reports import Evaluation
    from service.plugged_embedder import choose_embedder
    from service.pretrained.load import load_networks

    settings, networks = context.config.matching, load_networks()
    embedder = choose_embedder(settings, context.state.config_file.parent, networks.embedder)
    if embedder is None and networks.warning:
        context.warn(networks.warning)
    folder = plots_folder(context, out)
    return Evaluation(networks.finder, embedder, settings.false_accept_rate, folder, context.progress)


def _sightings(
    context: Context, root: Path, finder: "FaceFinder", middle_px: int | None = None
) -> Iterator[tuple[str, list["Sighting"], int]]:
    from service.lab.recognition.visitors import labelled_sightings

    # A picture without a usable face is part of what is measured, so it does not fail the command.
    return labelled_sightings(
        root, finder, context.progress, lambda path, why: context.warn(f"{path}: {why}"), middle_px
    )


def _visitors(
    context: Context, evaluation: "Evaluation", root: Path | None, papers: bool, middle_px: int | None = None
) -> list["Visitor"]:
    from service.lab.recognition.visitors import visitor_of

    if root is None:
        return []
    embedder = evaluation.embedder
    return [
        visitor_of(name, sightings, unusable, embedder, with_papers=papers or embedder is None)
        for name, sightings, unusable in _sightings(context, root, evaluation.finder, middle_px)
    ]


def _strangers(
    context: Context,
    evaluation: "Evaluation",
    name: str,
    visitors: Sequence["Visitor"],
    others: Sequence["Visitor"],
    attempts: int,
    suspects: Sequence[tuple[str, str]] = (),
) -> None:
    from service.lab.recognition.open_set import Trial

    if len(visitors) < 2:
        raise Refusal("too_few_people", "Fewer than two people had a usable picture. Check the folder.")
    trial = Trial(visitors, others, evaluation.embedder, evaluation.false_accept_rate, suspects)
    _show(context, evaluation.strangers(trial, name, attempts), _OPEN_SET_COLUMNS)
    context.note(
        f"The false-accept setting is {evaluation.false_accept_rate:g}. Neither paper tries strangers."
    )
    if suspects:
        context.note("Names that suspect-pairs.csv lists as one person were not counted as strangers.")
    _name_plots(context, evaluation)


def _show(context: Context, records: Iterable[Record], columns: Sequence[str]) -> None:
    if not context.as_json:
        records = ({key: _readable(key, value) for key, value in record.items()} for record in records)
    context.table(list(records), columns)


def _readable(key: str, value: object) -> object:
    if isinstance(value, list):
        return [_readable(key, item) for item in value]
    if isinstance(value, float):
        return f"{value:.2%}" if key in _RATES else f"{value:.3g}"
    return value


def _name_plots(context: Context, evaluation: "Evaluation") -> None:
    for file in evaluation.plots:
        context.note(f"Plot: {file}")
