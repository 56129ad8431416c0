"""`scan.json` and `rig.json`: their keys, and the checks that name a bad calibration."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from models.capture import Transfer
from models.errors import Refusal
from models.fringe.soundness import check_rig
from models.scan import DISTORTION_TERMS, Distortion, Rig, RigCamera, RigProjector

MAX_JSON_BYTES = 1_000_000
MAX_SIDE_PX = 8192
MAX_FRAMES = 64
MAX_DEVICES = 4

_Number = Annotated[float, Field(ge=-1e12, le=1e12)]
_Vector = tuple[_Number, _Number, _Number]
_Row = tuple[_Number, _Number, _Number, _Number]
_Name = Annotated[str, Field(max_length=255)]
_Side = Annotated[int, Field(ge=32, le=MAX_SIDE_PX)]


class _Keys(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Camera(_Keys):
    size: tuple[_Side, _Side]
    K: tuple[_Vector, _Vector, _Vector]
    dist: list[_Number] = []
    R: tuple[_Vector, _Vector, _Vector]
    t_mm: _Vector
    transfer: Transfer = "linear"

    @field_validator("dist", "t_mm", mode="before")
    @classmethod
    def _flatten(cls, value: Any) -> Any:
        """OpenCV hands these out as a matrix of one row or one column."""
        if isinstance(value, list) and all(isinstance(row, list) for row in value):
            return [number for row in value for number in row]
        return value

    @field_validator("dist")
    @classmethod
    def _known_model(cls, value: list[float]) -> list[float]:
        if len(value) not in (0, 4, 5, 8, 12, 14):
            raise ValueError("OpenCV's lens models have 4, 5, 8, 12 or 14 coefficients")
        return value

    def build(self) -> RigCamera:
        K, dist, R, t_mm = (np.array(v, float) for v in (self.K, self.dist or [0] * 5, self.R, self.t_mm))
        return RigCamera(self.size, K, dist, R, t_mm, self.transfer)


class _Distortion(_Keys):
    low: _Vector
    high: _Vector
    coefficients: list[_Number] = Field(min_length=len(DISTORTION_TERMS), max_length=len(DISTORTION_TERMS))

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("low must be below high")
        return self


class _Projector(_Keys):
    P: tuple[_Row, _Row]
    distortion: _Distortion | None = None
    gamma: float | None = Field(None, ge=0.25, le=4)
    period_px: float | None = Field(None, ge=4, le=MAX_SIDE_PX)
    centre_mm: _Vector | None = None

    def build(self) -> RigProjector:
        lens = self.distortion
        distortion = Distortion(*map(np.array, (lens.low, lens.high, lens.coefficients))) if lens else None
        centre_mm = None if self.centre_mm is None else np.array(self.centre_mm)
        return RigProjector(np.array(self.P), distortion, self.gamma, self.period_px, centre_mm)


class SequenceKeys(_Keys):
    projector: _Name
    camera: _Name
    files: list[_Name] = Field(min_length=3, max_length=MAX_FRAMES)
    shifts_rad: list[_Number]
    repeat: _Name | None = None

    @model_validator(mode="after")
    def _a_shift_for_each_file(self) -> Self:
        if len(self.files) != len(self.shifts_rad):
            raise ValueError(f"there are {len(self.files)} files but {len(self.shifts_rad)} shifts_rad")
        if all(shift == round(shift) for shift in self.shifts_rad) and np.ptp(self.shifts_rad) >= 90:
            raise ValueError("shifts_rad looks like degrees; give radians")
        return self


class RigKeys(_Keys):
    format: Literal[1] = 1
    depth_mm: tuple[_Number, _Number]
    cameras: dict[str, _Camera] = Field(min_length=1, max_length=MAX_DEVICES)
    projectors: dict[str, _Projector] = Field(max_length=MAX_DEVICES)

    def build(self) -> Rig:
        cameras = {name: camera.build() for name, camera in self.cameras.items()}
        rig = Rig(cameras, {name: each.build() for name, each in self.projectors.items()}, self.depth_mm)
        check_rig(rig)
        return rig


class ScanKeys(RigKeys):
    sequences: list[SequenceKeys] = Field(min_length=1, max_length=MAX_DEVICES**2)

    @model_validator(mode="after")
    def _known_devices(self) -> Self:
        for number, sequence in enumerate(self.sequences, 1):
            for kind, name, known in [
                ("camera", sequence.camera, [*self.cameras]),
                ("projector", sequence.projector, [*self.projectors]),
            ]:
                if name not in known:
                    raise ValueError(f"sequence {number} names the {kind} {name!r}, which has no calibration")
        return self


Keys = TypeVar("Keys", bound=RigKeys)


def read_keys(path: Path, model: type[Keys]) -> Keys:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise Refusal("bad_scan", f"{path} is over {MAX_JSON_BYTES:,} bytes. Is it the right file?")
    try:
        return model.model_validate_json(path.read_bytes().decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Refusal("bad_scan", f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except ValidationError as error:
        problems = error.errors()[:5]
        lines = [
            f"{'.'.join(map(str, each['loc']))}: {each['msg'].removeprefix('Value error, ')}".removeprefix(
                ": "
            )
            for each in problems
        ]
        calibration = {"cameras", "projectors", "depth_mm"}.intersection(problems[0]["loc"][:1])
        reason = "bad_calibration" if calibration else "bad_scan"
        raise Refusal(reason, f"{path}: {'; '.join(lines)}. Correct it and try again.") from error


def rig_keys(rig: Rig) -> dict[str, Any]:
    """The rig as plain JSON values."""

    def plain(value: object) -> object:
        if isinstance(value, RigCamera | RigProjector | Distortion):
            return {key: plain(each) for key, each in vars(value).items() if each is not None}
        return value.tolist() if isinstance(value, np.ndarray) else value

    return {
        "format": 1,
        "depth_mm": rig.depth_mm,
        "cameras": {name: plain(camera) for name, camera in rig.cameras.items()},
        "projectors": {name: plain(projector) for name, projector in rig.projectors.items()},
    }
