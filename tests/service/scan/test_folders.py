import json
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import KDTree

from drivers.sim.rig.bench import desk_layout
from models.errors import Refusal, SetupError
from service.lab.rig.studio import from_bench, scan_head, seated
from service.meshes import read_mesh, write_mesh
from service.scan.decoding import decode_to_files, scan_surface
from service.scan.folder import read_scan, write_scan
from tests.device.rangefinder.heads import egg

SCALE = 0.3


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans") / "egg"
    scan_head(egg(), folder, scale=SCALE, colour=True)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "egg")


def edit(folder, path, value):
    index = json.loads((folder / "scan.json").read_text())
    holder = index
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    (folder / "scan.json").write_text(json.dumps(index))


def test_the_merged_surface_has_the_shape_normals_and_reflectance(original):
    layout, surface, head = desk_layout(SCALE), scan_surface(original), seated(egg())
    _, nearest = KDTree(from_bench(head.vertices_mm, layout)).query(surface.vertices_mm)
    normals = head.normals[nearest] @ layout.cameras["left"].axes.T
    offsets = surface.vertices_mm - from_bench(head.vertices_mm[nearest], layout)
    assert np.median(np.abs(np.sum(offsets * normals, axis=1))) < 0.15
    assert np.median(np.sum(surface.normals * normals, axis=1)) > 0.995
    ratios = surface.reflectance / head.reflectance[nearest]
    assert np.quantile(np.abs(ratios / np.median(ratios) - 1), 0.8) < 0.1
    a, b, c = surface.vertices_mm[surface.triangles.T]
    assert (
        np.mean(np.sum(np.cross(b - a, c - a) * surface.normals[surface.triangles[:, 0]], axis=1) > 0) > 0.99
    )
    assert len(scan_surface(original, spacing_mm=3).vertices_mm) < len(surface.vertices_mm) / 5


def test_the_desks_own_scan_is_refused_after_a_knock(folder, tmp_path):
    centre_px = read_scan(folder).rig.cameras["right"].K[0, 2]
    edit(folder, ["cameras", "right", "K", 0, 2], centre_px + 2.5)
    for operation in (scan_surface, lambda path: decode_to_files(path, None, tmp_path / "a.npy", None)):
        with pytest.raises(Refusal, match="knocked"):
            operation(folder)
    assert not (tmp_path / "a.npy").exists()


def test_decode_writes_a_mesh_a_depth_map_and_a_preview(gatelight, original, tmp_path):
    files = {"--out": tmp_path / "new/a.GLB", "--depth": tmp_path / "depth", "--preview": tmp_path / "a.png"}
    (record,) = gatelight.json("scan", "decode", original, *sum(files.items(), ()))
    assert len(read_mesh(files["--out"]).vertices_mm) == record["vertices"]
    depth = np.load(files["--depth"])
    assert depth.shape == (307, 384)
    assert np.nanmin(depth) == pytest.approx(571, abs=3)
    assert np.asarray(Image.open(files["--preview"]))[240, 720].min() > 100


@pytest.mark.parametrize("name", ["a.ply", "a.glb", "a.obj"])
def test_meshes_come_back_as_written(tmp_path, name):
    write_mesh(egg(), tmp_path / name)
    back = read_mesh(tmp_path / name)
    np.testing.assert_allclose(
        back.vertices_mm[back.triangles], egg().vertices_mm[egg().triangles], atol=1e-3
    )
    np.testing.assert_allclose(
        back.reflectance[back.triangles], egg().reflectance[egg().triangles], atol=0.01
    )


def test_bad_meshes_and_names_are_refused(tmp_path, original):
    (tmp_path / "cut.ply").write_bytes(b"ply\nformat binary_little_endian 1.0\nelement vertex 9\n")
    with pytest.raises(Refusal, match="no whole triangle mesh"):
        read_mesh(tmp_path / "cut.ply")
    with pytest.raises(SetupError, match=r"\.ply, \.glb or \.obj"):
        decode_to_files(original, tmp_path / "a.stl", None, None)


def test_a_scan_is_never_overwritten(folder):
    with pytest.raises(Refusal, match="already holds"):
        write_scan(read_scan(folder), folder)


def test_a_missing_frame_is_named(gatelight, folder):
    (folder / "right/left_2.png").unlink()
    (record,) = gatelight.json("scan", "decode", folder, code=1)
    assert (record["file"], record["reason"]) == (str(folder), "missing_frame")
    assert "left_2.png" in record["error"]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: cv2.imwrite(str(path), np.zeros((40, 50), np.uint8)), "wrong_size"),
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "bad_frame"),
        (lambda path: path.write_bytes(path.read_bytes()[:20]), "bad_frame"),
        (lambda path: path.write_bytes(b""), "bad_frame"),
    ],
)
def test_a_spoilt_frame_is_named(folder, spoil, reason):
    spoil(folder / "left/right_1.png")
    with pytest.raises(Refusal, match=r"right_1\.png") as caught:
        read_scan(folder)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (("cameras", "right", "R"), [[2, 0, 0], [0, 1, 0], [0, 0, 1]], "not a rotation"),
        (("cameras", "right", "t_mm"), [-0.06, 0, 0], "millimetres"),
        (("cameras", "left", "K"), [[0, 0, 0]] * 3, "K of the camera 'left'"),
        (("cameras", "left", "dist"), [0, 0, 0], "4, 5, 8"),
        (("cameras", "left", "t_mm"), [0, 0, float("nan")], "cameras.left.t_mm"),
        (("projectors", "left", "P"), [[1, 0, 0, 0]] * 2, "degenerate"),
        (("depth_mm",), [0.5, 0.75], "millimetres"),
        (("depth_mm",), [10, 5000], "too wide"),
        (("depth_mm",), [1500, 2000], "outside the working range"),
        (("format",), 2, "format"),
        (("sequences", 0, "camera"), "third", "'third'"),
        (("sequences", 0, "shifts_rad"), [0, 1, 2], "4 files but 3"),
        (("sequences", 0, "shifts_rad"), [0, 0, 0, 0], "do not fix a phase"),
        (("sequences", 0, "shifts_rad"), [0, 90, 180, 270], "degrees"),
        (("sequences", 0, "repeat"), "../elsewhere.png", "outside the scan folder"),
        (("sequences", 0, "repeat"), "left/left_2.png", "moved"),
        (("sequences", 1, "projector"), "left", "same camera and projector"),
    ],
)
def test_a_bad_index_is_named(folder, path, value, words):
    edit(folder, path, value)
    with pytest.raises(Refusal, match=words):
        decode_to_files(folder, None, None, None)


def test_a_lone_sequence_is_refused(folder):
    edit(folder, ("sequences",), json.loads((folder / "scan.json").read_text())["sequences"][:1])
    with pytest.raises(Refusal, match="a second one"):
        decode_to_files(folder, None, None, None)


def test_an_index_saved_on_windows_by_opencv_reads_the_same(folder):
    before = decode_to_files(folder, None, None, None)
    edit(folder, ("cameras", "left", "dist"), [[-0.12, 0, 0, 0, 0]])
    edit(folder, ("notes",), "an extra key")
    text = (folder / "scan.json").read_text().replace("/", "\\\\")
    (folder / "scan.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert decode_to_files(folder / "scan.json", None, None, None) == before


_PATHS = [("depth_mm", 1), ("cameras", "right", "K", 0, 0), ("cameras", "left", "K", 0, 2)]
_PATHS += [("cameras", "left", "dist", 0), ("cameras", "right", "t_mm", 2), ("projectors", "left", "P", 1, 3)]
_PATHS += [
    ("projectors", "left", "distortion", "coefficients", 3),
    ("sequences", 0, "files", 1),
    ("cameras",),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_edit_gives_depths_or_a_refusal(folder):
    pristine = (folder / "scan.json").read_text()

    @given(
        st.sampled_from(_PATHS), st.one_of(st.floats(), st.floats(-900, 900), st.text(max_size=3), st.none())
    )
    def check(path, value):
        (folder / "scan.json").write_text(pristine)
        edit(folder, path, value)
        try:
            assert decode_to_files(folder, None, None, None).points > 0
        except Refusal as refusal:
            assert refusal.message.endswith(".")

    check()
