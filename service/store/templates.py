"""The directory's biometric part: templates, and the basis that is trained on them. All of it is sealed."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from models.matching.template import Template
from service.store.directory import Directory
from service.store.face_packs import FacePacks
from service.store.vault import CROPS_OF, FACE_OF, LIT_FACE_OF


@dataclass(frozen=True, eq=False)
class Entry:
    """The part of a template that a gallery keeps in memory."""

    person: str
    model: str
    embeddings: np.ndarray
    has_papers: bool


class Templates:
    def __init__(self, directory: Directory) -> None:
        self._directory, self._database, self._vault = directory, directory.database, directory.vault
        self.packs = FacePacks(directory)

    def put(self, person_id: str, template: Template) -> None:
        self.put_many({person_id: template})

    def put_many(self, templates: Mapping[str, Template]) -> None:
        def row(person_id: str, template: Template) -> tuple[object, ...]:
            sealed = self._vault.seal(template.embeddings.astype("<f4").tobytes(), FACE_OF(person_id))
            return person_id, template.model, len(template.embeddings), template.papers is not None, sealed

        database = self._database
        with database.transaction(), self.packs.packing_new_faces():
            database.execute_many("DELETE FROM templates WHERE person = ?", zip(templates))
            database.execute_many(
                "INSERT INTO templates VALUES (?, ?, ?, ?, ?)", starmap(row, templates.items())
            )
            pictures = self._directory.add_pictures(
                [(person_id, one.crops, one.papers) for person_id, one in templates.items()]
            )
            database.execute_many(
                "INSERT INTO picture_owners VALUES (?, ?)", zip(templates, pictures, strict=True)
            )
            self._directory.note_face_changes(templates)

    def get(self, person_id: str) -> Template | None:
        with self._database.transaction(write=False):
            entry = self.entry(person_id)
            if entry is None:
                return None
            return Template(entry.model, entry.embeddings, self.crops(person_id), self.papers(person_id))

    def crops(self, person_id: str) -> bytes:
        sealed = self._database.value("SELECT crops FROM template_pictures WHERE person = ?", person_id)
        return self._vault.open(sealed, CROPS_OF(person_id)) if sealed else b""

    def papers(self, person_id: str) -> bytes | None:
        sealed = self._database.value("SELECT papers FROM template_pictures WHERE person = ?", person_id)
        return self._vault.open(sealed, LIT_FACE_OF(person_id)) if sealed else None

    def entry(self, person_id: str) -> Entry | None:
        sql = "SELECT model, views, has_papers, embeddings FROM templates WHERE person = ?"
        for model, views, has_papers, sealed in self._database.rows(sql, person_id):
            flat = np.frombuffer(self._vault.open(sealed, FACE_OF(person_id)), "<f4")
            return Entry(person_id, model, flat.reshape(views, len(flat) // max(views, 1)), bool(has_papers))
        return None

    def made_by_other_than(self, model: str) -> list[str]:
        rows = self._database.rows("SELECT person FROM templates WHERE model < ?1 OR model > ?1", model)
        return [row[0] for row in rows]

    def with_papers(self) -> list[str]:
        return [row[0] for row in self._database.rows("SELECT person FROM templates WHERE has_papers")]

    def version(self) -> tuple[int, str | None]:
        """The faces' revision and the basis's ID, in one query, as every look at a face asks for them."""
        ((revision, basis_id),) = self._database.rows(
            "SELECT (SELECT CAST(value AS INTEGER) FROM settings WHERE key = 'faces_revision'),"
            " (SELECT id FROM basis)"
        )
        return revision or 0, basis_id

    def basis_size(self) -> int:
        """The number of people that the basis was trained on."""
        return int(self._database.value("SELECT count(*) FROM basis_people"))

    def basis(self) -> bytes | None:
        sealed = self._database.value("SELECT onnx FROM basis")
        return self._vault.open(sealed, "basis") if sealed else None

    def swap_basis(self, onnx: bytes, trained_on: Mapping[str, bytes]) -> bool:
        """Store it, unless one of its faces was erased or replaced during the training."""
        with self._database.transaction():
            if any(self.papers(person_id) != papers for person_id, papers in trained_on.items()):
                return False
            basis_id = secrets.token_hex(8)
            self._database.execute("DELETE FROM basis")
            self._database.execute(
                "INSERT INTO basis VALUES (?, ?)", basis_id, self._vault.seal(onnx, "basis")
            )
            self._database.execute_many(
                "INSERT INTO basis_people VALUES (?, ?)", ((person_id, basis_id) for person_id in trained_on)
            )
            return True
