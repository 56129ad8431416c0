"""The docstrings under a class's fields.

Pydantic can collect them as each class is defined, but that would add a seventh to a command's start.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic import BaseModel


def field_docs(kind: type[BaseModel]) -> dict[str, str]:
    """By the field's name, inherited ones too. A field that is declared again loses the earlier text."""
    declared = {
        name: doc
        for base in reversed(kind.__mro__)
        if BaseModel in base.__mro__[1:]
        for name, doc in _classes_in(base.__module__).get(base.__name__, {}).items()
    }
    return {name: doc for name, doc in declared.items() if doc and name in kind.model_fields}


@cache
def _classes_in(module: str) -> dict[str, dict[str, str]]:
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {each.name: _fields_of(each) for each in statements if isinstance(each, ast.ClassDef)}


def _fields_of(definition: ast.ClassDef) -> dict[str, str]:
    docs = {}
    for pair in pairwise([*definition.body, None]):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(doc))):
                docs[name] = inspect.cleandoc(doc)
            case ast.AnnAssign(ast.Name(name)), _:
                docs[name] = ""
    return docs
