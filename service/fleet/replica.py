"""A door's copy of its part of the directory. Pages are staged, and the last puts them all in force."""

import json

from device.wall_clock import Moment
from service.fleet.messages import Charter, Entry, Face, Page, Position, Staging, Update, Version, Wire
from service.fleet.posting import Posting
from service.fleet.signing import parsed, unsigned
from service.store import losses
from service.store.directory import Directory
from service.store.ledger import subject_of
from service.store.vault import FACE_OF, PIN_OF

FRESHNESS_WRITES = 10  # within the longest silence: enough to be exact, and few enough for an SD card

# Cards go first, as two people may have swapped theirs.
_PUT_IN_FORCE = """
DELETE FROM cards WHERE person IN (SELECT person FROM staged);
DELETE FROM pins WHERE person IN (SELECT person FROM staged);
DELETE FROM templates WHERE person IN (SELECT person FROM staged WHERE NOT keeps_face);
DELETE FROM people WHERE id IN (SELECT person FROM staged WHERE record IS NULL);
INSERT INTO people SELECT person, record FROM staged WHERE record NOT NULL
    ON CONFLICT DO UPDATE SET record = excluded.record;
INSERT OR REPLACE INTO cards SELECT value, person FROM staged, json_each(record, '$.cards');
INSERT INTO pins SELECT person, hashes FROM staged WHERE hashes NOT NULL;
INSERT INTO templates SELECT person, model, views, has_papers, embeddings FROM staged WHERE model NOT NULL;
INSERT INTO picture_owners SELECT person, pictures FROM staged WHERE model NOT NULL;
UPDATE staged SET pictures = NULL WHERE pictures NOT NULL;
DELETE FROM staged
"""


class Standing(Wire):
    """Stored in the same transaction as whatever it describes."""

    charter: str
    position: Position = Position()
    seen: Version = Version()
    stamp: str = ""


class Replica:
    def __init__(self, directory: Directory, *, with_crops: bool) -> None:
        self._directory, self._database = directory, directory.database
        self.standing = Standing.model_validate(self._database.setting("standing"))
        if self.standing.position.with_crops != with_crops:
            self.standing = self.standing.changed(position=Position(with_crops=with_crops))
            self._database.set_setting("standing", self.standing.model_dump(mode="json"))
        self.posting = Posting.read(self._database)
        self.scrubbed = False  # An earlier run may have ended before it could.

    @property
    def charter(self) -> Charter:
        return parsed(Charter, unsigned(self.standing.charter.encode()))

    def position_after(self, update: Update) -> Position | None:
        """Where the update will lead, if all that it does is to stage one more page."""
        page, standing = update.page, self.standing
        if page is None or page.after is None or update.revocations or update.charter:
            return None
        follows = (update.version, page.base) == (standing.seen, standing.position)
        return _after(page, update.version) if follows else None

    def take(self, update: Update) -> bool:
        """Whether it changed anything. An update that is older than one already seen is ignored."""
        before = self.standing
        page = update.page if update.page and update.page.base == before.position else None
        news = page or update.revocations or update.version != before.seen
        if update.version < before.seen or not news:
            return False
        standing = before.changed(
            seen=update.version, stamp=update.stamp, charter=update.charter or before.charter
        )
        with self._directory.following():
            final = page.entries if page and page.after is None else ()
            superseded = {subject_of(entry.person.uid) for entry in final}
            revoked = self._directory.replay(update.revocations, superseded=superseded)
            erased = [entry.subject for entry in revoked if {losses.ERASED, losses.FACE} & {*entry.losses}]
            self._database.execute_many(
                "DELETE FROM staged WHERE subject = ?", ((subject,) for subject in erased)
            )
            if standing.charter != before.charter:
                self._take_charter(parsed(Charter, unsigned(standing.charter.encode())))
            if page:
                self._stage(page)
                if page.after is None:
                    self._put_in_force(page, afresh=page.base.version.epoch != update.version.epoch)
                standing = standing.changed(position=_after(page, update.version))
            self.scrubbed &= not erased
            if standing != before:
                self._database.set_setting("standing", standing.model_dump(mode="json"))
        self.standing, self.posting = standing, Posting.read(self._database)
        return bool(revoked) or standing != before

    def note_fresh(self, moment: Moment, ago_s: float) -> None:
        """The hub had nothing newer, at some time after a report that was sent `ago_s` ago."""
        longest_s = self.posting.longest_silence_s
        if longest_s and self.posting.age_s(moment) - ago_s > longest_s / FRESHNESS_WRITES:
            (posting := self.posting.freshened(moment, ago_s)).write(self._database)
            self.posting = posting

    def scrub(self) -> None:
        if not self.scrubbed:
            self._database.scrub()
            self.scrubbed = True

    def _take_charter(self, charter: Charter) -> None:
        posting = self.posting.changed(timezone=charter.timezone, longest_silence_s=charter.longest_silence_s)
        posting.write(self._database)
        self._directory.set_lockdown(charter.lockdown)

    def _stage(self, page: Page) -> None:
        faces = {entry.person.id: entry.face for entry in page.entries if isinstance(entry.face, Face)}
        if page.first:
            self.scrubbed &= not self._database.execute("DELETE FROM staged")
        else:  # A REPLACE would leave their pictures behind.
            again = json.dumps([*(entry.person.id for entry in page.entries), *page.removed])
            sql = "DELETE FROM staged WHERE person IN (SELECT value FROM json_each(?))"
            self.scrubbed &= not self._database.execute(sql, again)
        pictures = [(person_id, face.crops, face.papers) for person_id, face in faces.items()]
        stored = dict(zip(faces, self._directory.add_pictures(pictures), strict=True)) if faces else {}
        rows = [self._row(entry, stored.get(entry.person.id)) for entry in page.entries]
        rows += [(person_id, None, None, None, False, *[None] * 5) for person_id in page.removed]
        self._database.execute_many("INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _row(self, entry: Entry, pictures: int | None) -> tuple[object, ...]:
        person, face, seal = entry.person, entry.face, self._directory.vault.seal
        pins = entry.pins and seal(entry.pins.model_dump_json().encode(), PIN_OF(person.id))
        record = person.model_dump_json(exclude_defaults=True)
        start = (person.id, subject_of(person.uid), record, pins, face == "unchanged")
        if not isinstance(face, Face):
            return *start, *[None] * 5
        embeddings = seal(face.embeddings, FACE_OF(person.id))
        return *start, face.model, face.views, embeddings, face.papers is not None, pictures

    def _put_in_force(self, page: Page, *, afresh: bool) -> None:
        database = self._database
        if afresh:
            database.execute("INSERT OR IGNORE INTO staged (person, keeps_face) SELECT id, 0 FROM people")
        staged = database.rows("SELECT person, keeps_face FROM staged")
        if staged:
            revision = self._directory.note_change(person_id for person_id, _ in staged)
            if not all(keeps_face for _, keeps_face in staged):
                database.set_setting("faces_revision", revision)
            if database.value(
                "SELECT 1 FROM staged JOIN templates USING (person) WHERE NOT keeps_face LIMIT 1"
            ):
                self.scrubbed = False
            for statement in _PUT_IN_FORCE.split(";"):
                database.execute(statement)
        if page.rulebook:
            self._directory.set_rulebook(page.rulebook)


def _after(page: Page, version: Version) -> Position:
    if page.after is None:
        return page.base.changed(version=version, audience=page.audience, staging=None)
    return page.base.changed(staging=Staging(epoch=version.epoch, audience=page.audience, after=page.after))
