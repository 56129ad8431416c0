"""Data sets in which each person sat once under many flashes: Extended Yale B and CMU PIE."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from models.errors import Refusal
from models.face.face import Face
from models.face.finder import FaceFinder
from models.illumination.rendering import normals_of
from models.matching.normalise import INSIDE, anchors_of, mesh_depth_px, normalise
from models.sighting import ScreenLight, Sighting
from models.srgb import to_srgb
from models.vectors import unit
from service.lab import yaleb

PIE_FLASHES = 21
_PIE_PICTURES = 42  # the flashes with the room's lights off, then with them on
_PIE_ENLARGED_PX = 160
_MARGIN_PX = 60  # the sets are cropped more tightly than the networks look
_RIM_PX = 6
_NOISE = 0.002


@dataclass(frozen=True, eq=False)
class FlashSet:
    """The sets come aligned, so one face mesh serves every picture, and tells nothing of who is in it."""

    pictures: np.ndarray  # (N, H, W) uint8 linear
    owners: np.ndarray  # (N,) from 0
    flashes: np.ndarray  # (N,) rows of `directions`
    directions: np.ndarray  # (flashes, 3) unit vectors from the face
    subsets: np.ndarray  # (N,) from 1
    face: Face

    @property
    def people(self) -> int:
        return int(self.owners.max()) + 1

    def photo(self, index: int) -> Sighting:
        return Sighting(_portrait(self.pictures[index]), self.face)

    def enrolment(self, person: int, flashes: Sequence[int]) -> Sighting:
        """As if the screen had made these flashes. The first is the portrait."""
        own = self.owners == person
        rows = np.concatenate([np.flatnonzero(own & (self.flashes == flash)) for flash in flashes])
        if not len(rows):
            raise Refusal("incomplete_set", "Someone lacks all the enrolment pictures. Unpack the set again.")
        images = np.stack([_padded(picture) for picture in self.pictures[rows]])
        light = ScreenLight(images, self.directions[self.flashes[rows]], _NOISE)
        return Sighting(_portrait(self.pictures[rows[0]]), self.face, light)


def load_yaleb(root: Path, finder: FaceFinder) -> tuple[FlashSet, list[tuple[int, int]]]:
    """The set, and each flash's azimuth and elevation."""
    photos = [photo for folder in yaleb.people(root) for photo in yaleb.photos(folder)]
    angles = list(dict.fromkeys((photo.azimuth, photo.elevation) for photo in photos))
    if len({photo.person for photo in photos}) < 2 or not {*yaleb.SCREEN5, *yaleb.WIDE8} < set(angles):
        raise Refusal("incomplete_set", f"{root} needs two or more people with all their flashes.")
    pictures = np.stack([photo.read() for photo in photos])
    flashes = np.array([angles.index((photo.azimuth, photo.elevation)) for photo in photos])
    owners = np.unique([photo.person for photo in photos], return_inverse=True)[1]
    directions = np.stack([photos[first].direction for first in np.unique(flashes, return_index=True)[1]])
    face = _mean_face(pictures[flashes == angles.index((0, 0))], finder)
    subsets = np.array([photo.subset for photo in photos])
    return FlashSet(pictures, owners, flashes, directions, subsets, face), angles


def load_pie(path: Path, finder: FaceFinder) -> FlashSet:
    """The frontal pose with the room's lights off. The flashes' directions are fitted to the mean face."""
    small = _read_pie(next(path.glob("*27*.mat"), path) if path.is_dir() else path)[:, :PIE_FLASHES]
    size = (_PIE_ENLARGED_PX, _PIE_ENLARGED_PX)
    pictures = np.array(
        [[cv2.resize(one, size, interpolation=cv2.INTER_CUBIC) for one in own] for own in small]
    )
    means = pictures.mean(axis=0)
    face = _mean_face(pictures[:, means.mean(axis=(1, 2)).argmax()], finder)
    lit = np.stack([normalise(_padded(mean), anchors_of(face))[INSIDE] for mean in means])
    shading = normals_of(mesh_depth_px(face))[INSIDE] * np.linalg.norm(lit, axis=0)[:, None]
    directions = unit(np.linalg.lstsq(shading, lit.T)[0].T)
    owners, flashes = np.indices(small.shape[:2]).reshape(2, -1)
    return FlashSet(pictures.reshape(-1, *size), owners, flashes, directions, np.ones_like(owners), face)


def _read_pie(file: Path) -> np.ndarray:
    """(people, pictures, side, side) uint8."""
    try:
        with file.open("rb") as opened:
            contents = loadmat(opened)
        rows, people = contents["fea"], len(np.unique(contents["gnd"]))
        side = round(rows.shape[1] ** 0.5)
        faces: np.ndarray = rows.reshape(people, _PIE_PICTURES, side, side).swapaxes(2, 3).astype(np.uint8)
    except (OSError, ValueError, KeyError, IndexError, MatReadError, NotImplementedError) as error:
        raise Refusal(
            "not_pie",
            f"{file} is not the frontal PIE set. Name PIE_pose27.mat, which has `fea` and `gnd` "
            f"with {_PIE_PICTURES} pictures of each person, or its folder.",
        ) from error
    return faces


def _mean_face(frontal: np.ndarray, finder: FaceFinder) -> Face:
    meshes = [face.mesh_px for picture in frontal for face in finder.near_faces(_portrait(picture))[:1]]
    if not meshes:
        raise Refusal("no_face", "No face was found in the set's frontal pictures. Is it the right set?")
    return Face(np.mean(meshes, axis=0), 1.0)


def _padded(picture: np.ndarray) -> np.ndarray:
    """In black, but for a rim that keeps the border's edge out of the normalised face."""
    return np.pad(np.pad(picture.astype(np.float32) / 255, _RIM_PX, mode="edge"), _MARGIN_PX)


def _portrait(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(to_srgb(_padded(picture)), cv2.COLOR_GRAY2RGB)
