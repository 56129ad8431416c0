"""The face process's entry point."""

import logging
import os
import threading
import time
from contextlib import suppress

from device.link import Fault
from device.storage import StorageError
from drivers.clock import SystemClock
from models.errors import GatelightError
from service.people.gallery import Gallery, open_gallery
from service.terminal.child import join_parent
from service.terminal.face_parts import FaceParts
from service.terminal.face_process import run_face_process
from service.terminal.log import start_logging
from service.terminal.optics import face_devices

REFRESH_EVERY_S = 1.0


def main() -> None:
    connection, site = join_parent()
    start_logging()
    try:
        gallery = open_gallery(site, fetch=False)
        if gallery.warning:
            logging.getLogger(__name__).warning("%s", gallery.warning)
        gallery.refresh()
        threading.Thread(target=_keep_fresh, args=(gallery,), name="gallery", daemon=True).start()
        with face_devices(site.config, site.state, gallery.finder, SystemClock()) as (camera, display):
            parts = FaceParts(camera, display, gallery.finder, gallery.identify, site.config, site.state)
            run_face_process(connection, parts)
    except GatelightError as error:
        connection.send(Fault(error.reason, error.message))


def _keep_fresh(gallery: Gallery) -> None:
    """Take in changes between visitors, so that no visitor waits for them."""
    while True:
        time.sleep(REFRESH_EVERY_S)
        with suppress(StorageError):  # The next attempt meets it too, and reports it.
            gallery.refresh()


if __name__ == "__main__":
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    main()
