"""The base of validated values, and the kinds of text that they hold."""

import unicodedata
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from device.field_docs import field_docs
from models.errors import Refusal


def _describe_fields(schema: dict[str, Any], kind: type[BaseModel]) -> None:
    for name, doc in field_docs(kind).items():
        schema["properties"].get(kind.model_fields[name].alias or name, {}).setdefault("description", doc)


class Record(BaseModel):
    """Immutable, with unknown keys refused. A field's docstring is its description."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, json_schema_extra=_describe_fields
    )

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """Build from a user's input, refusing it in plain words."""
        try:
            return cls(**fields)
        except ValidationError as error:
            problems = (
                " ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
                for problem in error.errors()
            )
            raise Refusal("invalid", f"Not accepted: {'; '.join(problems)}.") from error

    def changed(self, **fields: Any) -> Self:
        return self.checked(**(dict(self) | fields))


def tidy(text: str) -> str:
    """One spelling for text that looks the same: composed accents, no outer spaces."""
    return unicodedata.normalize("NFC", text).strip()


def _one_line(text: str) -> str:
    if not text.isprintable() and any(
        unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in text
    ):
        raise ValueError("must be one line, without control characters")
    return tidy(text)


def _filled(text: str) -> str:
    if not text:
        raise ValueError("must not be empty")
    return text


def _slug(text: str) -> str:
    if not (text.isascii() and text.replace("-", "").replace("_", "").isalnum()):
        raise ValueError("may hold only the letters a to z, digits, - and _, as it is part of MQTT topics")
    return text


Text = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
Identifier = Annotated[str, Field(max_length=100), AfterValidator(_one_line), AfterValidator(_filled)]
Label = Annotated[Identifier, AfterValidator(str.lower)]  # a group or schedule: Staff is staff
Slug = Annotated[str, Field(max_length=64), AfterValidator(_slug)]
