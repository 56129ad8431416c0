"""Folders of checkerboard pictures: `left_3.png` or `left/3.png`, and `3.PROJECTOR.10px.STEP.png`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from device.rangefinder.board_views import BoardPictures
from models.capture import Transfer
from models.errors import Refusal
from models.fringe.board import STEPS, Board, BoardView
from service.scan.folder import alike, read_frame, write_frame

MAX_VIEWS = 200
_NAME = re.compile(
    r"(?P<camera>[^.]*?)[-_ ]?(?P<view>\d+)"
    r"(\.(?P<projector>[\w-]+)\.(?P<period>[1-9]\d*)px\.(?P<step>\d))?"
    r"\.(png|jpe?g|bmp|tiff?|pgm|ppm)"
)


@dataclass
class ViewFiles:
    name: str
    plain: dict[str, Path] = field(default_factory=dict)
    fringes: dict[tuple[str, str], dict[float, dict[int, Path]]] = field(default_factory=dict)

    def read(self, sizes: Mapping[str, tuple[int, int]], transfer: Transfer) -> BoardPictures:
        """`sizes` are the cameras' as far as they are known."""
        plain = {camera: read_frame(path, sizes.get(camera)) for camera, path in sorted(self.plain.items())}
        fringes = {
            (camera, projector): {
                period: alike([read_frame(path, plain[camera].shape[1::-1]) for path in steps.values()])
                for period, steps in ladder.items()
            }
            for (camera, projector), ladder in self.fringes.items()
        }
        return BoardPictures(plain, fringes, transfer)


def list_views(folder: Path) -> list[ViewFiles]:
    """A camera is named by the start of its files' names, or by their folder, in lower case."""
    if not folder.is_dir():
        raise Refusal(
            "no_views", f"{folder} is not a folder. Name the one that holds the checkerboard pictures."
        )
    views: dict[int, ViewFiles] = {}
    for path in sorted([*folder.glob("[!.]*"), *folder.glob("[!._]*/[!.]*")]):
        if match := _NAME.fullmatch(path.name.lower()):
            camera = (match["camera"] if path.parent == folder else path.parent.name.lower()) or "camera"
            view = views.setdefault(int(match["view"]), ViewFiles(str(int(match["view"]))))
            if match["projector"]:
                ladder = view.fringes.setdefault((camera, match["projector"]), {})
                ladder.setdefault(float(match["period"]), {})[int(match["step"])] = path
            else:
                view.plain[camera] = path
    cameras = sorted({camera for view in views.values() for camera in view.plain})
    if len(cameras) not in (1, 2) or len(views) > MAX_VIEWS:
        raise Refusal(
            "no_views",
            f"{folder} holds {len(views)} views from {len(cameras)} cameras. It needs up to {MAX_VIEWS} "
            "from one or two, named like left_1.png and right_1.png.",
        )
    for view in views.values():
        absent = set(cameras).union(camera for camera, _ in view.fringes) - set(view.plain)
        absent |= {
            camera
            for (camera, _), ladder in view.fringes.items()
            if len(ladder) < 3 or any(list(steps) != list(range(STEPS)) for steps in ladder.values())
        }
        if absent:
            raise Refusal(
                "missing_frame",
                f"View {view.name} in {folder} lacks a picture from the camera {min(absent)!r}. "
                "Add it, or remove that view's other pictures.",
            )
    return [views[number] for number in sorted(views)]


def measure_views(files: Iterable[ViewFiles], board: Board, transfer: Transfer) -> list[BoardView]:
    """One view's pictures are in memory at a time."""
    views: list[BoardView] = []
    for view in files:
        views.append(view.read(views[0].sizes if views else {}, transfer).measure(view.name, board))
    return views


def write_view(pictures: BoardPictures, name: str, folder: Path) -> None:
    for camera, picture in pictures.plain.items():
        write_frame(picture, folder / camera / f"{name}.png")
    for (camera, projector), ladder in pictures.fringes.items():
        for period, frames in ladder.items():
            for step, frame in enumerate(frames):
                write_frame(frame, folder / camera / f"{name}.{projector}.{period:.0f}px.{step}.png")
