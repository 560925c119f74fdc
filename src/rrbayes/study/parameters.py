"""Validated parameters, from Python values, from text, or from a notebook's parameters cell."""

import ast
import difflib
import inspect
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Any, Self

import pydantic

CELL_HEADING = "# Parameters"
"""The first line of a parameters cell, and of the cell that papermill injects after it."""


def number(value: Any) -> Any:
    """Understand a fraction such as 2/3."""
    if isinstance(value, str) and "/" in value:
        try:
            return float(Fraction(value.replace(" ", "")))
        except (ValueError, ZeroDivisionError):
            raise ValueError("write a number, such as 0.5 or 2/3") from None
    return value


def listed(value: Any) -> Any:
    """Understand `[1, 2]` or `1,2` as text, and a single value as a list of one."""
    if isinstance(value, str):
        return [
            item.strip("'\" ")
            for item in re.split(r"\s*,\s*|(?<!/)\s+(?![/\s])", value.strip("[]() "))
            if item
        ]
    return [value] if isinstance(value, int | float) else value


Number = Annotated[float, pydantic.BeforeValidator(number)]
Numbers = Annotated[tuple[Number, ...], pydantic.BeforeValidator(listed)]


class Parameters(pydantic.BaseModel):
    """Frozen values whose errors name the parameter, its value and the remedy."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )

    def __init__(self, **values: Any) -> None:
        check_names(set(values), set(type(self).model_fields))
        try:
            super().__init__(**{name: None if _says_none(value) else value for name, value in values.items()})
        except pydantic.ValidationError as error:
            raise ValueError("; ".join(map(_describe, error.errors()))) from None

    def but(self, **changes: Any) -> Self:
        """A copy with some values changed."""
        return type(self)(**self.values() | changes)

    def values(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def check_names(given: set[str], known: set[str]) -> None:
    for name in sorted(given - known):
        close = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise ValueError(f"Unknown parameter {name!r}. {hint}The parameters are: {', '.join(sorted(known))}.")


def split(values: Mapping[str, Any], *models: type[Parameters]) -> list[Any]:
    """One instance of each model, from the values of all their fields."""
    check_names(set(values), {name for model in models for name in model.model_fields})
    return [
        model(**{name: values[name] for name in model.model_fields if name in values}) for model in models
    ]


def read(*models: type[Parameters]) -> Any:
    """Validate the calling notebook's parameters. Returns an instance of each model, or of the only one.

    Papermill merely warns of a name it does not know, so the names in the latest parameters cell are
    checked here.
    """
    namespace = inspect.stack(0)[1].frame.f_globals
    cells = [cell for cell in namespace.get("In", []) if cell.startswith(CELL_HEADING)]
    assignments = [
        node for node in ast.parse(cells[-1] if cells else "").body if isinstance(node, ast.Assign)
    ]
    names = {target.id for node in assignments for target in node.targets if isinstance(target, ast.Name)}
    names |= {name for model in models for name in model.model_fields if name in namespace}
    instances = split({name: namespace[name] for name in names}, *models)
    return instances if len(models) > 1 else instances[0]


def _says_none(value: Any) -> bool:
    return isinstance(value, str) and value == "None"


def _describe(error: Mapping[str, Any]) -> str:
    message = error["msg"].removeprefix("Value error, ")
    if not error["loc"]:
        return message
    return f"{error['loc'][0]} = {error['input']!r}: {message[0].lower()}{message[1:]}"
