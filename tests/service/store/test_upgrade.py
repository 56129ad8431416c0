import shutil
from contextlib import nullcontext

from service.attendance.closing import close, periods
from service.store import database
from service.store.face_packs import FacePacks
from tests.service.attendance.office import days, march, open_office, punch
from tests.service.hub.network import holdings, put_person
from tests.service.store.test_face_packs import loaded, stored


def everything(site):
    return holdings(site), days(site), periods(site), site.journal.database.rows("SELECT * FROM events")


def test_a_state_folder_at_the_fourth_schemas_opens_whole(tmp_path, monkeypatch):
    scripts = shutil.copytree(database.MIGRATIONS, tmp_path / "scripts")
    for later in [script for script in scripts.glob("*/*.sql") if script.name >= "005"]:
        later.unlink()
    with monkeypatch.context() as earlier:
        earlier.setattr(database, "MIGRATIONS", scripts)
        earlier.setattr(FacePacks, "packing_new_faces", nullcontext)
        with open_office(tmp_path / "state") as site:
            put_person(site, "a", papers=b"lit", cards=("17",))
            punch(site, "2 08:00 in, 2 16:00 out, 9 08:00 in, 9 12:00 out")
            close(site, march(1), march(8))
            before, faces = everything(site), stored(site.directory)
    with open_office(tmp_path / "state") as site:
        assert everything(site) == before and all(before)
        assert loaded(site.directory) == faces
        assert site.journal.database.rows("SELECT * FROM closed_elsewhere") == []
