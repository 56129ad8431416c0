"""Plans the attempts of `gatelight evaluate liveness` and runs them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from random import Random

from drivers.sim.specs import FIFTEEN_INCH, SEVEN_INCH, TEN_INCH
from drivers.sim.surface import Surface
from models.errors import Refusal
from models.face.finder import FaceFinder
from models.photometry.analysis import Analysis, analyse
from models.verdicts import Liveness
from service.lab import yaleb
from service.lab.liveness.trials import ATTACKS, PHOTO_BESIDE, attempt, draw_conditions
from service.lab.portraits import NAMES, portrait_visitor

LAST_TUNING_PERSON = "yaleB20"  # thresholds were chosen on the people up to this one
TONES = {"very dark": 0.0, "dark": 0.2, "brown": 0.4, "olive": 0.6, "light": 0.8, "very light": 1.0}
SCREENS = {"7 inch": SEVEN_INCH, "10 inch": TEN_INCH, "15.6 inch": FIFTEEN_INCH}
RANGE_DISTANCES_CM = (30, 40, 50)
RANGE_LUX = (300, 500, 1000, 2000)
_INDOORS = (0, 10, 50, 150, 300, 500)
_DAYLIGHT = (10_000, 30_000)
_ANY_LIGHT = (*_INDOORS, 1000, 2000, 10_000)
_WANDER_PER_S = 0.1


@dataclass(frozen=True)
class Case:
    table: str
    name: str
    attempts: int  # in a full run
    lux: Sequence[int]
    wander_per_s: float = 0.0
    screen: str = "10 inch"
    distance_cm: int | None = None  # None for anywhere from 30 to 50


@dataclass(frozen=True)
class Trial:
    case: Case
    who: Path | str  # a Yale B person's folder, or the name of a portrait
    attacker: Path | str
    tone: str
    seed: int


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    passed: bool
    liveness: Liveness
    reason: str


CASES_WITH_AIMS = (Case("live", "0 to 500 lux", 1200, _INDOORS), Case("live", "1,000 lux", 480, (1000,)))
CASES = (
    *CASES_WITH_AIMS,
    Case("live", "daylight", 120, _DAYLIGHT),
    Case("live", "0 to 500 lux, exposure not fixed", 240, _INDOORS, _WANDER_PER_S),
    *(Case("attack", name, 192, _ANY_LIGHT) for name in ATTACKS),
    *(
        Case("range", f"{screen}, {distance_cm} cm, {lux} lux", 30, (lux,), 0.0, screen, distance_cm)
        for screen in SCREENS
        for distance_cm in RANGE_DISTANCES_CM
        for lux in RANGE_LUX
    ),
)


def unseen_people(yaleb_folder: Path) -> list[Path]:
    people = [folder for folder in yaleb.people(yaleb_folder) if folder.name > LAST_TUNING_PERSON]
    if not people:
        cause = f"{yaleb_folder} has only people up to {LAST_TUNING_PERSON}, who were used for tuning."
        raise Refusal("not_yaleb", f"{cause} Name the whole cropped Yale B set's folder.")
    return people


def plan(people: Sequence[Path], size: float, seed: int) -> list[Trial]:
    """`size` of a full run. Three visitors in four are the relit `people`, if there are any."""
    rng, trials = Random(seed), []
    for case in CASES:
        first_tone = rng.randrange(len(TONES))
        for number in range(max(1, round(case.attempts * size))):
            crowd: Sequence[Path | str] = people if people and rng.random() < 0.75 else NAMES
            index = rng.randrange(len(crowd))
            tone = list(TONES)[(first_tone + number) % len(TONES)]
            trials.append(Trial(case, crowd[index], crowd[index - 1], tone, rng.getrandbits(32)))
    return sorted(trials, key=lambda trial: (trial.tone, str(trial.who)))  # a head is slow to build


def run(trials: Iterable[Trial], finder: FaceFinder) -> Iterator[Outcome]:
    @lru_cache(maxsize=4)
    def head(who: Path | str, tone: str) -> Surface:
        if isinstance(who, Path):
            return yaleb.relit_visitor(who, TONES[tone])
        return portrait_visitor(who, finder, TONES[tone])

    for trial in trials:
        analysis = _analyse(trial, head, finder)
        passed = analysis.liveness is Liveness.LIVE
        if passed and trial.case.name == PHOTO_BESIDE:  # the living stranger, on the left, may be live
            passed = analysis.position_mm is not None and bool(analysis.position_mm[0] > 0)
        yield Outcome(trial, passed, analysis.liveness, analysis.reason)


def _analyse(trial: Trial, head: Callable[[Path | str, str], Surface], finder: FaceFinder) -> Analysis:
    case, rng, visitor = trial.case, Random(trial.seed), head(trial.who, trial.tone)
    at = draw_conditions(rng, rng.choice(case.lux))
    at = replace(at, wander_per_s=case.wander_per_s, screen=SCREENS[case.screen])
    if case.distance_cm:
        at = replace(at, distance_mm=10 * case.distance_cm)
    attack = ATTACKS.get(case.name)
    actors = attack(visitor, head(trial.attacker, trial.tone), at, rng) if attack else (at.actor(visitor),)
    return analyse(attempt(actors, at, rng), finder)
