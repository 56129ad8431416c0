"""Reading a TOML file into a validated model, with errors that an installer can act on."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from models.errors import SetupError
from service.config.root import Config

MAX_BYTES = 4_000_000

Model = TypeVar("Model", bound=BaseModel)


def load_config(path: Path, *, required: bool = False) -> Config:
    return read_toml(path, Config) if required or path.exists() else Config.model_construct()


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise SetupError("bad_config", f"{path} is over {MAX_BYTES:,} bytes. Is it the right file?")
        return model.model_validate(tomllib.loads(raw.decode("utf-8-sig")))
    except OSError as error:
        raise SetupError("bad_config", f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise SetupError("bad_config", f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Text needs straight quotes, and true and false are lower case."
        raise SetupError("bad_config", f"{path} is not valid TOML: {error}. {remedy}") from error
    except ValidationError as error:
        problems = "; ".join(_explain(problem, model) for problem in error.errors()[:10])
        raise SetupError("bad_config", f"{path}: {problems}. Correct it and try again.") from error


def _explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(problem["loc"][-1]).lower(), sorted(_keys(model)), n=1)
        hint = f" here ({close[0]} is, in its own table)" if close == [problem["loc"][-1]] else ""
        hint = hint or (f" (did you mean {close[0]}?)" if close else "")
        return f"{where} is not a known key{hint}"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{where}: {message}" if where else message


def _keys(annotation: Any) -> set[str]:
    """Every key at any depth below a type."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return set(fields).union(*(_keys(field.annotation) for field in fields.values()))
    return set().union(*map(_keys, get_args(annotation)))
