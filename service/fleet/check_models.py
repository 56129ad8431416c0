"""The entry point of the process that takes in a folder of models and proves that they run."""

import sys
from pathlib import Path

from models.errors import GatelightError
from service.config.matching import MatchingConfig
from service.fleet.payloads import MANIFEST
from service.plugged_embedder import choose_embedder
from service.pretrained.catalogue import CATALOGUE
from service.pretrained.folder import ModelsFolder, models_folder
from service.pretrained.load import load_networks


def check_models(folder: Path) -> None:
    received, own = ModelsFolder(folder), ModelsFolder(models_folder())
    for file in CATALOGUE:
        if (content := received.original(file)) and not own.original(file) and own.make_writable():
            with own.locked():
                own.store_original(file, content)
    networks = load_networks(fetch=False)
    settings = MatchingConfig(embedder=Path(MANIFEST) if (folder / MANIFEST).exists() else None)
    if choose_embedder(settings, folder, networks.embedder) is None:
        sys.exit(networks.warning)


if __name__ == "__main__":
    try:
        check_models(Path(sys.argv[1]))
    except GatelightError as error:
        sys.exit(error.message)
