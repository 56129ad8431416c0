import numpy as np
import pytest

from models.matching.normalise import SIZE
from models.matching.outline import OUTLINE_BYTES
from models.matching.pairing import COLOUR_PHOTO
from models.matching.probe import Probe
from service.people import gallery as module
from service.people.gallery import Gallery
from tests.service.hub.network import open_site, put_person


def likeliest(gallery, vector):
    probe = Probe(
        vector / np.linalg.norm(vector), np.zeros(OUTLINE_BYTES), COLOUR_PHOTO, np.zeros((SIZE, SIZE), "f4")
    )
    return [one.person for one in gallery.hand_over().shortlist(probe)]


@pytest.mark.parametrize("reload_above", [0, 100])
def test_an_open_gallery_follows_packed_people_one_by_one_or_by_reloading(
    tmp_path, networks, monkeypatch, reload_above
):
    monkeypatch.setattr(module, "_RELOAD_ABOVE_CHANGES", reload_above)
    with open_site(tmp_path) as site:
        with site.directory.transaction():
            for number in range(200):
                put_person(site, f"p{number}")
        gallery = Gallery(site, networks.finder, networks.embedder)
        leaver = gallery.templates.entry("p7").embeddings[0]
        assert "p7" in likeliest(gallery, leaver)
        site.directory.remove_person("p7")
        put_person(site, "new")
        assert "p7" not in likeliest(gallery, leaver)
        assert "new" in likeliest(gallery, gallery.templates.entry("new").embeddings[0])
        assert gallery.hand_over()._ranker.comparisons() == 200
