"""Sets an embedder's thresholds from labelled pictures."""

from collections.abc import Iterable, Sequence

import numpy as np

from models.face.align import embedding_crop
from models.matching.calibration import Tail, threshold
from models.matching.embedder import Embedder
from models.matching.pairing import UNRELATED
from models.matching.tail_fit import MAX_PHOTOS, fit_tail
from models.sighting import Sighting
from service.lab.recognition.open_set import GALLERY_SIZES

_PHOTOS_EACH = 5


def calibrate_embedder(
    people: Iterable[tuple[str, Sequence[Sighting], int]],
    suspects: Sequence[tuple[str, str]],
    embedder: Embedder,
    false_accept_rate: float,
) -> tuple[Tail, list[dict[str, object]]]:
    """The tail, and for each gallery size the cosine that it asks of unrelated photos."""
    vectors: list[np.ndarray] = []
    names: list[str] = []
    doubles = {other for _, other in suspects}
    for name, sightings, _ in people:
        kept = [] if name in doubles else sightings[: min(_PHOTOS_EACH, MAX_PHOTOS - len(names))]
        vectors += [embedder.embed(embedding_crop(seen.portrait, seen.face)) for seen in kept]
        names += [name] * len(kept)
        if len(names) == MAX_PHOTOS:
            break
    tail, mates = fit_tail(np.array(vectors), np.unique(names, return_inverse=True)[1])
    rows: list[dict[str, object]] = []
    for size in GALLERY_SIZES:
        typical = np.array([tail.mean - tail.deviation, tail.mean + tail.deviation])
        strangers = tail.among(typical, size - 1, UNRELATED)
        cosine = tail.cosine_for(threshold(false_accept_rate, size), strangers)
        passed = float(np.mean(mates >= cosine)) if len(mates) else None
        rows.append({"enrolled": size, "cosine": round(cosine, 3), "true_pairs_passed": passed})
    return tail, rows
