"""The pairs that the shipped shape model learns from: ICT heads, scanned and captured on the bench."""

from dataclasses import replace

import numpy as np

from models.face.finder import FaceFinder
from models.shape.aligned import align
from models.shape.cleaning import clean_scan
from models.shape.pictures import pictures_of_capture
from models.shape.training import Pair
from service.lab.ict import IctHeads
from service.lab.shape.captures import capture_of, some_stripes

# A head is its seed. Constants were chosen on the heads from 100,000.
TRAINING_SEEDS = range(4500)
FIRST_REPORTED_SEED = 200_000
_UNPAINTED_EVERY = 10  # so that the model does not lean on brows and lips alone
_POSE_SPREAD_DEG = 5.0


def training_pair(heads: IctHeads, finder: FaceFinder, seed: int) -> Pair:
    head, rng = heads.head(seed, expression=1), np.random.default_rng([seed, 1])
    if seed % _UNPAINTED_EVERY == 0:
        head = replace(head, reflectance=np.full_like(head.reflectance, 0.45))
    capture = capture_of(head, some_stripes(rng), rng, spread_deg=_POSE_SPREAD_DEG)
    return Pair(clean_scan(head, finder).shape, align(pictures_of_capture(capture, finder)))
