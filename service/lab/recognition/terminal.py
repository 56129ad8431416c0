"""A recogniser filled as a terminal fills it."""

from collections.abc import Mapping

import numpy as np

from models.matching.basis import train_basis
from models.matching.embedder import Embedder
from models.matching.held import holding
from models.matching.probe import Probe
from models.matching.recogniser import Recogniser
from models.matching.template import Template


def enrolled(
    templates: Mapping[int, Template], embedder: Embedder | None, false_accept_rate: float
) -> Recogniser:
    """Each person's ID is their number."""
    recogniser = holding({str(person): one for person, one in templates.items()}, embedder, false_accept_rate)
    recogniser.use_basis(train_basis([template.papers for template in templates.values() if template.papers]))
    return recogniser


def evidence_row(recogniser: Recogniser, probe: Probe, people: int) -> np.ndarray:
    """The evidence for each person; -inf beyond the shortlist."""
    row = np.full(people, -np.inf, np.float32)
    for candidate in recogniser.shortlist(probe):
        row[int(candidate.person)] = candidate.evidence
    return row
