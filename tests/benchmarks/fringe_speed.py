"""A stereo scan to depth, against the `fringes` package's wrapped phase alone for the same two cameras.

    python -m tests.benchmarks.fringe_speed .peers/bin/python [SCAN_FOLDER...]    # as `make bench` does

Both start from frames in memory, run on one thread and take turns; times are CPU times. A cluttered bench
scene with fine fringes is always timed too.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1")

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from service.scan.decoding import decode
from service.scan.folder import read_scan
from tests.models.fringe.scenes import clutter, stage, stereo

ROUNDS = 15
PEER = """
import sys, time, numpy as np, fringes
frames = np.load(sys.argv[1])
codec = fringes.Fringes(X=frames.shape[3], Y=frames.shape[2])
codec.D, codec.K = 1, 1
codec.N, codec.v = frames.shape[1], 1  # With more than one period it would unwrap them, whatever it is told.
assert codec.T == frames.shape[1]
for _ in sys.stdin:
    began = time.process_time()
    for camera in frames:
        codec.decode(camera, unwrap=False, threads=1)
    print(time.process_time() - began, flush=True)
"""


def race(name, scan, peer_python):
    ours, theirs = [], []
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, [fringes.frames for fringes in scan.sequences])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([peer_python, "-I", "-c", PEER, file.name], **pipes) as peer:
            for _ in range(ROUNDS + 1):  # The first round compiles the peer, and is not counted.
                print(file=peer.stdin, flush=True)
                theirs.append(float(peer.stdout.readline()))
                began = time.process_time()
                decode(scan)[0].depth_mm()
                ours.append(time.process_time() - began)
    ours_ms, theirs_ms = (1000 * statistics.median(times[1:]) for times in (ours, theirs))
    size = "{}x{}".format(*scan.rig.cameras[scan.rig.first_camera].size)
    print(f"{name} ({size}): {ours_ms:.0f} ms, fringes {theirs_ms:.0f} ms, ratio {ours_ms / theirs_ms:.2f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    cv2.setNumThreads(1)
    for folder in sys.argv[2:]:
        race(Path(folder).name, read_scan(Path(folder)), sys.argv[1])
    race("bench clutter", stage(stereo((1280, 1024), (160, 0), (70, -30)), clutter(2), 10).scan, sys.argv[1])
