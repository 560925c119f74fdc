"""Validated parameters, from Python values, from text, or from a notebook's parameters cell."""

import difflib
import inspect
import math
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Any, Self

import pydantic

from rrbayes.study import cells, session

MAX_DENOMINATOR = 1000


def number(value: Any) -> Any:
    """Understand a fraction such as 2/3."""
    if isinstance(value, str) and "/" in value:
        try:
            return float(Fraction(value.replace(" ", "")))
        except ValueError, ZeroDivisionError:
            raise ValueError("write a number, such as 0.5 or 2/3") from None
    return value


def as_text(value: Any) -> str:
    """A value as it could be given on the command line, with 2/3 for 0.6666666666666666."""
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{key}: {as_text(each)}" for key, each in value.items() if each is not None)
            + "}"
        )
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, list | tuple) for item in value)
        return (";" if nested else ",").join(map(as_text, value))
    if not isinstance(value, float) or not math.isfinite(value):
        return str(value)
    short, fraction = f"{value:.15g}", Fraction(value).limit_denominator(MAX_DENOMINATOR)
    return str(fraction) if float(fraction) == value != float(short) else short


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

    def __reduce__(self) -> tuple[Any, ...]:
        """Equal values give equal bytes, whichever were left at their defaults."""
        return _rebuilt, (type(self), {name: getattr(self, name) for name in type(self).model_fields})

    def but(self, **changes: Any) -> Self:
        """A copy with some values changed."""
        return type(self)(**self.values() | changes)

    def values(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def _rebuilt(model: type[Parameters], values: dict[str, Any]) -> Parameters:
    return model.model_construct(**values)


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
    """Validate and state the calling notebook's parameters.

    Returns an instance of each model, or of the only one.
    """
    session.shorten_errors()
    namespace = inspect.stack(0)[1].frame.f_globals
    known = {name for model in models for name in model.model_fields}
    names = cells.inspect(namespace.get("In", []), known)
    check_names(names.injected, known)
    instances = split({name: namespace[name] for name in known if name in namespace}, *models)
    values = {name: value for instance in instances for name, value in instance.values().items()}
    namespace[session.STATED] = values
    given = [f"{name}={as_text(value)}" for name, value in values.items() if value is not None]
    session.state_parameters(given, sorted(names.unused))
    return instances if len(models) > 1 else instances[0]


def _says_none(value: Any) -> bool:
    return isinstance(value, str) and value == "None"


def _describe(error: Mapping[str, Any]) -> str:
    message = error["msg"].removeprefix("Value error, ")
    if not error["loc"]:
        return message
    return f"{error['loc'][0]} = {error['input']!r}: {message[0].lower()}{message[1:]}"
