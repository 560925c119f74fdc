"""A table as the files that a reader can take away: a CSV of plain numbers, and LaTeX."""

import re
from typing import Any, NamedTuple

import pandas as pd

from rrbayes.study.performance import Estimate
from rrbayes.survey import display

NAME_WORDS = 8


class Count(NamedTuple):
    """So many of so many."""

    part: int
    whole: int

    def __str__(self) -> str:
        return f"{self.part:,} of {self.whole:,}"


def name_for(caption: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", caption.lower().partition(". ")[0])[:NAME_WORDS]) or "table"


def as_csv(data: pd.DataFrame, indexed: bool) -> str:
    """An `Estimate` takes a second column for its error, and a `Count` for its whole."""
    columns: list[pd.Series] = []
    for name, cells in data.items():
        name = " ".join(map(str, name)).strip() if isinstance(name, tuple) else name
        columns.append(
            cells.map(lambda cell: cell[0] if isinstance(cell, Estimate | Count) else cell).rename(name)
        )
        for kind, second in ((Estimate, "mcse"), (Count, "out of")):
            if any(isinstance(cell, kind) for cell in cells):
                seconds: list[Any] = [cell[1] if isinstance(cell, kind) else None for cell in cells]
                columns.append(pd.Series(seconds, cells.index, name=f"{name} {second}"))
    return display.as_csv(pd.concat(columns, axis=1), indexed)
