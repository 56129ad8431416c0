from service.lab.ict import IctHeads
from service.lab.shape import ishiyama
from tests.progress import silently


def test_the_pose_experiment_in_small(data, networks, monkeypatch):
    monkeypatch.setattr(ishiyama, "LIGHTS", ishiyama.LIGHTS[1:2])
    monkeypatch.setattr(ishiyama, "LIGHT_COUNTS", (216,))
    experiment = ishiyama.Experiment(IctHeads(data), networks, 2, 1.0, silently)
    *methods, pose = experiment.first_choices()
    assert (methods[-1]["errors"], methods[-1]["queries"]) == (0, 8)
    assert pose["pose_error_by_shading_deg"] < pose["pose_error_by_landmarks_deg"]
    hard, office = experiment.terminal(1e-4)
    assert (office["named"], office["accepted"], hard["accepted"], hard["misnamed"]) == (1, 0, 0, 0)
    unshadowed, shadowed = experiment.energy()
    assert 0.98 < shadowed["least"] < unshadowed["least"] < 1


def test_the_shape_experiments_in_small(gatelight, data, tmp_path):
    sizes = ("--people", 3, "--unseen", 1, "--lights", 1)
    records = gatelight.json("evaluate", "shape", data / "shape", *sizes, "--out", tmp_path)
    shipped = {row["method"]: row for row in records if row.get("model") == "shipped"}
    assert shipped["full"]["rms_mm"] < shipped["mean"]["rms_mm"]
    assert len(shipped["paper"]["by_coefficient"]) == 13
    assert abs(sum(shipped["full"]["histogram_by_half_mm"]) - 1) < 0.01
    assert (tmp_path / "shape.png").is_file()
