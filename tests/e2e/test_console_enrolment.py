"""From the console's order to a face that opens the door, on a lone terminal with the real-time bench."""

import io
import time

import pytest
from PIL import Image

from device.kiosk.layout import Layout
from device.kiosk.view import Mode, View
from drivers.sim.specs import TEN_INCH
from service.lab.demo.broker import free_port
from service.lab.portraits import NAMES
from service.lab.stage import Stage, write_stage
from tests.e2e.terminal import BENCH, RunningTerminal
from tests.e2e.test_faces import NOBODY, visit
from tests.service.console.served import CONFIG, Program, add_accounts, open_site
from tests.waiting import wait_for


@pytest.mark.usefixtures("networks")
def test_reception_enrols_a_visitor_who_gets_in_until_they_are_checked_out(gatelight, state_folder):
    port, layout = free_port(), Layout(TEN_INCH.size_px)
    agree = layout.buttons(View(Mode.CONSENT))[-1].box
    tap = Stage(who=NAMES[0], lux=100, touches=((agree.x / layout.width, agree.y / layout.height),))
    toml = f'{CONFIG}{BENCH}[relay]\ndriver = "bench"\n[console]\nenabled = true\nport = {port}\n'
    with open_site(state_folder, toml) as site:
        add_accounts(site)
        write_stage(state_folder, NOBODY)
        url = f"http://127.0.0.1:{port}"
        with (
            RunningTerminal(gatelight) as terminal,
            Program(url, site, "guard") as guard,
            Program(url, site) as admin,
        ):
            terminal.wait_for_face()
            visitor = guard.change("/visitors/check-in", name="Placeholder")["id"]
            order = guard.change("/visitor/enrol", id=visitor, door="door")

            def tapped_through():
                write_stage(state_folder, tap)
                time.sleep(0.5)
                return guard.read("/command", **order)["finished"]

            wait_for(tapped_through, 180)
            write_stage(state_folder, NOBODY)
            time.sleep(2.5)  # The terminal tries a face again only after seeing it leave.
            assert (outcome := guard.read("/command", **order))["state"] == "done", outcome
            picture = admin.get("/person/face.png", params={"id": visitor}).raise_for_status()
            assert Image.open(io.BytesIO(picture.content)).size == (600, 400)
            assert visit(terminal, Stage(who=NAMES[0]))["reason"] == "granted"
            guard.change("/visitor/check-out", id=visitor)
            assert visit(terminal, Stage(who=NAMES[0]))["reason"] == "expired"
