"""A few people of one kind among many from LFW: python -m tests.benchmarks.few_alike DATA

DATA holds lfw/ and yaleb/.
"""

import sys
from dataclasses import replace
from pathlib import Path
from random import Random

from models.matching.held import holding
from service.lab.recognition.open_set import fitted_rate
from service.lab.recognition.relit import relit_visitors
from service.lab.recognition.visitors import labelled_sightings, visitor_of
from service.pretrained.load import load_networks
from tests.progress import silently

DRAWS = 12
MIXES = ((1, 100), (2, 100), (5, 100), (2, 2000), (18, 2000))


def measure(kind, crowd, embedder, at_screen):
    """Each time, the rest of `kind` are the strangers. No papers are loaded, so the embedding decides."""
    for few, many in MIXES:
        rng, strangers, named = Random(few), [], []
        for _ in range(DRAWS):
            members, papers = rng.sample(kind, few), b"" if at_screen else None
            everyone = members + rng.sample(crowd, many)
            door = holding(
                {one.name: replace(one.template, papers=papers) for one in everyone}, embedder, 1e-4
            )
            for one in kind:
                matches = [door.decide(probe) for probe in one.probes[1:]]
                if one in members:
                    named += [match.person == one.name for match in matches]
                else:
                    strangers += matches
        accepted = sum(match.person is not None for match in strangers)
        fitted = fitted_rate([match.score - match.threshold for match in strangers])
        print(
            f"{few} among {many}, {'screen' if at_screen else 'photo'}: {sum(named) / len(named):.1%} named, "
            f"{accepted} of {len(strangers)} strangers accepted, fitted {fitted:.0e}"
        )


def main(data):
    networks = load_networks()
    finder, embedder = networks.finder, networks.embedder
    photos = labelled_sightings(data / "lfw", finder, silently, lambda path, why: None)
    crowd = [visitor_of(name, seen[:1], 0, embedder) for name, seen, _ in photos]
    relit = list(relit_visitors(data / "yaleb", finder, embedder, silently))
    for at_screen in (True, False):
        measure(relit, crowd, embedder, at_screen)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
