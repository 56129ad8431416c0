import numpy as np
import pytest

from models.errors import SetupError
from service.shape.model_file import SHIPPED, read_model, write_model
from service.shape.pairs import find_sitters


def test_the_shipped_model_is_small_and_survives_a_copy(tmp_path):
    assert SHIPPED.stat().st_size <= 3_000_000
    write_model(read_model(), tmp_path / "copy")
    with np.load(SHIPPED) as shipped, np.load(tmp_path / "copy") as copy:
        assert all(np.array_equal(shipped[name], copy[name]) for name in shipped)


def test_a_model_of_the_first_format_opens_whole(tmp_path):
    estimator = read_model().estimator
    with np.load(SHIPPED) as shipped:
        arrays = {name: shipped[name] for name in shipped if not name.startswith("correction")}
    known = np.ones((3, 60), np.float32)
    np.savez(tmp_path / "1.npz", **arrays | {"format": 1, "covariance": estimator.covariance, "known": known})
    opened = read_model(tmp_path / "1.npz").estimator
    assert opened.correction is None
    np.testing.assert_array_equal(opened.covariance, estimator.covariance)
    np.testing.assert_array_equal(opened.known, known)


def test_a_damaged_model_is_refused(tmp_path):
    (tmp_path / "cut.npz").write_bytes(SHIPPED.read_bytes()[:50_000])
    with np.load(SHIPPED) as shipped:
        np.savez(tmp_path / "misfit.npz", **{**shipped, "mean": np.zeros(3)})
        np.savez(tmp_path / "maps.npz", **{**shipped, "correction_maps": np.zeros((3, 3))})
        np.savez(tmp_path / "later.npz", **{**shipped, "format": 3})
    for name in ("cut.npz", "misfit.npz", "maps.npz", "later.npz", "missing.npz"):
        with pytest.raises(SetupError, match="train shape"):
            read_model(tmp_path / name)


@pytest.mark.parametrize(
    ("scan", "capture"),
    [
        ("{}/scan/scan.json", "{}/capture/capture.json"),
        ("{}/Head.PLY", "{}/monday/capture.json"),
        ("{}/model.obj", "{}/capture.json"),
        ("Scans/{}.glb", "captures/{}/capture.json"),
        ("scans/{}/scan.json", "captures/{}/session 2/capture.json"),
        ("{}-scan/scan.json", "{}_capture_1/capture.json"),
        ("{}.ply", "{}/capture.json"),
    ],
)
def test_people_are_found_however_the_folder_is_laid_out(tmp_path, scan, capture):
    for name in ("José O'Brien", "00123", "scanlon"):
        for file in (tmp_path / scan.format(name), tmp_path / capture.format(name.upper())):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
    (tmp_path / "._stray.ply").touch()
    found = [(one.name, len(one.scans), len(one.captures)) for one in find_sitters(tmp_path)]
    assert found == [("00123", 1, 1), ("josé o'brien", 1, 1), ("scanlon", 1, 1)]
