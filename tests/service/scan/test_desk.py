"""The commands that use devices, run in this process with the bench in their place."""

import json
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import service.cli.commands.calibrate_rig
from device.rangefinder import board_views
from device.rangefinder.board_views import PLACEMENTS, Placement
from drivers.sim.rig.bench import Bench, Conditions, Layout, desk_layout
from drivers.sim.rig.scenes import Solid
from models.errors import Refusal
from models.fringe.board import Board
from models.fringe.calibration import calibrate_rig
from service.cli.app import app
from service.lab.rig.accuracy import measure_head
from service.lab.rig.calibration import stood
from service.lab.rig.studio import DEPTH_MM, projection_of, seated, true_rig
from service.scan import desk as scan_desk
from service.scan.boards import list_views, measure_views
from service.scan.folder import read_rig, write_rig
from tests.device.rangefinder.heads import egg
from tests.drivers.projector.fakes import FakeEpson

LAYOUT = desk_layout(0.35)
BOARD = Board((9, 6), 22.0)
STANDS = [PLACEMENTS[index] for index in (1, 2, 3, 4, 9, 12, 15)]
CONFIG = "[rig]\nenabled = true\nperiod_px = 8\n"


def run(monkeypatch, gatelight, bench, *arguments, code=0, typed=""):
    @contextmanager
    def open_bench(config, rig):
        yield projection_of(bench, rig)

    monkeypatch.setattr(scan_desk, "open_desk", open_bench)
    gatelight.configure(CONFIG)
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], input=typed)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout), result.stderr


def install(gatelight):
    gatelight.configure(CONFIG)
    write_rig(true_rig(LAYOUT, 8), gatelight.state_folder / "rig.json")


def test_a_guided_calibration_measures_a_head(monkeypatch, gatelight):
    bench = Bench(LAYOUT, Conditions(auto_gain=True, gamma=2.5))
    out_of_view = Placement(4, 0, 0.4)
    moves, ask = iter([PLACEMENTS[9], out_of_view, *STANDS]), service.cli.commands.calibrate_rig._ask

    def move_the_board(context, prompt):
        bench.place(stood(BOARD, next(moves)))
        return ask(context, prompt)

    monkeypatch.setattr(service.cli.commands.calibrate_rig, "_ask", move_the_board)
    monkeypatch.setattr(board_views, "PLACEMENTS", STANDS)
    options = ["--board", "9x6", "--square-mm", 22, "--consent"]
    record, said = run(monkeypatch, gatelight, bench, "calibrate", "rig", *options, typed="\n" * 9)
    assert "View 7 of 7: far, in the bottom right" in said
    assert "does not see the whole board" in said
    assert record["baseline_mm"] == pytest.approx(60, abs=0.05)
    assert max(record["projector_errors_px"].values()) < 0.1
    assert "12 or more" in record["warnings"][0]

    rig = read_rig(gatelight.state_folder / "rig.json")
    assert rig.projectors["right"].gamma == pytest.approx(2.5, abs=0.05)
    (accuracy,) = measure_head(bench, rig, egg(), [60])
    assert accuracy.surface_rms_mm < 0.3  # with pixels of 0.8 mm and fringes of 9 mm
    assert accuracy.coverage > 0.95

    (folder,) = gatelight.state_folder.glob("rig-views-*")
    files = list_views(folder)
    views = measure_views([replace(each, fringes={}) for each in files], BOARD, "linear")
    nudged = replace(
        views[0], name="nudged", corners={**views[0].corners, "right": views[0].corners["right"] + 4}
    )
    assert "nudged" not in calibrate_rig([*views, nudged], BOARD, DEPTH_MM).views
    with pytest.raises(Refusal, match="Only 3 views"):
        calibrate_rig(views[:3], BOARD, DEPTH_MM)
    with pytest.raises(Refusal, match="faces the same way"):
        calibrate_rig(views[:1] * 6, BOARD, DEPTH_MM)
    next(folder.glob("right/3.left.*.2.png")).unlink()
    with pytest.raises(Refusal, match=r"View 3 .* 'right'"):
        list_views(folder)


@pytest.mark.parametrize(("velocity_mm_s", "code"), [(0, 0), (4, 1)])
def test_capture_keeps_only_a_still_scan(monkeypatch, gatelight, tmp_path, velocity_mm_s, code):
    install(gatelight)
    bench = Bench(LAYOUT, Conditions(auto_gain=True))
    bench.place(Solid(seated(egg())), (0, 0, velocity_mm_s))
    record, _ = run(
        monkeypatch, gatelight, bench, "scan", "capture", tmp_path / "scan", "--consent", code=code
    )
    assert record.get("reason") == ("moved" if code else None)
    assert (tmp_path / "scan" / "scan.json").exists() == (not code)


@pytest.mark.parametrize(("knock_mm", "code"), [(0, 0), (0.4, 1)])
def test_the_flat_board_shows_a_knocked_projector(monkeypatch, gatelight, knock_mm, code):
    install(gatelight)
    knocked = replace(LAYOUT.projectors["left"], aim_mm=(knock_mm, 0, 600))
    bench = Bench(Layout(LAYOUT.cameras, {**LAYOUT.projectors, "left": knocked}), Conditions(auto_gain=True))
    bench.place(stood(BOARD, PLACEMENTS[0], black=0.6))
    record, _ = run(monkeypatch, gatelight, bench, "scan", "check", "--consent", code=code)
    assert record["passed"] == (not code)
    assert np.isclose(record["distance_mm"], 601, atol=4)


def test_nothing_is_projected_without_the_config_consent_and_a_calibration(gatelight, tmp_path):
    def reason(*options):
        return gatelight.json("scan", "capture", tmp_path / "scan", *options, code=2)[0]["reason"]

    assert reason("--consent") == "no_rig"
    gatelight.configure(CONFIG)
    assert reason() == "no_consent"
    assert reason("--consent") == "not_calibrated"


def test_a_users_own_command_table_drives_a_projector(gatelight, tmp_path):
    table = scan_desk.RigConfig().makes["epson"].model_dump() | {"make": "acme", "blank": "MUTE OFF\r"}
    with FakeEpson(tmp_path / "port") as fake:
        fake.on = fake.blank = True
        gatelight.configure(
            f'{CONFIG}[[rig.projectors]]\nname = "one"\noutput = 0\nport = "{fake.port}"\nmake = "acme"\n'
            + "[[rig.command_tables]]\n"
            + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        )
        assert gatelight.json("scan", "projectors", "on") == [{"projector": "one", "power": "on"}]
        assert (fake.hdmi, fake.blank) == (True, False)


def test_the_desk_opens_its_devices_in_order_and_leaves_the_projector_blanked(monkeypatch, tmp_path):
    bench, opened = Bench(LAYOUT), []

    def camera(number, size_px, offset_mm, *, sync, **timing):
        opened.append(sync)
        return list(bench.cameras.values())[number]

    def display(backend, output):
        opened.append(fake.on)
        return bench.projectors["left"]

    monkeypatch.setattr(scan_desk, "PiCamera", camera)
    monkeypatch.setattr("drivers.display.sdl.SdlDisplay", display)
    with FakeEpson(tmp_path / "port") as fake:
        fake.warm_up, fake.blank = 0, True
        config = scan_desk.RigConfig(
            enabled=True, projectors=[{"name": "a", "output": 0, "port": str(fake.port)}]
        )
        with scan_desk.open_desk(config, None) as projection:
            assert list(projection.cameras) == ["left", "right"]
            assert not fake.blank
        assert fake.blank
    assert opened == [True, "client", "server"]
