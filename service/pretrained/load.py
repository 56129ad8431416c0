"""Loads the networks from the models folder."""

from models.errors import SetupError
from models.export.runtime import open_session
from models.face.detector import Detector
from models.face.embedder import OnnxEmbedder
from models.face.finder import FaceFinder
from models.face.mesh import MeshFitter
from models.face.networks import Networks
from service.pretrained.catalogue import DETECTOR, MESH, SFACE
from service.pretrained.fetch import Download, prepare
from service.pretrained.folder import models_folder

SFACE_NAME = "sface-2021dec"  # for the float and the int8 form alike: their templates are interchangeable
_WITHOUT_SFACE = (
    "Until then, only people enrolled at the terminal's screen are recognised, and photos are refused."
)


def load_networks(fetch: bool = True) -> Networks:
    """With `fetch=False` nothing is downloaded. Raises SetupError if faces cannot even be found."""
    folder = models_folder()
    download = Download.UNLESS_IT_JUST_FAILED if fetch else Download.NEVER
    detector, mesh = (open_session(prepare(file, folder, download)) for file in (DETECTOR, MESH))
    finder = FaceFinder(Detector(detector), MeshFitter(mesh))
    try:
        sface = prepare(SFACE, folder, download)
    except SetupError as error:
        return Networks(finder, None, f"{error.message} {_WITHOUT_SFACE}")
    return Networks(finder, OnnxEmbedder(SFACE_NAME, sface))
