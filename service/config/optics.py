"""The [screen] and [camera] tables."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from service.config.section import Section

Millimetres = Annotated[float, Field(ge=-1000, le=1000)]
Pixels = Annotated[int, Field(ge=240, le=4096)]
Rotation = Literal[0, 90, 180, 270]


class ScreenConfig(Section):
    driver: Literal["kmsdrm", "desktop", "bench", "none"] = "kmsdrm"
    """kmsdrm: the whole screen, with no desktop. desktop: under X11, Wayland, macOS or Windows.
    bench: simulated. none: a door with cards only."""

    output: int = Field(0, ge=0, le=7)
    """Which screen, if there are several."""

    window_px: tuple[Pixels, Pixels] | None = None
    """On a desktop, a window of this width and height instead of the whole screen."""

    rotation: Rotation = 0
    """Degrees to turn the picture clockwise, for a panel that is mounted on its side."""

    width_mm: float = Field(217, ge=50, le=2000)
    """Width of the picture, as the visitor sees it."""

    height_mm: float = Field(136, ge=50, le=2000)
    """Height of the picture, as the visitor sees it."""

    nits: float = Field(400, ge=50, le=5000)
    """Luminance of white, from the panel's data sheet. Keep the backlight at full brightness."""

    touch_to_start: bool = False
    """Flash only after the visitor taps the screen."""


class CameraConfig(Section):
    driver: Literal["picamera2", "opencv", "bench", "none"] = "picamera2"
    """picamera2: a Raspberry Pi camera. opencv: a USB camera or a video stream. bench: simulated.
    none: no faces, only the PIN pad and results on the screen."""

    source: Annotated[int, Field(ge=0, le=63)] | Annotated[str, Field(min_length=1, max_length=2000)] = 0
    """The camera's number or, for opencv, a device's path or a stream's URL."""

    size_px: tuple[Pixels, Pixels] = (640, 480)
    """Width and height of the frames to ask for."""

    field_of_view_deg: float | None = Field(None, ge=20, le=130)
    """The angle that a frame spans from side to side, before any rotation.
    Only an official Pi module, or a trial on a desktop, may leave it unset.
    Too small an angle lets prints pass."""

    rotation: Rotation = 0
    """Degrees to turn each frame clockwise, so that faces are upright."""

    offset_mm: tuple[Millimetres, Millimetres] = (0, -78)
    """The camera's place from the screen's centre: right and down, as the visitor sees it."""

    mains_hz: Literal[50, 60] = 50
    """The mains frequency. A Pi camera keeps in step with lamps that flicker at twice this."""

    mirrored: bool | None = None
    """Whether the camera delivers a mirror image. Unset: as `gatelight calibrate screen` found, else no."""

    lag_ms: float | None = Field(None, ge=0, le=600)
    """The delay from screen to camera. Unset: measured, and kept up to date by each live attempt."""

    @model_validator(mode="after")
    def _source_suits_driver(self) -> Self:
        if self.driver == "picamera2" and isinstance(self.source, str):
            raise ValueError('source must be a number for picamera2; a path or a URL needs driver = "opencv"')
        return self
