"""The recogniser, kept in step with the directory: a change there counts at the very next look."""

from collections.abc import Iterator
from contextlib import contextmanager

from models.face.finder import FaceFinder
from models.matching.embedder import Embedder
from models.matching.held import HeldPictures
from models.matching.probe import make_probe
from models.matching.recogniser import Recogniser
from models.matching.template import Template
from models.sighting import Sighting
from models.verdicts import Match
from service.plugged_embedder import choose_embedder
from service.pretrained.load import load_networks
from service.site import Site
from service.store.templates import Templates

_RELOAD_ABOVE_CHANGES = 5000  # Loading everyone is then quicker than looking each one up.


class Gallery:
    def __init__(
        self, site: Site, finder: FaceFinder, embedder: Embedder | None, warning: str | None = None
    ) -> None:
        self.site, self.finder, self.embedder, self.warning = site, finder, embedder, warning
        self.templates = Templates(site.directory)
        self._supposed: dict[str, Template] = {}
        self._recogniser = self._empty_recogniser()
        self._revision: int | None = None
        self._basis_id: str | None = None

    def identify(self, sighting: Sighting, claimed: str | None = None) -> Match:
        # The network runs before the look, so that several threads can share the gallery.
        probe = make_probe(sighting, self.embedder) if self.embedder else None
        with self._looking() as recogniser:
            return recogniser.decide(probe, claimed) if probe else recogniser.identify(sighting, claimed)

    def same_face(self, template: Template) -> list[str]:
        with self._looking() as recogniser:
            return recogniser.same_face(template)

    def hand_over(self) -> Recogniser:
        """The faces as they are now, to try changes on. Look nothing up in this gallery afterwards."""
        with self._looking() as recogniser:
            return recogniser

    def suppose(self, person_id: str, template: Template | None) -> None:
        """Change a face in the recogniser that was handed over, and store nothing."""
        self._recogniser.remove(person_id)
        if template:
            self._supposed[person_id] = template
            self._recogniser.put(person_id, template.embeddings, template.papers is not None)

    def refresh(self) -> None:
        with self._looking():
            pass

    @contextmanager
    def _looking(self) -> Iterator[Recogniser]:
        """One view of the directory for a whole look, and one thread at a time in the recogniser."""
        directory = self.site.directory
        with directory.transaction(write=False):
            revision, basis_id = self.templates.version()
            if self._revision is None:
                self._load_everyone()
            elif revision != self._revision:
                self._take_changes(directory.changed_since(self._revision))
            self._revision = revision
            if basis_id != self._basis_id:
                self._recogniser.use_basis(self.templates.basis())
                self._basis_id = basis_id
            yield self._recogniser

    def _empty_recogniser(self) -> Recogniser:
        pictures = HeldPictures(self._supposed, self.templates)
        return Recogniser(self.embedder, self.site.config.matching.false_accept_rate, pictures)

    def _load_everyone(self) -> None:
        self._recogniser, self._revision, self._basis_id = self._empty_recogniser(), None, None
        for batch in self.templates.packs.everyone():
            if self._understands(batch.model):
                self._recogniser.extend(batch.people, batch.embeddings, batch.has_papers)

    def _take_changes(self, changed: list[str]) -> None:
        if len(changed) > _RELOAD_ABOVE_CHANGES:
            self._load_everyone()
            return
        for person_id in changed:
            self._recogniser.remove(person_id)
            if (entry := self.templates.entry(person_id)) and self._understands(entry.model):
                self._recogniser.put(person_id, entry.embeddings, entry.has_papers)

    def _understands(self, model: str) -> bool:
        """Another model's embeddings mean nothing to this one; upkeep is about to rebuild them."""
        return self.embedder is None or model == self.embedder.name


def open_gallery(site: Site, *, fetch: bool = True) -> Gallery:
    networks = load_networks(fetch=fetch)
    embedder = choose_embedder(site.config.matching, site.state.config_file.parent, networks.embedder)
    return Gallery(site, networks.finder, embedder, None if embedder else networks.warning)
