"""Borrowing the camera and the screen, whether or not the daemon is running."""

import secrets
from contextlib import suppress
from typing import Literal

from device.link import Job, JobDone
from drivers.clock import Clock, SystemClock, VirtualClock
from models.capture import Capture
from models.errors import Refusal
from models.verdicts import Match
from service.config.root import Config
from service.site import Site
from service.state import State
from service.terminal import control

CaptureKind = Literal["enrol", "scan", "challenge"]

JOB_TIMEOUT_S = 200.0  # the face process's start, and the two minutes after which it gives a job up


def perform(job: Job, config: Config, state: State) -> JobDone:
    with suppress(control.NotRunning):
        done: JobDone = control.ask(state, job, JOB_TIMEOUT_S)
        return done
    return perform_here(job, config, state)


def perform_here(job: Job, config: Config, state: State) -> JobDone:
    from service.pretrained.load import load_networks
    from service.terminal.face_parts import FaceParts
    from service.terminal.face_process import run_job
    from service.terminal.optics import face_devices

    finder = load_networks().finder
    simulated = config.screen.driver == config.camera.driver == "bench"
    clock: Clock = VirtualClock() if simulated else SystemClock()
    with face_devices(config, state, finder, clock) as (camera, display):
        parts = FaceParts(camera, display, finder, lambda *_: Match(None, "unknown"), config, state)
        return run_job(job, parts, clock)


def take_capture(kind: CaptureKind, site: Site, name: str = "") -> Capture:
    return capture_of(perform(Job(secrets.token_hex(8), kind, name), site.config, site.state))


def capture_of(done: JobDone) -> Capture:
    if done.capture is None:
        raise Refusal(done.reason, done.message)
    return done.capture
