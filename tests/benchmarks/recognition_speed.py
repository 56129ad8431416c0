"""CPU time of enrolment, the papers' matchers and the search: python -m tests.benchmarks.recognition_speed"""

import resource
import time
from dataclasses import replace
from functools import partial

import numpy as np

from models.contourlet.subspace import Subspace
from models.matching.basis import MAX_TRAINING_PEOPLE, train_basis
from models.matching.comparison import Enrolled, contourlet_scores, illumination_scores
from models.matching.held import HeldPictures, holding
from models.matching.papers import Papers, normal_face
from models.matching.probe import make_probe
from models.matching.recogniser import Recogniser
from models.matching.template import make_template
from models.vectors import unit
from service.lab.portraits import portrait_visitor
from service.lab.recognition.relit import visit
from service.pretrained.load import load_networks


def cpu_ms(work, repeats=30):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def fill(recogniser, vectors):
    for person, vector in enumerate(vectors):
        recogniser.put(str(person), vector[None], False)


def main():
    networks, rng = load_networks(), np.random.default_rng(0)
    embedder, surface = networks.embedder, portrait_visitor("hopper", networks.finder)
    scan = visit(surface, networks.finder, 50, 1, enrolling=True)
    attempt = visit(surface, networks.finder, 400, 2)
    template, probe = make_template([scan], embedder), make_probe(attempt, embedder)
    print(f"template from a full scan: {cpu_ms(lambda: make_template([scan], embedder), 5):.0f} ms")

    for people in (10_000, 200_000):
        vectors = unit(rng.standard_normal((people, 128), np.float32))
        recogniser = Recogniser(embedder, 1e-4, HeldPictures({}))
        loading = cpu_ms(partial(fill, recogniser, vectors), 1)
        resident_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        ours = cpu_ms(partial(recogniser.decide, probe))
        bare = cpu_ms(partial(np.matmul, vectors, probe.vector))
        print(f"{people:,} people: loaded in {loading:.0f} ms, {resident_mb:.0f} MB resident; ", end="")
        print(f"search {ours:.2f} ms, {ours / bare:.2f}x the bare product")

    # Noise makes the views differ, and gives the largest basis that a terminal can have.
    papers = Papers.unpack(template.papers)
    views = (rng.random((5, *papers.views.shape[1:])) for _ in range(MAX_TRAINING_PEOPLE))
    crowd = [replace(papers, views=one).pack() for one in views]
    basis = train_basis(crowd)
    print(f"training: {cpu_ms(lambda: train_basis(crowd), 1):.0f} ms, {len(basis) / 1e6:.1f} MB")
    subspace = Subspace(basis)
    person = [Enrolled.of(papers, subspace)]
    contourlet = cpu_ms(lambda: contourlet_scores(normal_face(attempt), person, subspace))
    print(f"contourlet features and match: {contourlet:.2f} ms")
    print(f"illumination match: {cpu_ms(lambda: illumination_scores(probe.face, person)):.2f} ms")

    others = {
        str(number): replace(template, embeddings=vectors[number, None], papers=papers)
        for number, papers in enumerate(crowd[1:])
    }
    recogniser = holding({**others, "visitor": template}, embedder, 1e-4)
    recogniser.use_basis(basis)
    first, later = (cpu_ms(lambda: recogniser.identify(attempt), repeats) for repeats in (1, 30))
    print(f"identify with all matchers: {later:.1f} ms; {first:.1f} ms for the first after a new basis")


if __name__ == "__main__":
    main()
