"""How fast this machine does a terminal's work. Its inputs are simulated, and it touches no real data."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median

import numpy as np

from device.attempt.challenge import draw_challenge, full_scan
from device.person import Person
from drivers.sim.record import record
from drivers.sim.scene import Actor, Room, Scene
from models.capture import Capture
from models.errors import GatelightError
from models.matching.template import Template
from models.photometry.analysis import Analyser
from models.sighting import Sighting
from models.srgb import to_linear, to_srgb
from models.vectors import unit
from service.config.root import Config
from service.lab.portraits import NAMES, portrait_visitor
from service.lab.scratch import scratch_state
from service.people.enrolment import Enrolment
from service.people.gallery import Gallery, open_gallery
from service.people.replay import decide
from service.site import Site

VISITOR = "visitor"
_PEOPLE_PER_COMMIT = 5000


@dataclass(frozen=True)
class Timing:
    step: str
    what: str
    ms: float


def elapsed_ms(work: Callable[[], object]) -> float:
    start_s = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start_s)


def add_crowd(gallery: Gallery, people: int) -> None:
    """Made-up people with random embeddings, which cost a search as much as real ones."""
    visitor = gallery.templates.entry(VISITOR)
    if visitor is None:
        return
    rng, directory = np.random.default_rng(0), gallery.site.directory
    for first in range(0, people, _PEOPLE_PER_COMMIT):
        numbers = range(first, min(first + _PEOPLE_PER_COMMIT, people))
        crowd = [Person(id=f"{number:06}", cards=(str(number + 1),)) for number in numbers]
        vectors = unit(rng.standard_normal((len(crowd), 1, visitor.embeddings.shape[1]), np.float32))
        faces = {
            one.id: Template(visitor.model, own, b"", None) for one, own in zip(crowd, vectors, strict=True)
        }
        with directory.transaction():
            directory.put_people(crowd)
            gallery.templates.put_many(faces)


def enrol_visitor(gallery: Gallery) -> Capture:
    """Enrol a bench visitor by the full scan, and return a later visit of theirs."""
    actors = (Actor(portrait_visitor(NAMES[0], gallery.finder)),)
    enrolment = Enrolment(gallery, VISITOR)
    enrolment.add_capture(record(Scene(actors, Room(lux=50)), full_scan()))
    enrolment.store()
    return record(Scene(actors, Room(lux=300)), draw_challenge(Random(0)))


def last_frame_ms(gallery: Gallery, visit: Capture) -> float:
    """The earlier frames are analysed during the capture, so the visitor waits only for this."""
    analyser = Analyser(visit.screen, visit.camera, gallery.finder)
    for shot in visit.shots[:-1]:
        analyser.add(shot)

    def finish() -> None:
        analyser.add(visit.shots[-1])
        if not (decision := decide(analyser.conclude(), gallery)).granted:
            raise GatelightError(
                "benchmark_failed", f"The visitor was denied: {decision.reason}. Report this."
            )
        gallery.site.audit("benchmark")

    return elapsed_ms(finish)


def identify_frame(gallery: Gallery, rgb: np.ndarray) -> str | None:
    faces = gallery.finder.near_faces(rgb)
    return gallery.identify(Sighting(rgb, faces[0])).person if faces else None


def measure(folder: Path, people: int, repeats: int) -> Iterator[Timing]:
    """Medians. The scratch state is made within `folder`, so that the disk timed is the terminal's own."""
    with scratch_state(folder) as state, Site(state, Config()) as site:
        gallery = open_gallery(site)
        visit = enrol_visitor(gallery)
        add_crowd(gallery, people - 1)
        frame = to_srgb(to_linear(visit.shots[0].pixels, visit.camera.transfer))

        def typical_ms(work: Callable[[], object]) -> float:
            return median(elapsed_ms(work) for _ in range(repeats))

        yield Timing("load", f"Load {people:,} people", elapsed_ms(gallery.refresh))
        yield Timing(
            "find", "Find a face in a 640x480 frame", typical_ms(lambda: gallery.finder.near_faces(frame))
        )
        if gallery.embedder:
            yield Timing("identify", "Frame to identity", typical_ms(lambda: identify_frame(gallery, frame)))
        decision_ms = median(last_frame_ms(gallery, visit) for _ in range(repeats))
        yield Timing("decide", "Last frame to a stored decision, with liveness and all matchers", decision_ms)
        yield Timing("journal", "Store one event", typical_ms(lambda: site.audit("benchmark")))
