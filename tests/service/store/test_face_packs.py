import random
import shutil
from contextlib import closing, nullcontext

import numpy as np
import pytest

from device.person import Person
from models.matching.template import Template
from service.store import database, face_packs
from service.store.face_packs import PLACES, FacePacks
from service.store.templates import Templates
from tests.service.store.test_directory import on_disk, opened

PEOPLE = 2 * PLACES + 10


def enrol(directory, person_id, seed):
    """Of several kinds: one to three views, none at all, two models, and with or without papers."""
    shape = (seed % 4, 8 if seed % 4 else 0)
    embeddings = np.random.default_rng(seed).random(shape, np.float32)
    directory.put_person(directory.person(person_id) or Person(id=person_id))
    template = Template(f"net {seed % 3 // 2}", embeddings, b"", b"lit" if seed % 5 == 0 else None)
    Templates(directory).put(person_id, template)


def fill(directory):
    with directory.transaction():
        for number in range(PEOPLE):
            enrol(directory, f"p{number}", number)


def loaded(directory):
    with directory.transaction(write=False):
        return sorted(
            (person, batch.model, batch.has_papers, own.tolist())
            for batch in FacePacks(directory).everyone()
            for person, own in zip(batch.people, batch.embeddings, strict=True)
        )


def stored(directory):
    entries = map(Templates(directory).entry, directory.face_kinds())
    return sorted((one.person, one.model, one.has_papers, one.embeddings.tolist()) for one in entries)


def packs(directory):
    return dict(directory.database.rows("SELECT run, faces FROM face_packs"))


@pytest.fixture
def directory(tmp_path):
    with closing(opened(tmp_path)) as directory:
        fill(directory)
        yield directory


def test_full_runs_are_packed_and_read_with_one_decryption_each(directory, monkeypatch):
    expected, purposes, unseal = stored(directory), [], directory.vault.open
    monkeypatch.setattr(directory.vault, "open", lambda *given: purposes.append(given[1]) or unseal(*given))
    assert loaded(directory) == expected and len(expected) == PEOPLE
    assert len(purposes) == 2 + (PEOPLE + 1) % PLACES


def test_packs_are_sealed_and_an_enrolment_rewrites_none(directory, tmp_path):
    before = packs(directory)
    enrol(directory, "a newcomer", 1)
    assert packs(directory) == before
    assert Templates(directory).entry("p1").embeddings.tobytes() not in on_disk(tmp_path)


def test_they_follow_any_changes_in_the_database_and_its_twin(directory, tmp_path):
    rng = random.Random(1)
    for seed in range(12):
        with directory.transaction():
            for person_id in (f"p{rng.randrange(PEOPLE + 50)}" for _ in range(rng.choice([1, 60]))):
                if rng.random() < 0.7:
                    enrol(directory, person_id, rng.randrange(1000))
                else:
                    rng.choice([directory.remove_face, directory.remove_person])(person_id)
        if seed % 2:
            FacePacks(directory).fill_gaps()
        assert loaded(directory) == stored(directory)
    with closing(database.Database(tmp_path / "directory.twin.sqlite", "directory")) as twin:
        assert dict(twin.rows("SELECT run, faces FROM face_packs")) == packs(directory) != {}


def test_an_erasure_leaves_none_of_their_pack_in_any_file(directory, tmp_path):
    pack = packs(directory)[0]
    pieces, before = [pack[start : start + 16] for start in range(0, len(pack) - 16, 200)], on_disk(tmp_path)
    assert sum(piece in before for piece in pieces) > 0.9 * len(pieces)
    directory.remove_person("p1")
    directory.database.scrub()
    after = on_disk(tmp_path)
    assert not any(piece in after for piece in pieces)


@pytest.mark.parametrize("trouble", ["erased since", "enrolled anew since", "a flipped bit", "another run's"])
def test_a_stale_or_damaged_pack_is_never_used_and_is_made_again(directory, trouble):
    pack = packs(directory)[0]
    if trouble == "erased since":
        directory.remove_person("p1")
    elif trouble == "enrolled anew since":
        enrol(directory, "p1", 9)
    elif trouble == "a flipped bit":
        pack = pack[:-99] + bytes([pack[-99] ^ 1]) + pack[-98:]
    else:
        pack = packs(directory)[1]
    directory.database.execute("INSERT OR REPLACE INTO face_packs VALUES (0, ?)", pack)
    assert loaded(directory) == stored(directory)
    FacePacks(directory).fill_gaps()
    assert packs(directory)[0] != pack
    assert loaded(directory) == stored(directory) and len(packs(directory)) == 2


def test_a_nearly_full_disk_gets_no_packs(tmp_path, monkeypatch):
    monkeypatch.setattr(face_packs, "_SPARE_BYTES", 2**62)
    with closing(opened(tmp_path)) as directory:
        fill(directory)
        assert not packs(directory) and loaded(directory) == stored(directory)


def test_a_directory_from_before_the_packs_opens_whole(tmp_path, monkeypatch):
    scripts = shutil.copytree(database.MIGRATIONS, tmp_path / "scripts")
    for later in sorted((scripts / "directory").iterdir())[4:]:
        later.unlink()
    with monkeypatch.context() as earlier:
        earlier.setattr(database, "MIGRATIONS", scripts)
        earlier.setattr(FacePacks, "packing_new_faces", nullcontext)
        with closing(opened(tmp_path)) as directory:
            fill(directory)
            before = stored(directory)
    with closing(opened(tmp_path)) as directory:
        assert loaded(directory) == before
        FacePacks(directory).fill_gaps()
        assert loaded(directory) == before and len(packs(directory)) == 2
