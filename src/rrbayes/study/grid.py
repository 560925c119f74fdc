"""A study's scenarios, from the grid that a user gives."""

import json
import math
from collections.abc import Iterable, Mapping, Sized
from itertools import islice, product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rrbayes.study.parameters import as_text

MAX_SCENARIOS = 10_000
ROW_COLUMNS = (
    "method",
    "replicate",
    "term",
    "truth",
    "estimate",
    "lower",
    "upper",
    "failed",
    "error",
    "seed",
)
RESERVED = (*ROW_COLUMNS, "measure", "value", "mcse", "fits", "baseline", "rng")


class Level(NamedTuple):
    value: Any
    plain: Any
    """What JSON can hold of it, with 1 and 1.0 alike: the value itself, or the user's name for it."""
    is_named: bool = False

    @property
    def label(self) -> Any:
        if isinstance(self.plain, list):
            return as_text(self.plain)
        return self.value if isinstance(self.value, float) and not self.is_named else self.plain


class Point(NamedTuple):
    """One scenario."""

    values: dict[str, Any]
    labels: dict[str, Any]
    key: str
    """The same whatever else the grid holds, and in whatever order."""
    has_names: bool

    @classmethod
    def of(cls, levels: Mapping[str, Level]) -> Point:
        return cls(
            {name: level.value for name, level in levels.items()},
            {name: level.label for name, level in levels.items()},
            json.dumps({name: level.plain for name, level in levels.items()}, sort_keys=True),
            any(level.is_named for level in levels.values()),
        )

    def __str__(self) -> str:
        return describe(self.labels)


def describe(labels: Mapping[Any, Any]) -> str:
    return ", ".join(f"{name}={as_text(label)}" for name, label in labels.items())


def points(grid: Any) -> list[Point]:
    """Every combination of a dictionary's values, or one scenario for each dictionary of a list."""
    if grid is None or isinstance(grid, Mapping):
        axes = {name: _levels(name, values) for name, values in (grid or {}).items()}
        _check_size(math.prod(map(len, axes.values())))
        found = [Point.of(dict(zip(axes, levels, strict=True))) for levels in product(*axes.values())]
    elif isinstance(grid, list | tuple) and grid and all(isinstance(each, Mapping) for each in grid):
        _check_size(len(grid))
        if any(set(each) != set(grid[0]) for each in grid):
            raise ValueError(f"Every scenario of grid must have the first one's names: {list(grid[0])}.")
        found = [Point.of({name: _level(name, each[name]) for name in grid[0]}) for each in grid]
    else:
        raise ValueError(
            f"grid is {grid!r:.80}, but must be a dictionary such as {{'n': [125, 375]}}, or a list of "
            "dictionaries with one scenario each."
        )
    for name in found[0].values:
        if not isinstance(name, str) or name in RESERVED:
            hint = "Run the study with each seed, and pool them" if name == "seed" else "Choose another name"
            raise ValueError(f"grid has {name!r}, but needs names other than {', '.join(RESERVED)}. {hint}.")
    seen: set[object] = set()
    for point in found:
        if not seen.isdisjoint(marks := (point.key, tuple(point.labels.values()))):
            raise ValueError(f"grid has the scenario {point} twice. Give each value once.")
        seen.update(marks)
    return found


def _levels(name: str, values: Any) -> list[Level]:
    if isinstance(values, Mapping):
        levels = [Level(value, _plain(name, label), True) for label, value in values.items()]
    elif isinstance(values, Iterable) and not isinstance(values, str):
        _check_size(len(values) if isinstance(values, Sized) else 0)
        levels = [_level(name, value) for value in islice(values, MAX_SCENARIOS + 1)]
    else:
        levels = [_level(name, values)]
    if not levels:
        raise ValueError(f"grid gives {name!r} no values.")
    return levels


def _level(name: str, value: Any) -> Level:
    return Level(value.item() if isinstance(value, np.generic) else value, _plain(name, value))


def _plain(name: str, value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [_plain(name, item) for item in value]
    if isinstance(value, Real) and not math.isnan(value):
        # Rounded, so that the 0.30000000000000004 of a range is the 0.3 that someone else typed.
        number = float(f"{float(value):.12g}")
        return int(number) if number.is_integer() else number
    raise ValueError(
        f"grid gives {name!r} the value {value!r:.60}, but a table can show only numbers, text and lists. "
        f"Name each value, as in {{{name!r}: {{'first': ..., 'second': ...}}}}."
    )


def _check_size(count: int) -> None:
    if count > MAX_SCENARIOS:
        raise ValueError(f"grid has {count:,} scenarios, but the limit is {MAX_SCENARIOS:,}.")
