"""Labelled people for a trial: each enrolled from their first picture, and tried with all of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from models.errors import Refusal
from models.face.finder import FaceFinder
from models.matching.embedder import Embedder
from models.matching.probe import Probe, make_probe
from models.matching.template import Template, make_template
from models.photometry.analysis import analyse
from models.sighting import ScreenLight, Sighting
from models.srgb import luminance, to_linear
from service.capture_folder import read_capture
from service.lab.recognition.progress import Progress
from service.photos import photo_sighting, read_photo

SUSPECTS_FILE = "suspect-pairs.csv"
LFW_MIDDLE_PX = 192  # of 250. The labelled face is the central one, whoever stands beside it


@dataclass(frozen=True, eq=False)
class Visitor:
    name: str
    template: Template
    probes: list[Probe]  # the first is the enrolment's own picture
    unusable: int  # pictures that gave no face; they count as attempts that failed


def visitor_of(
    name: str,
    sightings: Sequence[Sighting],
    unusable: int,
    embedder: Embedder | None,
    with_papers: bool = False,
) -> Visitor:
    """`with_papers` gives a photo's template papers too. Its probes stay photos."""
    first = _as_capture(sightings[0]) if with_papers else sightings[0]
    # Only a scan needs the picture again, and a large set's pictures would fill the memory.
    probes = [make_probe(sighting, embedder).without_picture() for sighting in sightings]
    return Visitor(name, make_template([first], embedder), probes, unusable)


def labelled_sightings(
    root: Path,
    finder: FaceFinder,
    progress: Progress,
    refused: Callable[[Path, Refusal], None],
    middle_px: int | None = None,
) -> Iterator[tuple[str, list[Sighting], int]]:
    """Each subfolder's name, its photos and captures in order of name, and how many were refused.

    With `middle_px`, larger photos are cut to a central square of that side.
    """
    folders = _person_folders(root)
    if len(folders) == 1:  # as an archive unpacks
        folders = _person_folders(folders[0])
    if len(folders) < 2:
        raise Refusal("not_labelled", f"{root} needs a subfolder of photos for each of two or more people.")
    for folder in progress(folders, "Reading faces"):
        sightings, paths = [], _visible(folder)
        for path in paths:
            try:
                sightings.append(_sighting(path, finder, middle_px))
            except Refusal as refusal:
                refused(path, refusal)
        if sightings:
            yield folder.name, sightings, len(paths) - len(sightings)


def _as_capture(sighting: Sighting) -> Sighting:
    """A photo taken as one frontal flash, so that the papers' matchers can be tried on photo sets."""
    if sighting.screen_light:
        return sighting
    light = ScreenLight(luminance(to_linear(sighting.portrait))[None], np.array([[0.0, 0.0, -1.0]]), 0.002)
    return replace(sighting, screen_light=light)


def suspect_pairs(root: Path) -> list[tuple[str, str]]:
    """Names that may be one person, from the first two columns of the folder's list, if it has one."""
    if not (root / SUSPECTS_FILE).is_file():
        return []
    lines = (root / SUSPECTS_FILE).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = ([name.strip('" ') for name in re.split("[,;\t]", line)] for line in lines)
    return [(row[0], row[1]) for row in rows if len(row) > 1]


def _sighting(path: Path, finder: FaceFinder, middle_px: int | None) -> Sighting:
    if not path.is_dir():
        return _central_sighting(path, finder, middle_px) if middle_px else photo_sighting(path, finder)
    analysis = analyse(read_capture(path), finder)
    if analysis.sighting is None:
        raise Refusal(analysis.reason, analysis.message)
    return analysis.sighting


def _central_sighting(path: Path, finder: FaceFinder, side_px: int) -> Sighting:
    photo = read_photo(path)
    top, left = (max(side - side_px, 0) // 2 for side in photo.shape[:2])
    middle = photo[top : top + side_px, left : left + side_px].copy()
    return Sighting(middle, finder.subject(middle))


def _person_folders(root: Path) -> list[Path]:
    if not root.is_dir():
        raise Refusal("not_labelled", f"{root} is not a folder. Name one with a subfolder for each person.")
    return [path for path in _visible(root) if path.is_dir()]


def _visible(folder: Path) -> list[Path]:
    hidden = (".", "__MACOSX", "Thumbs.db", "desktop.ini")
    return sorted(path for path in folder.iterdir() if not path.name.startswith(hidden))
