"""The pretrained networks, loaded."""

from dataclasses import dataclass

from models.face.embedder import OnnxEmbedder
from models.face.finder import FaceFinder


@dataclass(frozen=True)
class Networks:
    finder: FaceFinder
    embedder: OnnxEmbedder | None
    warning: str | None = None  # why there is no embedder, with the remedy, for commands to print
