from collections import Counter

import pytest

from models.errors import Refusal
from models.photometry.reasons import REASONS
from models.verdicts import Liveness
from service.lab.liveness.evaluation import CASES, TONES, Outcome, Trial, plan, run, unseen_people
from service.lab.liveness.tally import tally


def test_a_full_run_has_two_thousand_attacks_and_every_skin_tone_alike():
    trials = plan([], 1, seed=0)
    assert sum(trial.case.table == "attack" for trial in trials) >= 2000
    assert Counter(trial.tone for trial in trials) == dict.fromkeys(TONES, len(trials) // len(TONES))


def test_nobody_who_was_used_for_tuning_is_reported_on(tmp_path):
    (tmp_path / "yaleB20").mkdir()
    with pytest.raises(Refusal, match="tuning"):
        unseen_people(tmp_path)
    (tmp_path / "yaleB21").mkdir()
    assert unseen_people(tmp_path) == [tmp_path / "yaleB21"]


def test_every_reason_is_counted_under_a_stage():
    trial = next(trial for trial in plan([], 0.01, seed=0) if trial.case.name == "daylight")
    outcomes = [
        Outcome(trial, verdict is Liveness.LIVE, verdict, name) for name, (verdict, _) in REASONS.items()
    ]
    (record,) = tally(outcomes)
    assert (record["attempts"], record["passed"], record["spoof"]) == (len(REASONS), 1, 4)
    assert sum(record["stages"].values()) == len(REASONS) - 1


def test_a_small_run_from_the_command_line(gatelight, networks):
    records = {record["case"]: record for record in gatelight.json("evaluate", "liveness", "--size", "1")}
    assert (records["all"]["attempts"], records["all"]["passed"]) == (34, 0)
    assert records["0 to 500 lux"]["passed"] >= 10
    assert records["daylight"]["reasons"] == {"too_bright": 1}
    assert records["15.6 inch, 30 cm, 300 lux"]["table"] == "range"


def test_noise_on_a_glossy_bent_print_is_not_taken_for_cheeks(networks):
    bent_print = next(case for case in CASES if case.name == "bent print")
    (outcome,) = run([Trial(bent_print, "hopper", "astronaut", "olive", 3233128696)], networks.finder)
    assert not outcome.passed
