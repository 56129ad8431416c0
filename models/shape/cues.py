"""What pictures tell of a face's shape besides the paper's eigenvector: slopes, shading and landmarks.

The lights are not taken on trust. They are fitted to the mean face, so a capture and three plain pictures
are treated alike, and a screen's brightness, distance and angle need no calibration.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from models.shape.aligned import Aligned
from models.shape.range_image import FACE, SIZE

NAMES = ("across", "down", "shading", "landmarks")
_STEEPEST_DEPARTURE = 0.6  # from the mean face's slope; beyond it a highlight or a shadow is likelier
_NOISE_KEPT, _NOISIEST = 1.5, 4.0  # standard deviations, and the greatest variance that this holds for
_LEAST_SPREAD = 0.12  # lights that spread less than this one way, for their spread the other, lie on a line
_SKIN_ERROR = 0.02  # in a slope, from all that is not Lambertian
_UNKNOWN = 100.0  # the variance of a slope that was not measured
_DARK = 0.15  # of the face's mean brightness


def _cells(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image.astype(np.float32), (SIZE // 2,) * 2, interpolation=cv2.INTER_AREA)


_USED = _cells(cv2.erode(FACE.astype(np.uint8), np.ones((3, 3), np.uint8))) > 0.9
_PLACES = np.argwhere(_USED) / (SIZE / 4) - 1


@dataclass(frozen=True, eq=False)
class Cues:
    values: dict[str, np.ndarray]  # by NAMES; NaN where the pictures end
    slope_noise: np.ndarray  # (2, 2) the covariance of a cell's errors in `across` and `down`
    shading_noise: float  # the variance of a cell's error


def reference_normals(slopes: np.ndarray) -> np.ndarray:
    """(cells, 3) normals of a face with these (SIZE, SIZE, 2) slopes, scaled so that the last part is 1."""
    return np.column_stack([-_cells(slopes)[_USED], np.ones(_USED.sum(), np.float32)])


def cues_of(aligned: Aligned, normals: np.ndarray) -> Cues:
    """`normals` are the mean face's, from `reference_normals`."""
    seen = _cells(aligned.seen)[_USED] > 0.99
    images = np.stack([_cells(image)[_USED] for image in aligned.frontal])
    levels = np.maximum(images[:, seen].mean(axis=1), 1e-9)
    trust = levels**2 / (levels**2).sum()
    images /= levels[:, None]
    mean = np.maximum(trust @ images, 0)
    noise = aligned.noise / 2 / levels  # a cell is the mean of four samples

    facing = 1 / np.linalg.norm(normals, axis=1)
    logs = np.log(mean + _DARK)
    # Take off what the light's mean direction and nearness do to any face.
    broad = np.column_stack([normals, _PLACES, np.log(facing)])
    fit = np.linalg.lstsq(broad[seen], logs[seen])[0]
    shading = logs - broad[:, :-1] @ fit[:-1]

    slant = np.maximum(1 + 0.7 * normals[:, :2] @ fit[:2], 0.3)
    ratios = (images - trust @ images) * slant / (mean + 0.1 * _DARK)
    clarity = facing * np.minimum(mean / 0.4, 1)
    departures, slope_noise = _departures(ratios, noise, normals, clarity * seen)
    # To cut off plain noise would flatten the slopes beneath it.
    noise_limits = _NOISE_KEPT * np.sqrt(np.minimum(slope_noise.diagonal(), _NOISIEST))
    limits = np.maximum(_STEEPEST_DEPARTURE, noise_limits)[:, None]
    departures = np.tanh(departures * clarity / limits) * limits
    maps = np.where(seen, [*departures, shading], np.nan).astype(np.float32)
    values = dict(zip(NAMES, [*maps, aligned.landmarks.ravel()], strict=True))
    return Cues(values, slope_noise, float(trust**2 @ noise**2))


def measured_directions(aligned: Aligned, normals: np.ndarray) -> int:
    """In how many directions, 0 to 2, the light moves far enough to tell slopes from noise."""
    return int((np.linalg.eigvalsh(cues_of(aligned, normals).slope_noise) < 1).sum())


def _departures(
    ratios: np.ndarray, noise: np.ndarray, normals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Photometric stereo about the mean face: (2, cells) how the normals differ from its, and their noise.

    Each image's ratio to the mean image holds no reflectance, and is nearly linear in the normal.
    """
    scaled = ratios * (noise.min() / noise if noise.min() > 0 else np.ones_like(noise))[:, None]
    # A near light is also stronger on its own side of the face, by as much as it is near.
    terms = np.hstack([normals, _PLACES])
    lights = np.linalg.lstsq(terms * weights[:, None], (scaled * weights).T)[0].T
    mixes, spreads, directions = np.linalg.svd(lights[:, :2], full_matrices=False)
    measured = spreads > max(_LEAST_SPREAD * spreads[0], 1e-4)
    gains = measured / np.maximum(spreads, 1e-4)
    departures = directions.T @ (gains[:, None] * mixes.T @ (scaled - lights @ terms.T))
    variances = np.where(measured, (noise.min() ** 2 + (_SKIN_ERROR * spreads[0]) ** 2) * gains**2, _UNKNOWN)
    return departures, directions.T * np.minimum(variances, _UNKNOWN) @ directions
