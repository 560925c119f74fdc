"""A column that counts respondents, which must not be one of sampling weights."""

import numpy as np
import pandas as pd

from rrbayes.data.columns import cell, numbers
from rrbayes.data.design import Design, column_of

MAX_RESPONDENTS = 1_000_000_000
SUSPECT_ROWS, SUSPECT_MEDIAN = 20, 10
"""Fewer rows are no sample, and smaller counts are those of a table with many cells."""


def read(data: pd.DataFrame, weights: str | None) -> np.ndarray:
    if weights is None:
        return np.ones(len(data))
    if not isinstance(weights, str):
        raise ValueError(f"weights must be a column's name, not a {type(weights).__name__}.")
    column = column_of(data, weights)
    values = numbers(column)
    wrong = (values < 0) | (values % 1 > 0)
    if wrong.any():
        raise ValueError(
            f"{cell(column, wrong)}, but weights must be counts of respondents: 0, 1, 2, ... "
            f"{_if_sampling(weights)}"
        )
    if np.nansum(values) > MAX_RESPONDENTS:
        raise ValueError(
            f"The weights in {weights!r} sum to over {MAX_RESPONDENTS:,}: they must be counts. "
            f"{_if_sampling(weights)}"
        )
    return values


def refuse_sampling_weights(data: pd.DataFrame, weights: str, counts: np.ndarray, design: Design) -> None:
    """Large counts are believed only if the rows form a table, by the model's columns or by all of them."""
    counts, outcome = counts[design.kept], list(design.formula.outcome.columns)
    if len(counts) < SUSPECT_ROWS or np.median(counts) < SUSPECT_MEDIAN:
        return
    rows = data[design.kept].drop(columns=weights)
    cells = pd.DataFrame({name: column for name, column in design.rows.items() if name != weights})
    if not (_is_table(cells, outcome) or _is_table(rows, outcome)):
        raise ValueError(
            f"The weights in {weights!r} look like sampling weights: they would make {counts.sum():,.0f} "
            f"respondents of {len(counts):,} rows that do not form a frequency table, and the intervals "
            f"about {np.sqrt(counts.mean()):,.0f} times too short. {_if_sampling(weights)} If they do count "
            "respondents, set weights_are_counts."
        )


def _is_table(rows: pd.DataFrame, outcome: list[str]) -> bool:
    """A table lists a kind of respondent once for each answer. A sample has one row for it, or very many."""
    kinds, answers = (
        pd.util.hash_pandas_object(part.assign(_=0).astype(str), index=False).to_numpy()
        for part in (rows.drop(columns=outcome), rows[outcome])
    )
    cells = pd.DataFrame({"kind": kinds, "answer": answers})
    return cells.duplicated().mean() < 0.1 and cells["kind"].duplicated(keep=False).mean() > 0.8


def _if_sampling(weights: str) -> str:
    return (
        f"For sampling weights give sampling=Sampling(weights={weights!r}), or sampling_weights in the "
        "command or notebook."
    )
