from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from service.scan.decoding import decode, decode_to_files
from service.scan.folder import read_scan, write_scan


def test_the_bust_matches_its_gray_code_truth(gatelight, data, tmp_path):
    folder = data / "fringe" / "bust"
    (record,) = gatelight.json(
        "scan", "decode", folder, "--out", tmp_path / "a.ply", "--depth", tmp_path / "a.npy"
    )
    depth = np.load(tmp_path / "a.npy")
    truth = 0.05 * cv2.imread(str(folder / "true_depth.png"), cv2.IMREAD_UNCHANGED)
    given = (truth > 0) & np.isfinite(depth)
    assert np.mean(np.abs(depth - truth)[given] < 5) >= 0.999
    assert given.sum() >= 0.98 * (truth > 0).sum()
    assert (record["file"], record["motion_mm"]) == (str(folder), 0)

    vertices = trimesh.load_mesh(tmp_path / "a.ply", process=False).vertices
    camera = read_scan(folder).rig.cameras["left"]
    pixels, _ = cv2.projectPoints(vertices[::20].copy(), np.zeros(3), np.zeros(3), camera.K, camera.dist)
    x, y = np.rint(pixels.reshape(-1, 2)).astype(int).T
    behind_mm = (vertices[::20, 2] - truth[y, x])[truth[y, x] > 0]
    hidden = behind_mm > 25  # The second camera sees under the chin, where the truth knows only the chin.
    assert hidden.mean() < 0.003
    assert np.mean(np.abs(behind_mm[~hidden]) < 5) > 0.999


@pytest.mark.parametrize(("name", "least_share"), [("statue", 0.37), ("hand", 0.52)])
def test_no_stray_layers(data, name, least_share):
    depth = decode(read_scan(data / "fringe" / name))[0].depth_mm()
    assert np.isfinite(depth).mean() > least_share
    # A wrong order is some 35 mm out, and would be parted from the rest by a cliff or stand alone.
    assert np.mean(np.abs(np.diff(depth)) > 20) < 1e-4
    _, _, stats, _ = cv2.connectedComponentsWithStats(np.isfinite(depth).view(np.uint8))
    assert stats[1:, cv2.CC_STAT_AREA].max() > 0.98 * np.isfinite(depth).sum()


def test_a_knock_that_puts_the_statue_at_a_wrong_order_is_warned_of(data, tmp_path):
    assert not decode_to_files(data / "fringe" / "statue", None, None, None).misalignment_warning
    scan = read_scan(data / "fringe" / "statue")
    camera = scan.rig.cameras["right"]
    turn = Rotation.from_rotvec([0, 8 / camera.K[0, 0], 0]).as_matrix()
    cameras = {**scan.rig.cameras, "right": replace(camera, R=turn @ camera.R, t_mm=turn @ camera.t_mm)}
    write_scan(replace(scan, rig=replace(scan.rig, cameras=cameras)), tmp_path / "knocked")
    assert "calibrate rig" in decode_to_files(tmp_path / "knocked", None, None, None).misalignment_warning


def test_the_checkerboard_gives_its_authors_baseline(gatelight, data):
    folder = data / "fringe" / "checkerboard"
    (record,) = gatelight.json("calibrate", "rig", folder, "--board", "8x11", "--square-mm", 19)
    assert record["baseline_mm"] == pytest.approx(120.97, abs=0.2)
    assert max(record["camera_errors_px"].values()) < 0.2
    assert not (gatelight.state_folder / "rig.json").exists()
