"""Counts what became of the attempts of `gatelight evaluate liveness`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from models.verdicts import Liveness
from service.lab.liveness.evaluation import CASES, CASES_WITH_AIMS, TONES, Outcome

_STAGES = {
    **dict.fromkeys(("no_face", "too_far", "off_centre", "turned_away", "eyes_closed"), "face"),
    "moved": "registration",
    **dict.fromkeys(("too_bright", "overexposed", "unsteady_light"), "light"),
    **dict.fromkeys(("wrong_sequence", "no_colour", "frames_missing", "too_few_directions"), "sequence"),
    **dict.fromkeys(("flat", "partly_flat", "glass", "weak_signal"), "relief"),
}

Record = dict[str, object]


def tally(outcomes: Iterable[Outcome]) -> list[Record]:
    """A record for each case, for all attacks, and for live attempts by skin tone and kind of head."""
    groups: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda outcome: CASES.index(outcome.trial.case)):
        trial, case = outcome.trial, outcome.trial.case
        groups[case.table, case.name].append(outcome)
        if case.table == "attack":
            groups["attack", "all"].append(outcome)
        if case in CASES_WITH_AIMS:
            groups["skin tone", f"{case.name}, {trial.tone}"].append(outcome)
            kind = "relit photos" if isinstance(trial.who, Path) else "simulated heads"
            groups["heads", f"{case.name}, {kind}"].append(outcome)
    tones = [f"{case.name}, {tone}" for case in CASES_WITH_AIMS for tone in TONES]
    keys = sorted(groups, key=lambda key: (key[1] == "all", tones.index(key[1]) if key[1] in tones else -1))
    return [_record(*key, groups[key]) for key in keys]


def _record(table: str, name: str, outcomes: list[Outcome]) -> Record:
    refused = [outcome for outcome in outcomes if outcome.liveness is not Liveness.LIVE]
    passed = sum(outcome.passed for outcome in outcomes)
    return {
        "table": table,
        "case": name,
        "attempts": len(outcomes),
        "passed": passed,
        "rate": round(passed / len(outcomes), 4),
        "spoof": sum(outcome.liveness is Liveness.SPOOF for outcome in refused),
        "unmeasurable": sum(outcome.liveness is Liveness.UNMEASURABLE for outcome in refused),
        "stages": dict(Counter(_STAGES[outcome.reason] for outcome in refused).most_common()),
        "reasons": dict(Counter(outcome.reason for outcome in refused).most_common()),
    }
