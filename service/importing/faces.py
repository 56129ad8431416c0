"""From photos to templates, each checked against everyone's face: the directory's, and the file's so far."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from models.errors import Refusal
from models.matching.template import Template, make_template
from service.importing.plan import UNSETTLED, PhotoNote, Plan
from service.parallel import in_order
from service.people.enrolment import refuse_unmarked_twins
from service.people.gallery import open_gallery
from service.people.upkeep import rebuild_templates
from service.photos import photo_sighting
from service.site import Site

_ABOUT_OTHER_FACES = ("already_enrolled", "different_people")
_PASSING = ("needs_screen_light", "unreadable")  # The next import tries again.

Job = tuple[Plan, Path]


class FaceMaker:
    """It stores nothing, so a dry run and a real one reach the same verdicts."""

    def __init__(self, site: Site) -> None:
        self._gallery = open_gallery(site)
        rebuild_templates(self._gallery)
        self._faces = self._gallery.hand_over()

    def make(self, jobs: Sequence[Job], losing_face: Sequence[str]) -> Iterator[Plan]:
        """Each plan, once it has its template or its refusal."""
        for person_id in losing_face:
            self._gallery.suppose(person_id, None)
        changing = {plan.id for plan, _ in jobs if plan.had_face}
        waiting: list[tuple[Plan, Template]] = []
        for (plan, _), made in zip(jobs, in_order(self._template, jobs), strict=True):
            if isinstance(made, Refusal):
                _refuse_photo(plan, made)
            elif changing.intersection(twins := self._twins(plan, made)):
                waiting.append((plan, made))  # The other's photo may be about to change too, as in a swap.
                continue
            else:
                self._judge(plan, made, twins)
            changing.discard(plan.id)
            yield plan
        yield from self._settle(waiting)

    def _settle(self, waiting: Sequence[tuple[Plan, Template]]) -> Iterator[Plan]:
        """Judge these as if all their old faces were gone; whoever is refused keeps theirs, so look again."""
        for plan, template in waiting:
            self._gallery.suppose(plan.id or "", template)
        hopeful = list(reversed(waiting))  # Of two rows with one face, the earlier keeps it.
        while len(passed := [pair for pair in hopeful if self._passes(*pair)]) < len(hopeful):
            hopeful = passed
        for plan, template in hopeful:
            self._judge(plan, template, [])
        return (plan for plan, _ in waiting)

    def _template(self, job: Job) -> Template:
        """A new photo replaces a face that an import made, and joins one that was enrolled by hand."""
        (plan, photo), gallery = job, self._gallery
        sighting = photo_sighting(photo, gallery.finder, for_enrolment=True)
        earlier = gallery.templates.get(plan.id or "") if plan.had_face else None
        plan.replaces_face = earlier is not None and _digest(earlier) == plan.memory.own_face
        return make_template([sighting], gallery.embedder, None if plan.replaces_face else earlier)

    def _twins(self, plan: Plan, template: Template) -> list[str]:
        return [other for other in self._faces.same_face(template) if other != plan.id]

    def _passes(self, plan: Plan, template: Template) -> bool:
        try:
            refuse_unmarked_twins(plan.after, self._twins(plan, template))
        except Refusal as refusal:
            _refuse_photo(plan, refusal)
            self._gallery.suppose(plan.id or "", self._gallery.templates.get(plan.id or ""))
        return plan.refusal is None

    def _judge(self, plan: Plan, template: Template, twins: Sequence[str]) -> None:
        try:
            refuse_unmarked_twins(plan.after, twins)
        except Refusal as refusal:
            _refuse_photo(plan, refusal)
            return
        self._gallery.suppose(plan.id or "", template)
        own_face = _digest(template) if plan.replaces_face or not plan.had_face else None
        plan.template, plan.gets_face = template, True
        note = plan.memory.photo and PhotoNote(stamp=plan.memory.photo.stamp, digest=plan.memory.photo.digest)
        plan.memory = plan.memory.model_copy(update={"own_face": own_face, "photo": note})


def _digest(template: Template) -> str:
    return hashlib.sha256(template.crops).hexdigest()[:32]


def _refuse_photo(plan: Plan, refusal: Refusal) -> None:
    plan.refusal, note = refusal.with_traceback(None), plan.memory.photo
    if note and refusal.reason not in _PASSING:
        revision = UNSETTLED if refusal.reason in _ABOUT_OTHER_FACES else None
        note = note.model_copy(
            update={"refusal": (refusal.reason, refusal.message), "faces_revision": revision}
        )
    else:
        note = plan.remembered.photo if plan.remembered and plan.had_face else None
    plan.memory = plan.memory.model_copy(update={"photo": note})
