"""Whole evaluations: each yields its records and leaves its plots in a folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from models.contourlet.subspace import Subspace
from models.face.finder import FaceFinder
from models.matching.comparison import Enrolled
from models.matching.embedder import Embedder
from models.matching.papers import papers_of
from models.matching.probe import Probe
from service.lab import yaleb
from service.lab.recognition.flash_sets import FlashSet, load_pie, load_yaleb
from service.lab.recognition.methods import probes_of, score_methods
from service.lab.recognition.mian import Experiments, Record
from service.lab.recognition.open_set import Trial
from service.lab.recognition.plots import plot_compensation, plot_curves, plot_experiments
from service.lab.recognition.progress import Progress
from service.lab.recognition.scores import Scores

_PAPERS_SUBSETS = 4  # Mian leaves out Yale B's fifth
_PIE_TRAINING = 5
_ISHIYAMA = "97% on his own scans"
_PAPERS_SLOWDOWN = 5


@dataclass
class Evaluation:
    finder: FaceFinder
    embedder: Embedder | None
    false_accept_rate: float
    folder: Path
    progress: Progress
    plots: list[Path] = field(default_factory=list)

    def yaleb(self, root: Path) -> Iterator[Record]:
        flash_set, angles = load_yaleb(root, self.finder)
        probes = probes_of(flash_set, self.embedder, self.progress)
        for enrolment, lights in (("wide8", yaleb.WIDE8), ("screen5", yaleb.SCREEN5)):
            flashes = [angles.index(light) for light in lights]
            methods, subsets = self._score(flash_set, probes, flashes, f"yaleb-{enrolment}")
            rank1 = {
                method: [scores.only(subsets == subset).rank1() for subset in range(1, 6)]
                for method, scores in methods.items()
            }
            mian = "100% on 1-4; verifies 100%" if enrolment == "wide8" else None
            for method, scores in _named(methods):
                record: Record = {"method": method, "enrolment": enrolment, "rank1": rank1[method]}
                record["verification"] = scores.only(subsets <= _PAPERS_SUBSETS).verification(1e-3)
                if method == "illumination":
                    record["rank1_by_pixel_distance"] = rank1["illumination-paper"]
                yield record | {"paper": _paper(method, mian)}
        self._compensation(flash_set, probes, flashes)

    def pie(self, path: Path) -> Iterator[Record]:
        flash_set = load_pie(path, self.finder)
        probes = probes_of(flash_set, self.embedder, self.progress)
        across = np.argsort(flash_set.directions[:, 0])
        spread = across[np.linspace(0, len(across) - 1, _PIE_TRAINING).round().astype(int)].tolist()
        frontal_first = sorted(spread, key=lambda flash: abs(flash_set.directions[flash, 0]))
        for method, scores in _named(self._score(flash_set, probes, frontal_first, "pie")[0]):
            rates = {"rank1": scores.rank1(), "verification": scores.verification(1e-4)}
            paper = _paper(method, "100%; verifies 100%")
            yield {"method": method, "enrolment": "wide5", **rates, "paper": paper}

    def mian(self, root: Path) -> Iterator[Record]:
        flash_set, angles = load_yaleb(root, self.finder)
        kept = flash_set.subsets <= _PAPERS_SUBSETS
        faces = np.stack([probe.face for probe in probes_of(flash_set, None, self.progress)])[kept]
        experiments = Experiments(
            faces, flash_set.owners[kept], [angles[one] for one in flash_set.flashes[kept]]
        )
        records = list(self.progress(experiments.run(yaleb.WIDE8), "Experiments"))
        yield from records
        self.plots.append(plot_experiments(records, self.folder / "yaleb-experiments.png"))

    def strangers(self, trial: Trial, name: str, attempts: int) -> Iterator[Record]:
        """By each method that the templates allow."""
        trials = {"embedding": trial.by_embedding()} if trial.embedder else {}
        if any(one.template.papers for one in trial.visitors):
            trials |= (
                {"fused": trial.fused(), "papers": trial.by_papers()} if trial.embedder else {"papers": trial}
            )
        ranked = {}
        for method, one in trials.items():
            ranked[method] = one.closed_set(self.progress)
            fewer = attempts // _PAPERS_SLOWDOWN if method == "papers" else attempts
            for size in one.sizes():
                rates = one.open_set(size, fewer, self.progress)
                yield {"method": method, **rates, "rank1_of_all": ranked[method].rank1()}
        if all(len(scores.owners) for scores in ranked.values()):
            self.plots.append(plot_curves(ranked, name, self.folder / f"{name}.png"))

    def _score(
        self, flash_set: FlashSet, probes: Sequence[Probe], flashes: Sequence[int], name: str
    ) -> tuple[dict[str, Scores], np.ndarray]:
        rate = self.false_accept_rate
        methods, subsets = score_methods(flash_set, probes, flashes, self.embedder, rate, self.progress)
        self.plots.append(plot_curves(methods, f"{name}, every probe", self.folder / f"{name}.png"))
        return methods, subsets

    def _compensation(self, flash_set: FlashSet, probes: Sequence[Probe], flashes: Sequence[int]) -> None:
        sightings = [flash_set.enrolment(person, flashes) for person in (0, 1)]
        own, other = (
            Enrolled.of(papers_of(seen, seen.screen_light), Subspace())
            for seen in sightings
            if seen.screen_light
        )
        rows = np.flatnonzero((flash_set.owners == 0) & np.isin(flash_set.subsets, (3, 4)))[::4]
        faces = [probes[row].face for row in rows]
        if faces:
            self.plots.append(plot_compensation(faces, own, other, self.folder / "yaleb-compensated.png"))


def _named(methods: Mapping[str, Scores]) -> list[tuple[str, Scores]]:
    return [(method, scores) for method, scores in methods.items() if method != "illumination-paper"]


def _paper(method: str, mian: str | None) -> str | None:
    return {"contourlet-paper": mian, "contourlet": mian, "illumination": _ISHIYAMA}.get(method)
