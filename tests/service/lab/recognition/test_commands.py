import weakref

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat, savemat

from models.errors import SetupError
from models.export.graph import Graph
from service.config.matching import MatchingConfig
from service.lab import yaleb
from service.lab.recognition.visitors import visitor_of
from service.photos import photo_sighting, read_photo
from service.plugged_embedder import choose_embedder

METHODS = ["contourlet-paper", "contourlet", "illumination", "embedding", "fused"]


@pytest.fixture(scope="module")
def published_yaleb(data, tmp_path_factory):
    """Three people under a third of the lights, laid out as the archive unpacks."""
    root = tmp_path_factory.mktemp("yaleb")
    for person in yaleb.people(data / "yaleb")[:3]:
        folder = root / "CroppedYale" / person.name
        folder.mkdir(parents=True)
        (folder / f"{person.name}_P00_Ambient.pgm").write_bytes(b"not a flash")
        for place, photo in enumerate(yaleb.photos(person)):
            if place % 4 == 2 or (photo.azimuth, photo.elevation) in yaleb.SCREEN5 + yaleb.WIDE8:
                Image.fromarray(photo.read()).save(folder / f"{photo.path.stem}.pgm")
    (folder / f"{person.name}_P00A+000E-20.pgm").rename(folder / f"{person.name}_P00A+000E-20.pgm.bad")
    return root


def orl(data, root, people, photos):
    for person in range(1, people + 1):
        (root / f"p{person}").mkdir(parents=True)
        for photo in range(1, photos + 1):
            (root / f"p{person}" / f"{photo}.png").symlink_to(data / "orl" / f"s{person}" / f"{photo}.png")
    return root


def test_yaleb_reports_every_method_and_draws_them(gatelight, published_yaleb, tmp_path):
    records = gatelight.json("evaluate", "yaleb", published_yaleb, "--out", tmp_path)
    rank1 = {(record["method"], record["enrolment"]): record["rank1"] for record in records}
    assert list(rank1) == [(method, lights) for lights in ("wide8", "screen5") for method in METHODS]
    assert rank1["fused", "screen5"] == rank1["contourlet", "wide8"] == [1] * 5
    assert rank1["contourlet-paper", "screen5"][4] < 1
    assert len(list(tmp_path.glob("yaleb-*.png"))) == 3


def test_mians_experiments(gatelight, published_yaleb):
    records = gatelight.json("evaluate", "yaleb", published_yaleb, "--experiments")
    assert {record["experiment"] for record in records} == {1, 2, 3}
    classifiers = {one["value"]: one["identification"] for one in records if one["varied"] == "classifier"}
    assert set(classifiers) == {"correlation", "subspace-distance", "svm"}
    assert min(classifiers.values()) > 0.7


def test_pie(gatelight, data, tmp_path):
    whole = loadmat(data / "pie" / "PIE_pose27.mat")
    savemat(tmp_path / "PIE_pose27.mat", {key: whole[key][: 3 * 42] for key in ("fea", "gnd")})
    records = {record["method"]: record for record in gatelight.json("evaluate", "pie", tmp_path)}
    assert records["contourlet"]["rank1"] == records["contourlet"]["verification"] == 1


def test_a_folder_counts_unusable_pictures_against_the_terminal(gatelight, data, tmp_path):
    root = orl(data, tmp_path / "people", 4, 2)
    for person in root.iterdir():
        (person / "3.png").write_text("not a picture")
    run = gatelight("evaluate", "folder", root, "--papers", "--attempts", 10, "--json")
    assert "3.png" in run.err
    assert {record["method"] for record in run.records} == {"embedding", "fused", "papers"}
    assert all(record["accepted"] == 0 < record["strangers"] for record in run.records)
    assert {record["named"] for record in run.records if record["method"] == "fused"} == {0.5}


def test_lfw_as_published_takes_the_central_face(gatelight, data, tmp_path):
    for name in ("Abdulaziz_Kamilov", "Aaron_Pena"):
        (tmp_path / "lfw" / name).mkdir(parents=True)
        middle = read_photo(data / "lfw" / name / f"{name}_0001.jpg")
        whole = np.pad(middle, ((29, 29), (29, 29), (0, 0)), "symmetric")  # completes a face at the edge
        Image.fromarray(whole).save(tmp_path / "lfw" / name / f"{name}_0001.png")
    run = gatelight("evaluate", "lfw", tmp_path / "lfw", "--attempts", 1, "--json")
    assert ".png" not in run.err
    assert run.records[0]["strangers"]


def test_a_visitor_does_not_keep_its_pictures(data, networks):
    sighting = photo_sighting(data / "orl" / "s1" / "1.png", networks.finder)
    picture = weakref.ref(sighting.portrait)
    visitor = visitor_of("s1", [sighting], 0, networks.embedder)
    del sighting
    assert (len(visitor.probes), picture()) == (1, None)


def test_a_folder_without_people_is_refused(gatelight, tmp_path):
    assert gatelight.json("evaluate", "lfw", tmp_path, code=1)[0]["reason"] == "not_labelled"


@pytest.fixture
def manifest(tmp_path):
    """An embedder that merely projects the pixels at random."""
    graph = Graph()
    pixels = graph.add("Flatten", graph.add("AveragePool", "image", kernel_shape=[4, 4], strides=[4, 4]))
    vector = graph.add("MatMul", pixels, np.random.default_rng(0).normal(size=(3 * 28 * 28, 64)))
    (tmp_path / "pixels.onnx").write_bytes(graph.serialise((1, 3, 112, 112), {"vector": vector}, np.float32))
    (tmp_path / "pixels.toml").write_text('model = "pixels.onnx"\nmean = 127.5\nscale = 128\n')
    return tmp_path / "pixels.toml"


def test_a_plugged_embedder_works_only_while_calibrated(gatelight, data, manifest, tmp_path):
    def chosen():
        return choose_embedder(MatchingConfig(embedder=manifest.name), tmp_path, None)

    with pytest.raises(SetupError, match="calibrate matcher"):
        chosen()
    rows = gatelight.json("calibrate", "matcher", orl(data, tmp_path / "orl", 32, 2), "--manifest", manifest)
    assert rows[0]["mean"] == chosen().tail.mean > 0.2
    assert rows[-1]["cosine"] > 0.9  # far above what SFace needs
    manifest.write_text(manifest.read_text().replace("127.5", "0"))
    with pytest.raises(SetupError, match="has changed"):
        chosen()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('model = "absent.onnx"', "is missing"),
        ('model = "pixels.toml"', "does not run"),
        ('model = "pixels.onnx"\nlayout = "NHWC"', "does not run"),
        ('model = "pixels.onnx"\nchanels = "bgr"', "did you mean channels"),
    ],
)
def test_a_wrong_manifest_names_its_fault(manifest, text, cause):
    manifest.write_text(text)
    with pytest.raises(SetupError, match=cause):
        choose_embedder(MatchingConfig(embedder=manifest), manifest.parent, None)
