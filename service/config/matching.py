"""How sure the terminal must be of a face."""

from pathlib import Path

from pydantic import Field

from service.config.section import Section


class MatchingConfig(Section):
    false_accept_rate: float = Field(1e-4, ge=1e-8, le=1e-2)
    """The chance that one attempt by a stranger is taken for anyone enrolled. Thresholds follow from it."""

    embedder: Path | None = None
    """The manifest of another ONNX embedder to use in place of SFace; see `gatelight calibrate matcher`."""
