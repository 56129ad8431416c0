"""CPU time of the analysis: its first frame, each later one, and what is left after the last."""

import time

import numpy as np

from models.photometry.analysis import Analyser
from service.pretrained.load import load_networks
from tests.models.photometry.scenes import head, visit


def steps_ms(capture, finder):
    analyser, marks = Analyser(capture.screen, capture.camera, finder), [time.thread_time()]
    for shot in capture.shots:
        analyser.add(shot)
        marks.append(time.thread_time())
    assert analyser.conclude().reason == "live"
    return np.diff([*marks, time.thread_time()]) * 1000


if __name__ == "__main__":
    finder = load_networks().finder
    for distance_mm in (300, 400, 500):
        capture = visit(head(finder), distance_mm=distance_mm, flicker_depth=0.3)
        first, *later, last = np.median([steps_ms(capture, finder) for _ in range(15)], axis=0)
        print(
            f"{distance_mm} mm: first {first:.1f} ms, later {np.mean(later):.1f} ms, conclusion {last:.1f} ms"
        )
