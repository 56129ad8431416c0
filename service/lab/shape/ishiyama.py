"""Ishiyama's experiments (section 4) on the bench, with the pose estimated rather than known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from sklearn.utils.extmath import randomized_svd

from drivers.sim.scene import Room
from models.errors import Refusal
from models.face.networks import Networks
from models.fringe.merge import merged_surface
from models.illumination.rendering import hemisphere, render
from models.illumination.subspace import BASIS_IMAGES, SAMPLE_LIGHTS
from models.matching.held import holding
from models.matching.normalise import INSIDE
from models.matching.papers import Papers, normal_face
from models.matching.template import Template, make_template
from models.shape.cleaning import clean_scan
from models.shape.pose import Frontal, Query
from models.shape.relief import Relief
from models.shape.views import scan_sightings
from models.sighting import Sighting
from service.lab.ict import IctHeads
from service.lab.recognition.progress import Progress
from service.lab.rig.studio import scan_head
from service.lab.shape.shipped import FIRST_REPORTED_SEED
from service.lab.shape.sitting import Seat, seated
from service.scan.decoding import decode

POSES = tuple(Seat(yaw, pitch, 0, 600) for yaw, pitch in ((0, 0), (-15, 0), (10, -20), (30, 0)))
# One small lamp each: from above, from either side and from below. The paper gives no angles.
LIGHTS = tuple(Room(600, *angles, directed=0.95) for angles in ((0, 55), (60, 10), (-60, 10), (-20, -40)))
OFFICE = Room()
LIGHT_COUNTS = (23, 148, 216, 329, 1294, 5166)
METHODS = (
    "plain pixels",
    "reflectance, pose from landmarks",
    "subspace, pose from landmarks",
    "subspace, pose from shading",
    "subspace, pose from shading, robust",
)
_SCANNER_SCALE = 0.5
_POSE_SPREAD_DEG = 2.0
_HEADS_IN_LIGHT_TABLE = 3
_FLIP = np.diag([1, -1, -1])

Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Enrollee:
    template: Template
    relief: Relief
    basis: np.ndarray
    photo: np.ndarray  # the normalised face from the front, for the plain baseline


@dataclass(frozen=True, eq=False)
class Example:
    picture: np.ndarray
    own: tuple[Frontal, np.ndarray]  # with the basis
    nearest_other: tuple[Frontal, np.ndarray]


@dataclass
class Experiment:
    heads: IctHeads
    networks: Networks
    people: int
    variety: float
    progress: Progress
    examples: list[Example] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._enrolled = [self._enrol(person) for person in self.progress(range(self.people), "Scans")]

    def first_choices(self) -> Iterator[Record]:
        """A picture in which no face is found counts as an error for every method."""
        right = np.zeros((len(METHODS), len(POSES)))
        turn_errors = []
        for person in self.progress(range(self.people), "Queries"):
            misses = []
            for pose, seat, sighting in self._queries(person, LIGHTS):
                distances, fits = self._distances(sighting)
                right[:, pose] += distances.argmin(axis=0) == person
                misses.append([fit.turn.T @ _FLIP @ seat.turn @ _FLIP for fit in fits[person]])
                self._keep_example(person, pose, sighting, distances, fits)
            turn_errors += _spread_deg(np.array(misses)) if misses else []
        for method, counts in zip(METHODS, right, strict=True):
            yield _rates(method, counts, self.people * len(LIGHTS))
        by_landmarks, by_shading = np.median(turn_errors, axis=0).round(2).tolist()
        yield {
            "table": "pose",
            "no_face": self.people * len(LIGHTS) * len(POSES) - len(turn_errors),
            "pose_error_by_landmarks_deg": by_landmarks,
            "pose_error_by_shading_deg": by_shading,
        }

    def terminal(self, false_accept_rate: float) -> Iterator[Record]:
        """The door's own decision, which must also turn away as many people who were never enrolled."""
        templates = {str(person): each.template for person, each in enumerate(self._enrolled)}
        door = holding(templates, self.networks.embedder, false_accept_rate)
        for name, lights in (("hard lights", LIGHTS), ("office light", (OFFICE,))):
            answers = [
                (str(person), pose, door.identify(sighting).person)
                for person in self.progress(range(self.people), "Attempts")
                for pose, _, sighting in self._queries(person, lights)
            ]
            strangers = [
                door.identify(sighting).person
                for person in self.progress(range(self.people, 2 * self.people), "Strangers")
                for _, _, sighting in self._queries(person, [lights[person % len(lights)]])
            ]
            named = np.bincount(
                [pose for truth, pose, said in answers if said == truth], minlength=len(POSES)
            )
            rates = named / (self.people * len(lights))
            yield {
                "table": "terminal",
                "light": name,
                "by_pose": rates.round(4).tolist(),
                "named": round(float(rates.mean()), 4),
                "misnamed": sum(said not in (None, truth) for truth, _, said in answers),
                "strangers": len(strangers),
                "accepted": sum(said is not None for said in strangers),
            }

    def energy(self) -> Iterator[Record]:
        """The paper's figure 11, and at 216 lights its claim for every face and pose."""
        for shadows in (False, True):
            for count in LIGHT_COUNTS:
                few = self._enrolled[:_HEADS_IN_LIGHT_TABLE]
                shares = np.mean([_energy(each.relief, count, shadows, POSES[:1]) for each in few], (0, 1))
                record: Record = {"table": "energy", "cast_shadows": shadows, "lights": count, "least": None}
                if count == SAMPLE_LIGHTS:
                    every = np.array([_energy(each.relief, count, shadows, POSES) for each in self._enrolled])
                    record["least"] = round(float(every[..., -1].min()), 4)
                yield record | {"energy": shares.round(4).tolist()}

    def _enrol(self, person: int) -> Enrollee:
        """Through the simulated range finder and the product's own decoding and cleaning."""
        head, finder = self.heads.head(FIRST_REPORTED_SEED + person, self.variety), self.networks.finder
        scan = scan_head(head, scale=_SCANNER_SCALE, seed=person).scan
        views = scan_sightings(clean_scan(merged_surface(decode(scan)[0], 0.8).flipped(), finder), finder)
        template = make_template(views, self.networks.embedder)
        papers = Papers.unpack(template.papers or b"")
        assert papers.relief is not None
        return Enrollee(template, papers.relief, papers.basis, normal_face(views[0]))

    def _queries(self, person: int, lights: Sequence[Room]) -> Iterator[tuple[int, Seat, Sighting]]:
        head = self.heads.head(FIRST_REPORTED_SEED + person, self.variety)
        rng = np.random.default_rng([person, 2])
        for pose, asked in enumerate(POSES):
            seat = asked.astray(rng, _POSE_SPREAD_DEG)
            sitter = seated(head, seat, rng)
            for picture in (sitter.photograph(light, rng) for light in lights):
                try:
                    yield pose, seat, Sighting(picture, self.networks.finder.subject(picture))
                except Refusal:
                    continue

    def _distances(self, sighting: Sighting) -> tuple[np.ndarray, list[tuple[Frontal, Frontal]]]:
        """(people, METHODS). The pose is estimated afresh against every enrolled person."""
        query, plain = Query(sighting), normal_face(sighting)
        distances, fits = [], []
        for each in self._enrolled:
            pose = query.by_landmarks(each.relief)
            rough = query.frontal(each.relief, pose)
            fine = query.frontal(each.relief, query.by_shading(each.relief, each.basis, pose))
            fits.append((rough, fine))
            baselines = [_unlike(plain, each.photo), _unlike(rough.face, each.relief.lit_surface.albedo)]
            subspace = [
                rough.distance(each.basis),
                fine.distance(each.basis),
                fine.robust_distance(each.basis),
            ]
            distances.append(baselines + subspace)
        return np.array(distances), fits

    def _keep_example(
        self,
        person: int,
        pose: int,
        seen: Sighting,
        distances: np.ndarray,
        fits: list[tuple[Frontal, Frontal]],
    ) -> None:
        if len(self.examples) == person < 2 * len(POSES) and pose == person % len(POSES):
            other = next(int(one) for one in distances[:, -1].argsort() if one != person)
            own, nearest = ((fits[one][1], self._enrolled[one].basis) for one in (person, other))
            self.examples.append(Example(seen.portrait, own, nearest))


def _rates(method: str, right: np.ndarray, each_pose: int) -> Record:
    queries = each_pose * len(right)
    return {
        "table": "recognition",
        "method": method,
        "by_pose": (right / each_pose).round(4).tolist(),
        "first_choice": round(float(right.sum() / queries), 4),
        "errors": int(queries - right.sum()),
        "queries": queries,
    }


def _unlike(first: np.ndarray, second: np.ndarray) -> float:
    return float(1 - np.corrcoef(first[INSIDE], second[INSIDE])[0, 1])


def _spread_deg(misses: np.ndarray) -> list[np.ndarray]:
    """Errors of (N, 2, 3, 3) turns, less what they share: a scan's own axes are set by its landmarks."""
    shared = Rotation.from_matrix(misses[:, 1]).mean().inv()
    return [np.degrees((Rotation.from_matrix(pair) * shared).magnitude()) for pair in misses]


def _energy(relief: Relief, lights: int, shadows: bool, poses: Sequence[Seat]) -> np.ndarray:
    """(poses, 5) the share of the sample images' energy that the first 1 to 5 basis images hold."""
    surface = relief.lit_surface
    lit = surface if shadows else replace(surface, depth_px=np.zeros_like(surface.depth_px))
    samples, normals = render(lit, hemisphere(lights))[:, INSIDE], surface.normals[INSIDE]
    shares = []
    for seat in poses:
        # A sample counts for as many pixels as it covers in this pose.
        pixels = np.maximum(normals @ -(_FLIP @ seat.turn @ _FLIP)[2], 0) / -normals[:, 2]
        images = samples * np.sqrt(pixels, dtype=np.float32)
        strengths = randomized_svd(images, BASIS_IMAGES, n_iter=3, random_state=0)[1]
        shares.append(np.cumsum(strengths.astype(float) ** 2) / np.square(images).sum(dtype=float))
    return np.array(shares)
