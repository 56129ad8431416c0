"""What the matchers need of a visitor."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.face.align import embedding_crop
from models.matching.crops import is_grey
from models.matching.embedder import Embedder
from models.matching.outline import outlines_of
from models.matching.pairing import AT_THE_TERMINAL, COLOUR_PHOTO, GREY_PHOTO, PairingRange
from models.matching.papers import normal_face
from models.matching.texture import signature
from models.sighting import Sighting


@dataclass(frozen=True, eq=False)
class Probe:
    vector: np.ndarray  # the embedding; without an embedder, the signature
    outlines: np.ndarray
    pairings: PairingRange
    seen: Sighting | np.ndarray  # or only its normalised face

    @cached_property
    def face(self) -> np.ndarray:
        """Normalised. Only the papers' matchers ask for it."""
        return normal_face(self.seen) if isinstance(self.seen, Sighting) else self.seen

    def without_picture(self) -> "Probe":
        """Far smaller, but its pose cannot be fitted to a scan."""
        return replace(self, seen=self.face)


def make_probe(sighting: Sighting, embedder: Embedder | None) -> Probe:
    crop = embedding_crop(sighting.portrait, sighting.face)
    vector = embedder.embed(crop) if embedder else signature(normal_face(sighting)[None])
    pairings = pairings_of(crop, sighting.screen_light is not None)
    return Probe(vector, outlines_of(sighting, crop), pairings, sighting)


def pairings_of(crop: np.ndarray, screen_lit: bool) -> PairingRange:
    if screen_lit:
        return AT_THE_TERMINAL
    return GREY_PHOTO if is_grey(crop) else COLOUR_PHOTO
