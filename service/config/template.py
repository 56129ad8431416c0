"""The commented config that `gatelight init` writes, made from the model so that it cannot go stale."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from device.field_docs import field_docs
from models.errors import Refusal
from service.config.root import Config

WIDTH = 100
PREFACE = """\
# Gatelight's settings. Each is shown switched off, with its default if it has one. To change one,
# remove the # before it and give the value. Then restart the service and run `gatelight doctor`.
"""


def write_template(path: Path) -> None:
    text = template()
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        remedy = "To see every setting, write a second file with --config FILE."
        raise Refusal("config_exists", f"{path} exists, and was left as it is. {remedy}") from None


def template(model: type[BaseModel] = Config) -> str:
    return PREFACE + "\n".join(_body(model, "", switched_on=True)) + "\n"


def _body(model: type[BaseModel], prefix: str, switched_on: bool) -> Iterator[str]:
    tables, docs = {}, field_docs(model)
    for name, field in model.model_fields.items():
        if table := _table_in(field.annotation):
            tables[name] = table, field
        else:
            yield from _setting(name, field, docs.get(name))
    # Repeated tables come last, where keys whose header was left switched off are an error, not another's.
    for name, (table, field) in sorted(tables.items(), key=lambda item: _repeats(item[1][1].annotation)):
        present = switched_on and field.annotation is table and not field.is_required()
        header = f"[[{prefix}{name}]]" if _repeats(field.annotation) else f"[{prefix}{name}]"
        yield from ("", "", header if present else f"#{header}")
        yield from _comment(docs.get(name) or table.__doc__)
        if not present:
            yield f"# Remove the # before {header} too."
        yield from _body(table, f"{prefix}{name}.", present)


def _setting(name: str, field: FieldInfo, doc: str | None) -> Iterator[str]:
    yield ""
    yield from _comment(doc)
    if get_origin(field.annotation) is Literal:
        yield from _comment("One of: " + ", ".join(map(_toml, get_args(field.annotation))))
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    if default is not None:
        yield f"#{name} = {_toml(default)}"
    elif field.examples:
        yield f"#{name} = {_toml(field.examples[0])}  # an example"
    else:
        yield f"#{name} ="


def _comment(text: str | None) -> list[str]:
    words = " ".join((text or "").split())
    return textwrap.wrap(words, WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _toml(value: object) -> str:
    match to_jsonable_python(value):
        case dict() as table:
            return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in table.items()) + "}"
        case list() as items:
            return "[" + ", ".join(map(_toml, items)) + "]"
        case scalar:
            return json.dumps(scalar, ensure_ascii=False)


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def _repeats(annotation: Any) -> bool:
    return get_origin(annotation) in (tuple, list) or any(map(_repeats, get_args(annotation)))
