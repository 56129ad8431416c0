"""Importing an HR export and its badge photos."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from device.person import Consent, Person
from models.errors import Refusal
from service.importing import cells
from service.importing.known_people import KnownPeople
from service.importing.leavers import TAIL_ROWS, find_leavers
from service.importing.person_row import LAYOUT, read_row
from service.importing.photo_folder import PhotoFolder
from service.importing.plan import FROM_FILE, Imported, Plan, merge, settle_cards
from service.importing.table import Row, Table, TableFile, read_table
from service.importing.writer import Writer
from service.people import consent
from service.people.retention import face_is_due, person_is_due
from service.site import Site

MAX_PEOPLE = 500_000
_NOT_THE_PICTURE = ("needs_screen_light", "no_photo_folder", "already_enrolled")

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class ImportOptions:
    dry_run: bool = False
    sync: bool = False  # end the access of imported people whom the file no longer lists
    max_leavers: int | None = None  # by default a tenth
    renew_consent: bool = False  # the file also counts for people who withdrew or were erased here


@dataclass(frozen=True)
class RowResult:
    line: int
    id: str | None
    name: str | None
    status: str  # added, updated, unchanged or refused
    face: bool  # whether they have one now
    reason: str  # the status again, unless there is more to say
    message: str
    photo: str | None
    failed: bool  # the row was refused, or its photo
    retake: bool  # another photo is needed

    def record(self) -> dict[str, object]:
        return dict(vars(self))


@dataclass(frozen=True)
class Report:
    rows: list[RowResult]
    leavers: list[str]
    remarks: list[str]


def import_people(
    site: Site,
    file: TableFile,
    photos: Path | None,
    options: ImportOptions,
    progress: Progress = lambda done, total: None,
) -> Report:
    """A row is taken whole or not at all, except that a refused photo costs no one their card."""
    directory, moment = site.directory, site.timekeeper.moment()
    directory.require_owner()
    now = min(moment.time, moment.latest)  # An expiry at this time is in force at once, trusted clock or not.
    table, folder = read_table(file, LAYOUT), PhotoFolder(photos) if photos else None
    with directory.transaction(write=False):
        people, faces = KnownPeople(directory), directory.face_kinds()
        rows = directory.database.rows("SELECT person, record FROM imported")
    imported = {person_id: Imported.model_validate_json(record) for person_id, record in rows}
    plans = _read(site, file, table, people, options.sync)
    for plan in plans:
        plan.before, plan.remembered = people.get(plan.id or ""), imported.get(plan.id or "")
        plan.had_face = plan.id in faces
    _merge(site, plans, options)
    leavers, last_rows = [], directory.database.setting("import_last_rows", [])
    if options.sync:
        last_ids = {person.uid: person.id for person in people.values()}
        ended_with = [last_ids[uid] for uid in last_rows if uid in last_ids]
        leavers = find_leavers(plans, people, imported, ended_with, now, options.max_leavers)
    listed = {plan.id for plan in plans}
    gone = {
        key for key, memory in imported.items() if memory.ended and people[key].valid_until == memory.ended[0]
    }
    settle_cards(plans, people.card_holders, (gone - listed) | {person.id for person in leavers})

    writer = None if options.dry_run else Writer(site)
    if writer and leavers:
        writer.end_access(leavers, now)
    for plan in _with_faces(site, plans, folder, progress):
        if writer:
            writer.take(plan)
        else:
            plan.template = None
    if writer:
        writer.finish(plans)
        if (tail := [plan.after.uid for plan in plans if plan.after][-TAIL_ROWS:]) != last_rows:
            directory.database.set_setting("import_last_rows", tail)
    remarks = table.remarks
    if options.sync and (by_hand := people.keys() - imported.keys() - listed):
        remarks.append(f"Not in the file, but added by hand and so left as they are: {len(by_hand):,}.")
    return Report(list(map(_result, plans)), [person.id for person in leavers], remarks)


def _read(site: Site, file: TableFile, table: Table, people: Mapping[str, Person], sync: bool) -> list[Plan]:
    plans: list[Plan] = []
    firsts: dict[str, Plan] = {}
    zone, row = site.place.zone, None
    for row in table.rows:
        if len(plans) >= MAX_PEOPLE:
            raise Refusal("too_large", f"The file has over {MAX_PEOPLE:,} people. Split it.")
        plans.append(plan := Plan(row.line))
        try:
            plan.id = cells.person_id(row.cells.get("id", ""), file.id_digits)
            first = firsts.setdefault(plan.id, plan)
            plan.row = read_row(row, zone, file.date_order)
            _require_person(row, table, is_known=plan.id in people)
            if first is not plan and (first.row != plan.row or first.refusal):
                raise Refusal(
                    "duplicate_id", f"Line {first.line} has the same ID. Keep one row for each person."
                )
            plan.repeats = None if first is plan else first
        except Refusal as refusal:
            plan.refuse(refusal)
    if row and table.ends_mid_line and len(row.cells) < len(table.headers):
        cut = Refusal("cut_off", f"The file ends in the middle of line {row.line}. Export or copy it again.")
        if sync:
            raise Refusal("sync_refused", f"Nothing was imported. {cut}")
        plans[-1].refuse(cut)
    known, listed = {cells.without_zeros(person_id): person_id for person_id in people}, {p.id for p in plans}
    for plan in plans:
        try:
            if plan.id and plan.id not in people:
                cells.check_zeros(plan.id, known, listed)
        except Refusal as refusal:
            plan.refuse(refusal)
    return plans


def _require_person(row: Row, table: Table, *, is_known: bool) -> None:
    if not is_known and len(table.headers) > 1 and sum(map(bool, row.cells.values())) == 1:
        raise Refusal(
            "only_an_id", "The row has nothing but an ID, so it may be a remark. Add a name, or delete it."
        )


def _merge(site: Site, plans: Sequence[Plan], options: ImportOptions) -> None:
    fresh = Consent(time=site.timekeeper.moment().time, recorded_by=f"{FROM_FILE}{site.actor}"[:200])
    withdrawn = set() if options.renew_consent else consent.withdrawn_here(site)
    last_words = consent.last_actions(site)
    for plan in plans:
        try:
            if plan.id and plan.row and not (plan.refusal or plan.repeats):
                merge(plan, plan.id, plan.row, fresh, plan.id in withdrawn)
                if plan.before is None:
                    _keep_erased_out(site, plan, last_words.get(plan.id), options)
        except Refusal as refusal:
            plan.refuse(refusal)


def _keep_erased_out(site: Site, plan: Plan, last_action: str | None, options: ImportOptions) -> None:
    """An HR system knows nothing of an erasure, and would bring back the name and the card."""
    if last_action == "person_erased" and not options.renew_consent:
        raise Refusal(
            "erased",
            "They were erased here. Delete the row or, if they have come back, add them with "
            "`gatelight people add` or import with --renew-consent.",
        )
    if last_action == "person_expired" and plan.after and person_is_due(site, plan.after):
        plan.after = None
        plan.remark = "left", "Their access ended long ago, and the retention period has erased them."


def _with_faces(
    site: Site, plans: Sequence[Plan], folder: PhotoFolder | None, progress: Progress
) -> Iterable[Plan]:
    """Every plan, once it is complete: first those that need no work, and so most losses of access."""
    jobs = []
    for plan in plans:
        try:
            photo = _new_photo(site, plan, folder)
        except Refusal as refusal:
            plan.refusal, photo = refusal.with_traceback(None), None
        if photo:
            jobs.append((plan, photo))
        else:
            yield plan
    losing_face = [plan.id for plan in plans if plan.id and plan.loses_face]
    revision = site.directory.faces_revision()
    if not losing_face and all(
        plan.memory.photo and plan.memory.photo.faces_revision == revision for plan, _ in jobs
    ):
        for plan, _ in jobs:  # They clashed with other faces, and no face has changed since.
            if plan.memory.photo and plan.memory.photo.refusal:
                plan.refusal = Refusal(*plan.memory.photo.refusal)
            yield plan
    elif jobs:
        from service.importing.faces import FaceMaker  # The networks take longer to load than all the rest.

        for done, plan in enumerate(FaceMaker(site).make(jobs, losing_face), 1):
            yield plan
            progress(done, len(jobs))


def _new_photo(site: Site, plan: Plan, folder: PhotoFolder | None) -> Path | None:
    person, earlier = plan.after, plan.memory.photo
    if person is None or plan.row is None:
        return None
    if person.consent is None:
        plan.memory = plan.memory.model_copy(update={"photo": None, "own_face": None})
    elif plan.row.photo and not plan.had_face and face_is_due(site, person):
        plan.remark = "left", "Their access ended long ago, so no face is stored."
    elif plan.row.photo and folder:
        photo, note = folder.note(plan.row.photo, earlier)
        plan.memory = plan.memory.model_copy(update={"photo": note})
        if note.refusal and note.faces_revision is None:
            raise Refusal(*note.refusal)
        if note.refusal or not (plan.had_face and earlier and earlier.digest == note.digest):
            return photo
    elif plan.row.photo and not plan.had_face:
        raise Refusal("no_photo_folder", "The row names a photo. Say where the photos are, with --photos.")
    elif not plan.had_face and plan.row.consent == "yes":
        plan.remark = plan.remark or ("no_photo", "They have consented, but there is no photo yet.")
    return None


def _result(plan: Plan) -> RowResult:
    person, refusal, remark = plan.after, plan.refusal, plan.remark
    if plan.repeats and not refusal:
        repeated = asdict(_result(plan.repeats)) | {"line": plan.line, "retake": False}
        same = {
            "status": "unchanged",
            "reason": "repeated",
            "message": f"It repeats line {plan.repeats.line}.",
        }
        return RowResult(**(repeated | same | {"failed": False} if plan.repeats.after else repeated))
    if person is None:
        status = "refused" if refusal else "unchanged"
    else:
        status = (
            "added"
            if not plan.before
            else "updated"
            if person != plan.before or plan.gets_face
            else "unchanged"
        )
    reason, message = (refusal.reason, refusal.message) if refusal else remark or (status, "")
    return RowResult(
        plan.line,
        plan.id,
        person.name if person else plan.row.fields.get("name") if plan.row else None,
        status,
        plan.gets_face or (plan.had_face and not plan.loses_face),
        reason,
        message,
        (plan.row and plan.row.photo) or None,
        failed=refusal is not None,
        retake=bool(person and refusal and reason not in _NOT_THE_PICTURE),
    )
