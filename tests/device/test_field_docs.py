from pydantic import Field

from device.record import Record


class Base(Record):
    kept: int = 0
    """Inherited."""
    redeclared: int = 0
    """Lost."""


class Derived(Base):
    redeclared: int = 1
    stated: int = Field(0, description="Stated.")
    wrapped: int = Field(0, alias="from")
    """Two
    lines."""
    last: int = 0


def test_docstrings_become_descriptions_in_a_schema():
    fields = Derived.model_json_schema()["properties"]
    described = {name: field["description"] for name, field in fields.items() if "description" in field}
    assert described == {"kept": "Inherited.", "stated": "Stated.", "from": "Two\nlines."}
