"""From a photo's file to its face, in CPU time on one thread: `python -m tests.benchmarks.photo_speed`.

The photos are a public-domain portrait, pasted into a scene with a phone's size and noise.
"""

import io
import time
from contextlib import suppress

import cv2
import numpy as np
import pillow_heif
import skimage.data
from PIL import Image

from models.errors import Refusal
from service.photos import photo_sighting
from service.pretrained.load import load_networks
from tests.models.face.portraits import hopper, pasted, scaled


def phone_photo(portrait_scale):
    scene = cv2.resize(skimage.data.rocket(), (4032, 3024))
    if portrait_scale:
        scene = pasted(scaled(hopper(), portrait_scale), None, (1000, 500), onto=scene)
    noise = np.random.default_rng(0).normal(0, 3, (*scene.shape[:2], 1))
    return np.clip(scene + noise, 0, 255).astype(np.uint8)


def cases():
    yield "128x128 JPEG", scaled(hopper(), 0.5), "JPEG", {}
    for title, scale in {"a portrait": 8, "a smaller face": 2.5, "a distant face": 1, "no face": 0}.items():
        yield f"12 Mpx JPEG, {title}", phone_photo(scale), "JPEG", {"quality": 92}
    yield "12 Mpx HEIC, a portrait", phone_photo(8), "HEIF", {"enc_params": {"preset": "ultrafast"}}


def cpu_ms(file, finder):
    start_s = time.process_time()
    with suppress(Refusal):
        photo_sighting(file, finder)
    return 1000 * (time.process_time() - start_s)


def main():
    cv2.setNumThreads(1)
    pillow_heif.options.DECODE_THREADS = 1
    finder = load_networks().finder
    for title, rgb, kind, options in cases():
        Image.fromarray(rgb).save(file := io.BytesIO(), kind, **options)
        print(f"{title}: {min(cpu_ms(file, finder) for _ in range(3)):.1f} ms")


if __name__ == "__main__":
    main()
