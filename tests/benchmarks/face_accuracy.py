"""How often real photos are refused, and how alike the accepted ones score.

python -m tests.benchmarks.face_accuracy $GATELIGHT_DATA
"""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from models.errors import Refusal
from models.export.sface import export_float, read_sface
from models.face.align import embedding_crop
from models.face.embedder import OnnxEmbedder
from service.photos import photo_sighting
from service.pretrained.catalogue import SFACE
from service.pretrained.folder import models_folder
from service.pretrained.load import load_networks


def accepted_crops(title, paths, finder):
    """Crops by person, under the stricter standard of enrolment."""
    crops, refusals = defaultdict(list), Counter()
    start_s = time.process_time()
    for path in paths:
        try:
            sighting = photo_sighting(path, finder, for_enrolment=True)
            crops[path.parent.name].append(embedding_crop(sighting.portrait, sighting.face))
        except Refusal as refusal:
            refusals[refusal.reason] += 1
    each_ms = (time.process_time() - start_s) / len(paths) * 1000
    print(f"{title}: {refusals.total()} of {len(paths)} refused {dict(refusals)}, {each_ms:.1f} ms each")
    return crops


def report_pairs(title, first, second):
    cosines = first @ second.T
    same, different = np.diag(cosines), cosines[~np.eye(len(cosines), dtype=bool)]
    kept = ", ".join(f"{np.mean(same >= threshold):.1%} at {threshold}" for threshold in (0.5, 0.55, 0.6))
    print(f"{title}: true pairs {kept}; 1 in 10,000 false pairs above {np.quantile(different, 0.9999):.3f}")


def main(data):
    cv2.setNumThreads(1)
    networks = load_networks()
    accepted_crops("ORL", sorted(data.glob("orl/*/*.png")), networks.finder)
    frontal = [path for light in ("000E+00", "025E+00") for path in data.glob(f"yaleb/*/*A?{light}.png")]
    accepted_crops("Yale B, lit from the front", frontal, networks.finder)
    crops = accepted_crops("LFW", sorted(data.glob("lfw/*/*")), networks.finder)

    # The alignment and the quantiser were tuned on the other half of these people.
    people = [folder.name for folder in sorted(data.glob("lfw/*/")) if len(list(folder.iterdir())) > 1][1::2]
    pairs = [crops[person][:2] for person in people if len(crops[person]) > 1]
    exact = OnnxEmbedder("", export_float(read_sface((models_folder() / SFACE.file_name).read_bytes())))
    floats, exported = (
        np.array([[embedder.embed(crop) for crop in pair] for pair in pairs])
        for embedder in (exact, networks.embedder)
    )
    agreement = (floats * exported).sum(axis=-1)
    print(f"{len(pairs)} people; agreement: mean {agreement.mean():.4f}, least {agreement.min():.4f}")
    report_pairs("float", floats[:, 0], floats[:, 1])
    report_pairs("exported", exported[:, 0], exported[:, 1])
    report_pairs("enrolled in float, seen in exported", floats[:, 0], exported[:, 1])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
