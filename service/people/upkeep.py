"""What follows from a change of people or of model: rebuilt templates, their packs and a fresh basis."""

import random

from models.matching.basis import MAX_TRAINING_PEOPLE, MIN_TRAINING_PEOPLE, train_basis
from models.matching.crops import has_pictures
from models.matching.template import rebuild
from service.people.gallery import Gallery
from service.store.templates import Templates

RETRAIN_AT_GROWTH = 1.25
_REBUILT_PER_COMMIT = 50


def keep_up(gallery: Gallery) -> None:
    rebuild_templates(gallery)
    renew_derived(gallery.templates)


def renew_derived(templates: Templates) -> None:
    """All that is made from the templates."""
    templates.packs.fill_gaps()
    retrain_basis(templates)


def rebuild_templates(gallery: Gallery) -> None:
    """Without an embedder nothing is touched: the model may only be missing for now."""
    if gallery.embedder is None:
        return
    templates, directory = gallery.templates, gallery.site.directory
    stale = templates.made_by_other_than(gallery.embedder.name)
    for start in range(0, len(stale), _REBUILT_PER_COMMIT):
        batch = (
            (person_id, templates.get(person_id)) for person_id in stale[start : start + _REBUILT_PER_COMMIT]
        )
        rebuilt = [
            (person_id, rebuild(old, gallery.embedder))
            for person_id, old in batch
            if old and has_pictures(old.crops)
        ]
        with directory.following():
            for person_id, template in rebuilt:
                # The person may have been erased or enrolled anew in the meantime.
                if (stored := templates.get(person_id)) and stored.crops == template.crops:
                    templates.put(person_id, template)


def retrain_basis(templates: Templates) -> None:
    candidates = templates.with_papers()
    size = min(len(candidates), MAX_TRAINING_PEOPLE)
    if size < max(MIN_TRAINING_PEOPLE, RETRAIN_AT_GROWTH * templates.basis_size()):
        return
    sample = {
        person_id: papers
        for person_id in random.sample(candidates, size)
        if (papers := templates.papers(person_id))
    }
    if len(sample) == size:
        templates.swap_basis(train_basis(list(sample.values())), sample)
