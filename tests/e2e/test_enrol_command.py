"""`gatelight enrol` without files, with a visitor on the bench."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from device.kiosk.layout import Layout
from device.kiosk.view import Mode, View
from drivers.sim.specs import TEN_INCH
from service.lab.portraits import NAMES
from service.lab.stage import Stage, write_stage
from tests.e2e.terminal import BENCH


@pytest.mark.usefixtures("networks")
def test_someone_who_agrees_on_the_screen_is_enrolled_from_the_camera(gatelight, state_folder):
    layout = Layout(TEN_INCH.size_px)
    agree = layout.buttons(View(Mode.CONSENT))[-1].box
    tap = Stage(who=NAMES[0], lux=100, touches=((agree.x / layout.width, agree.y / layout.height),))
    gatelight.configure(BENCH)
    with ThreadPoolExecutor() as pool:
        enrolling = pool.submit(gatelight.json, "enrol", "a", "--consent", "--name", "Ann")
        while not enrolling.done():
            write_stage(state_folder, tap)
            time.sleep(0.05)
    assert enrolling.result() == [{"file": None, "id": "a", "enrolled": True, "reason": "enrolled"}]
    assert [(one["name"], one["face"]) for one in gatelight.json("people", "list")] == [("Ann", "lit")]
