"""The entry point of the short-lived process that rebuilds templates and trains the basis."""

import logging
import os
import sys

from models.errors import GatelightError
from service.people.gallery import open_gallery
from service.people.upkeep import rebuild_templates, renew_derived
from service.pretrained.load import SFACE_NAME
from service.store.templates import Templates
from service.terminal.child import join_parent
from service.terminal.log import start_logging


def main() -> None:
    os.nice(19)
    _, site = join_parent()
    start_logging()
    try:
        with site:
            templates = Templates(site.directory)
            # Loading the networks would be most of this process's work, and only a rebuilding needs them.
            if site.config.matching.embedder or templates.made_by_other_than(SFACE_NAME):
                rebuild_templates(open_gallery(site, fetch=False))
            renew_derived(templates)
    except GatelightError as error:
        logging.getLogger(__name__).error("%s", error)
        sys.exit(1)


if __name__ == "__main__":
    main()
