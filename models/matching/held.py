"""A recogniser whose people may be in memory rather than in a directory."""

from collections.abc import Mapping

from models.matching.embedder import Embedder
from models.matching.ranking import Pictures
from models.matching.recogniser import Recogniser
from models.matching.template import Template


class HeldPictures:
    """Those of `templates`, which may change, and for anyone else those of `stored`."""

    def __init__(self, templates: Mapping[str, Template], stored: Pictures | None = None) -> None:
        self._templates, self._stored = templates, stored

    def crops(self, person: str) -> bytes:
        if held := self._templates.get(person):
            return held.crops
        return self._stored.crops(person) if self._stored else b""

    def papers(self, person: str) -> bytes | None:
        if held := self._templates.get(person):
            return held.papers
        return self._stored.papers(person) if self._stored else None


def holding(
    templates: Mapping[str, Template], embedder: Embedder | None, false_accept_rate: float
) -> Recogniser:
    recogniser = Recogniser(embedder, false_accept_rate, HeldPictures(templates))
    for person, template in templates.items():
        recogniser.put(person, template.embeddings, template.papers is not None)
    return recogniser
