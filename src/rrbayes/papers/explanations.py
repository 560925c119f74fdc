"""Which alternatives account for the cells that differ, and which cells each would spoil."""

from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from rrbayes.papers import mixed as second_paper
from rrbayes.papers import ordinal as first_paper
from rrbayes.papers.alternatives import ALTERNATIVES, Alternative, ours
from rrbayes.papers.ordinal import Fits
from rrbayes.study import performance
from rrbayes.study.run import Run

UNEXPLAINED = "unexplained"
COSTLY = " (spoils more)"
FITTED = ("ordinal-table6", "ml, x1, mean")
"""The cell that sets the factor of the ordinary probit and logit, which therefore meet it by design."""
GAINS = [f"ordinal-table{number}" for number in first_paper.CONTRASTS]


class Settings(Run):
    """The parameters of the notebook that runs one alternative."""

    alternative: Literal[*ALTERNATIVES] = "log_sigma"  # type: ignore[valid-type]

    @property
    def run(self) -> Run:
        return Run(**self.shared, method=self.method)


@cache
def judged(run: Run) -> dict[str, pd.DataFrame]:
    """Every published cell beside ours, by table."""
    return _tables(run, ours, is_mixed=False) | _tables(run, ours, is_mixed=True)


@cache
def under(key: str, run: Run) -> pd.DataFrame:
    """The cells that an alternative changes, with whether it `accounts` for each, or `spoils` it."""
    alternative = ALTERNATIVES[key]
    fits = _fits(key)
    other = _by_cell(_tables(run, fits, alternative.is_mixed))
    cells = _by_cell(judged(run)).loc[other.index].join(other.add_suffix("_other"))
    holds = (cells["verdict_other"] != "differs") & cells["low_other"].notna()
    if key == "kept_covariates":  # one sample would have served all of a scenario's cells
        single = cells["designs"].map(len) == 1
        failing = set(cells.loc[single & ~holds, "designs"].sum() or ())
        holds &= cells["designs"].map(failing.isdisjoint)
    holds &= _moves_far_enough(cells, alternative, fits, run)
    cells["accounts"] = (cells["verdict"] == "differs") & holds
    cells["spoils"] = (cells["verdict"] == "reproduced") & (cells["verdict_other"] == "differs")
    return cells[(cells["replicated"] != cells["replicated_other"]) & (cells["verdict"] != "reconstructed")]


@cache
def outcome(key: str, run: Run) -> dict[str, int]:
    """Of the cells that it changes: how many are of each verdict, and what becomes of them.

    And the fewest `replicates` behind any of its figures, with its `fits` and those that `failed`.
    """
    arms = (second_paper if ALTERNATIVES[key].is_mixed else first_paper).arms(run)
    own = [rows for arm in arms if (rows := _fits(key)(*arm)) is not None and rows is not ours(*arm)]
    fits, cells = (
        pd.DataFrame([performance.counts(rows[["replicate", "failed"]]) for rows in own]),
        under(key, run),
    )
    tried = cells["verdict"].value_counts().reindex(["differs", "reproduced"], fill_value=0)
    counts = {**cells[["accounts", "spoils"]].sum(), **tried, **fits.sum(), "replicates": fits["fits"].min()}
    return {name: int(count) for name, count in counts.items()}


def ranked(run: Run) -> list[str]:
    """The alternatives, by the cells that they account for less those that they spoil."""
    return sorted(ALTERNATIVES, key=lambda key: outcome(key, run)["spoils"] - outcome(key, run)["accounts"])


@cache
def explained(run: Run) -> dict[str, pd.DataFrame]:
    """`judged`, with the `explanation` of each cell that differs: all that account for it, the best first."""
    names: dict[Any, list[str]] = {}
    for key in ranked(run):
        counts = outcome(key, run)
        for cell in under(key, run).query("accounts").index:
            by_design = " (fitted)" * (cell == FITTED and key.startswith("ordinary_"))
            costly = COSTLY * (counts["spoils"] > counts["accounts"])
            names.setdefault(cell, []).append(ALTERNATIVES[key].name + by_design + costly)
    return {
        table: cells.assign(
            explanation=[
                "; ".join(names.get((table, cell), [UNEXPLAINED])) if verdict == "differs" else ""
                for cell, verdict in zip(_labels(cells), cells["verdict"], strict=True)
            ]
        )
        for table, cells in judged(run).items()
    }


def differing(run: Run) -> pd.DataFrame:
    return _by_cell(explained(run)).query("verdict == 'differs'")


@cache
def _fits(key: str) -> Fits:
    return cache(ALTERNATIVES[key].fits)


def _moves_far_enough(cells: pd.DataFrame, alternative: Alternative, fits: Fits, run: Run) -> Any:
    """With fewer replicates than ours, a range is wider, and a change that did nothing could pass.

    So our own range, moved as far as the alternative moves the figure, must hold the published one too.
    """
    is_fewer = False

    def on_its_data(scenario: Any, estimator: Any) -> pd.DataFrame | None:
        nonlocal is_fewer
        if (theirs := fits(scenario, estimator)) is None:
            return None
        rows = ours(scenario, estimator)
        is_fewer |= len(theirs) < len(rows)
        return rows.head(len(theirs)) if alternative.is_paired else rows

    control = _by_cell(_tables(run, on_its_data, alternative.is_mixed))["replicated"]
    if not is_fewer:
        return True
    offset = 100 * cells.index.get_level_values("table").isin(GAINS)  # a gain is a ratio, less 100
    with np.errstate(all="ignore"):
        factor = (cells["replicated_other"] + offset) / (control + offset)
    return (cells["published"] + offset).between(*((cells[end] + offset) * factor for end in ("low", "high")))


def _tables(run: Run, fits: Fits, is_mixed: bool) -> dict[str, pd.DataFrame]:
    name, tables = ("mixed", second_paper.tables) if is_mixed else ("ordinal", first_paper.tables)
    return {f"{name}-table{number}": cells for number, cells in tables(run, fits).items() if len(cells)}


def _labels(cells: pd.DataFrame) -> list[str]:
    keys = cells.loc[:, :"measure"].to_dict("records")
    return [", ".join(v if isinstance(v, str) else f"{k} = {v}" for k, v in key.items()) for key in keys]


def _by_cell(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    parts = {name: cells.loc[:, "measure":].set_axis(_labels(cells)) for name, cells in tables.items()}
    return pd.concat(parts, names=["table", "cell"])
