"""Measures the lag, the mirroring and the light budget, on the installer's own face."""

import math

import numpy as np

from device.attempt.booth import Booth, Script
from device.attempt.challenge import HALVES
from device.attempt.posing import Pose, await_pose, meter_again
from device.attempt.trace import Trace
from device.attempt.trial import Trial
from device.kiosk.view import Mode, View
from device.link import Job, JobDone
from models.capture import DARK, Patch
from models.photometry.budget import room_limits_lux, room_lux

_WHITE = (Patch((0.0, 0.0, 1.0, 1.0)),)
_LEFT, _RIGHT, _TOP, _BOTTOM = ((Patch(HALVES[half]),) for half in "LRTB")
PATTERNS = (_WHITE, DARK, *(_LEFT, _RIGHT) * 3, DARK, _WHITE, DARK, *(_TOP, _BOTTOM) * 2, DARK, _WHITE)
SLOT_S = 0.25
_DRIFT_DEGREE = 6
_SURE_SIGMAS = 5.0
USUAL_DISTANCE_MM = 400

_VERDICTS = {
    "good": "The light here is good.",
    "marginal": "This spot is bright: expect retries. Shade it, or fit a larger or brighter screen.",
    "too_bright": "This spot is too bright for faces. Shade it, move the terminal, or use cards here.",
}
_MIRRORING = {
    None: "The mirroring could not be told. Come closer and try again.",
    True: "The camera delivers a mirror image.",
    False: "The camera's picture is not mirrored.",
}
_UNSEEN = (
    "The camera did not see the screen's light on the face. Either this spot is too bright, and needs shade, "
    "or the screen is dim, or the camera is over 0.6 s late. Hold still 30 cm from the screen and try again."
)
_UPSIDE_DOWN = "The screen and the camera disagree on which way is up. Correct screen.rotation and try again."


def calibrate(booth: Booth, job: Job) -> Script[JobDone | None]:
    for is_last_try in (False, True):
        pose = yield from await_pose(booth, View(Mode.GUIDE), math.inf)
        if pose is None:
            return None
        trial = Trial(booth, pose.face, PATTERNS, pose.timing, SLOT_S)
        yield from trial.run(0.0, 1, lambda _: None)
        yield from trial.await_stragglers()
        if is_last_try or not any(trial.trace.clipped):
            break
        yield from meter_again(booth, trial.trace)
    assert pose is not None
    return _conclude(booth, job, trial, pose)


def _conclude(booth: Booth, job: Job, trial: Trial, pose: Pose) -> JobDone:
    feed, trace, lag = booth.feed, trial.trace, trial.find_lag(_DRIFT_DEGREE)
    if not lag.clear:
        return JobDone(job.id, "screen_not_seen", _UNSEEN)
    terms = trace.terms_seen(trial.patterns, trial.flips_s, np.array([lag.lag_s]))[0]
    tilt_x, tilt_y = np.array(trace.tilt).T / trace.face_levels
    # Light from the visitor's right falls on the picture's left, unless the picture is mirrored.
    rightwards, downwards = _fit(trace, terms, tilt_x)[1][1], _fit(trace, terms, tilt_y)[1][2]
    if downwards < -_SURE_SIGMAS:
        return JobDone(job.id, "upside_down", _UPSIDE_DOWN)
    mirrored = feed.mirrored != bool(rightwards > 0) if abs(rightwards) > _SURE_SIGMAS else None
    calibration = booth.fittings.calibration
    calibration.keep(lag.lag_s, mirrored)
    feed.mirrored = calibration.mirrored

    panel = booth.fittings.panel
    booth.room_lux = lux = room_lux(
        panel, pose.distance_mm, _half_screen_share(trace, terms, feed.exposure_fixed)
    )
    reliable_lux, refused_lux = room_limits_lux(panel, USUAL_DISTANCE_MM)
    light = "good" if lux <= reliable_lux else "marginal" if lux < refused_lux else "too_bright"

    lines = [
        f"The camera sees the screen {lag.lag_s * 1000:.0f} ms late.",
        _MIRRORING[mirrored],
        f"The room puts about {lux:.0f} lux on a face. At {USUAL_DISTANCE_MM // 10} cm this screen is "
        f"reliable up to {round(reliable_lux, -1):.0f} lux, and gives up at {round(refused_lux, -1):.0f}.",
        _VERDICTS[light],
    ]
    if mirrored not in (None, calibration.mirrored):
        lines.append("camera.mirrored in the config says otherwise, and faces will fail. Remove that line.")
    if not feed.exposure_fixed:
        lines.append("The camera will not fix its exposure, so expect more retries than with one that does.")
    findings: dict[str, object] = {
        "lag_ms": round(lag.lag_s * 1000),
        "mirrored": mirrored,
        "exposure_fixed": feed.exposure_fixed,
        "frames_per_s": round(1 / pose.timing.frame_period_s, 1),
        "distance_mm": round(pose.distance_mm),
        "room_lux": round(lux),
        "reliable_lux": round(reliable_lux),
        "refused_lux": round(refused_lux),
        "light": light,
    }
    return JobDone(job.id, "done", "\n".join(lines), findings=findings)


def _half_screen_share(trace: Trace, terms: np.ndarray, exposure_fixed: bool) -> float:
    """The light that half the screen adds to the face, over the room's."""
    signal = np.array(trace.face_levels) if exposure_fixed else trace.face_over_surround
    gains, _ = _fit(trace, terms, signal)
    return float(gains[0]) / 2 / max(float(np.mean(signal - terms @ gains)), 1e-6)


def _fit(trace: Trace, terms: np.ndarray, signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signal's gain for each of the light's terms, and the same in standard errors."""
    design = np.hstack([terms, trace.drift(_DRIFT_DEGREE)])
    inverse = np.linalg.pinv(design)
    gains = inverse @ signal
    errors = np.std(signal - design @ gains) * np.linalg.norm(inverse, axis=1)
    count = terms.shape[1]
    return gains[:count], (gains / (errors + 1e-12))[:count]
