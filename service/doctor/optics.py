"""Checks of the screen, the camera and the light. Nothing flashes, and no face is needed."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from device.link import Job
from models.errors import GatelightError
from service.doctor.finding import Finding
from service.site import Site
from service.terminal.jobs import perform

SCREEN_REASONS = ("no_screen", "screen_lost")
FRAME_TIMEOUT_S = 5.0
DARK_BELOW, BLINDED_ABOVE = 0.01, 0.9  # of full scale
_MEASURE = "To measure it, stand at the screen and run `gatelight calibrate screen`."


def check_optics(site: Site, running: bool) -> Iterator[Finding]:
    """The running terminal lends its devices; otherwise they are opened here."""
    config = site.config
    if config.screen.driver == "none":
        for check in ("screen", "camera", "light"):
            yield Finding(check, "skipped", 'screen.driver is "none", so this door takes no faces.')
        return
    if config.camera.driver == "none":
        yield _screen_alone(site, running, None)
        for check in ("camera", "light"):
            yield Finding(check, "skipped", 'camera.driver is "none", so this door takes no faces.')
        return
    try:
        done = perform(Job(secrets.token_hex(8), "self_test"), config, site.state)
        if done.findings is None:
            raise GatelightError(done.reason, done.message)
    except GatelightError as error:
        yield _screen_alone(site, running, error)
        yield _camera_alone(site, running, error)
        yield Finding("light", "skipped", "This needs the screen, the camera and the models.")
        return
    findings: Mapping[str, Any] = done.findings
    yield Finding("screen", "ok", f"It is drawn at {findings['refresh_hz']:g} Hz.")
    width, height = findings["camera_px"]
    summary = f"It gives {width}x{height} at {findings['frames_per_s']:.0f} frames/s."
    warnings = findings["warnings"]
    yield Finding("camera", "warning" if warnings else "ok", " ".join([summary, *warnings]))
    yield judge_light(findings)


def judge_light(findings: Mapping[str, Any]) -> Finding:
    brightness, lux = findings["brightness"], findings["room_lux"]
    if brightness < DARK_BELOW:
        message = "The picture is black. Uncover the lens, or light the spot enough for a face to be found."
        return Finding("light", "warning", message, "too_dark")
    if brightness > BLINDED_ABOVE:
        message = "The camera is blinded. Turn it away from the sun or the lamp, or shade it."
        return Finding("light", "failed", message, "too_bright")
    if lux is None:
        return Finding("light", "warning", f"The room's light is unknown until a face is seen. {_MEASURE}")
    reliable_lux = findings["reliable_lux"]
    message = f"The last face had about {lux:.0f} lux on it; this screen is reliable to {reliable_lux:.0f}."
    if lux <= reliable_lux:
        return Finding("light", "ok", message)
    message += " Shade the spot, or fit a larger or brighter screen."
    return Finding("light", "warning" if lux < findings["refused_lux"] else "failed", message, "too_bright")


def _screen_alone(site: Site, running: bool, error: GatelightError | None) -> Finding:
    from service.terminal.optics import open_display

    if error and error.reason in SCREEN_REASONS:
        return Finding.failure("screen", error)
    if running:
        return Finding("screen", "skipped", "The running terminal has it, and reports any fault in it.")
    if site.config.screen.driver == "bench":
        return Finding("screen", "skipped", "It is simulated.")
    try:
        with closing(open_display(site.config.screen)) as display:
            return Finding("screen", "ok", "It opens, at {}x{}.".format(*display.size_px))
    except GatelightError as own_error:
        return Finding.failure("screen", own_error)


def _camera_alone(site: Site, running: bool, error: GatelightError) -> Finding:
    """One visit to the door should show every fault, so the camera is tried even if the rest has failed."""
    from service.terminal.optics import open_camera

    if error.reason not in (*SCREEN_REASONS, "model_missing"):
        return Finding.failure("camera", error)
    if running or (camera := open_camera(site.config)) is None:
        return Finding("camera", "skipped", "Mend the screen or the models first.")
    try:
        with closing(camera):
            frame = camera.read(FRAME_TIMEOUT_S)
    except GatelightError as own_error:
        return Finding.failure("camera", own_error)
    if frame is None:
        return Finding("camera", "failed", "It opens, but sends no picture. Reseat its cable.", "no_camera")
    return Finding("camera", "ok", "It gives {1}x{0} pictures.".format(*frame.pixels.shape))
