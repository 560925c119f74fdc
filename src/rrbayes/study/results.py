"""What a simulation study returns: its rows, and the measures, comparisons and plots that they give."""

import os
from collections.abc import Iterator, Mapping
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.writing import write_atomically
from rrbayes.study import performance
from rrbayes.study.formats import MAX_SHOWN, as_csv, summary
from rrbayes.study.grid import Point, describe
from rrbayes.study.parameters import as_text
from rrbayes.study.performance import Estimate
from rrbayes.study.replicates import Study, isolated
from rrbayes.survey import display
from rrbayes.survey.arguments import check_choice

MEASURES = ("mean", "median", "bias", "mse", "rmse", "median_mse", "length", "coverage", "power")
PAIRED = ("bias", "mse", "median_mse", "length", "coverage", "power")


class Results:
    """What `simulate` and `pool` return. Print it for a table of the main measures."""

    rows: pd.DataFrame
    """One per scenario, method, replicate and term: the grid's columns, then `method`, `replicate`, `term`,
    `truth`, `estimate`, `lower`, `upper`, `failed`, `error`, `seed`, and any other numbers of the methods."""

    def __init__(self, rows: pd.DataFrame, study: Study | None = None, resumed: int = 0) -> None:
        self.rows, self._study, self._resumed = rows, study, resumed
        if rows["term"].isna().any():
            self.rows = _with_every_term(rows, self.grid)

    @property
    def grid(self) -> list[str]:
        """The names of the columns that describe a scenario."""
        names = self.rows.columns.tolist()
        return names[: names.index("method")]

    @property
    def varying(self) -> list[str]:
        """Those of them that have more than one value."""
        return [name for name in self.grid if self.rows[name].nunique(dropna=False) > 1]

    def performance(self, null: float = 0.0) -> pd.DataFrame:
        """A row per scenario, method, term and measure: its `value`, `mcse`, and how many `fits` `failed`.

        A fit with no estimate or interval is counted as failed, and left out of the measures that need one.
        A fit that only failed its checks is counted, and stays in. `power` is the share of intervals that
        exclude `null`.
        """
        scores, flagged = performance.scores(self.rows, null), self.rows["failed"].to_numpy(bool)
        firsts, cells = [], []
        for rows in self._groups("method", "term"):
            own = {name: values[rows] for name, values in scores.items()}
            found = performance.summarized(own)
            for measure in filter(found.__contains__, MEASURES):
                lacking = np.isnan(own.get(measure, own["mean"]))
                # A method that gives no intervals at all has not failed for that.
                failed = flagged[rows] | (lacking & ~lacking.all())
                firsts.append(rows[0])
                cells.append((measure, *found[measure], len(rows), int(failed.sum())))
        return self._table(firsts, ["method", "term"], cells, ["measure", "value", "mcse", "fits", "failed"])

    def estimate(self, measure: str, **where: Any) -> Estimate:
        """One figure of `performance()`, with its error. `where` narrows it to one."""
        table = self.where(**where).performance()
        check_choice("measure", measure, table["measure"].unique().tolist())
        figures = table.loc[table["measure"] == measure, ["value", "mcse"]]
        if len(figures) > 1:
            raise ValueError(
                f"{len(figures)} figures match: give {', '.join(self.where(**where)._telling_apart())} too."
            )
        return Estimate(*figures.iloc[0])

    def compare(self, baseline: str | None = None, null: float = 0.0) -> pd.DataFrame:
        """Each method's measures minus the baseline's (by default the first), with errors from the pairs.

        Of the `fits` pairs, those in which either has no such figure are `failed`, and left out.
        """
        methods = self.rows["method"].unique().tolist()
        check_choice("baseline", baseline := methods[0] if baseline is None else baseline, methods)
        if len(methods) < 2:
            raise ValueError(f"There is only the method {baseline!r}, and nothing to compare it with.")
        scores, method = performance.scores(self.rows, null), self.rows["method"].to_numpy()
        data_set = self.rows.groupby(["seed", "replicate"]).ngroup().to_numpy()
        firsts, cells = [], []
        for rows in self._groups("term"):
            base = rows[method[rows] == baseline]
            for name in [each for each in pd.unique(method[rows]) if each != baseline]:
                own = rows[method[rows] == name]
                _, mine, theirs = np.intersect1d(data_set[own], data_set[base], return_indices=True)
                for measure in filter(scores.__contains__, PAIRED):
                    with np.errstate(invalid="ignore"):
                        gaps = scores[measure][own[mine]] - scores[measure][base[theirs]]
                    firsts.append(own[0])
                    cells.append(
                        (baseline, measure, *performance.average(gaps), len(gaps), np.isnan(gaps).sum())
                    )
        names = ["baseline", "measure", "value", "mcse", "fits", "failed"]
        return self._table(firsts, ["method", "term"], cells, names)

    def summary(self) -> pd.DataFrame:
        """The main measures as text, each ± its Monte Carlo standard error, and the count of failed fits."""
        return summary(self.performance(), self.varying)

    def failures(self) -> pd.DataFrame:
        """A row for each fit that failed, with its message. Give one to `replay`."""
        keys = [*self.grid, "method", "replicate", "seed"]
        return (
            self.rows.loc[self.rows["failed"], [*keys, "error"]].drop_duplicates(keys).reset_index(drop=True)
        )

    def where(self, **values: Any) -> Results:
        """Only the rows with these values, as in `where(n=125, method="ml")`. A list gives a choice."""
        rows = self.rows
        for name, wanted in values.items():
            check_choice("The column", name, [*self.grid, "method", "term", "replicate", "seed"])
            options = wanted if isinstance(wanted, list | range) else [wanted]
            chosen = [each for each in rows[name].unique().tolist() if any(_same(each, o) for o in options)]
            if not chosen:
                raise ValueError(
                    f"No row has {name}={wanted!r}: there are {rows[name].unique().tolist()!r:.200}."
                )
            rows = rows[rows[name].isin(chosen)]
        return Results(rows.reset_index(drop=True), self._study)

    def replay(self, row: Mapping[str, Any] | pd.Series | None = None, /, **which: Any) -> Any:
        """Run one fit again, here, and return what its method returns, or let its exception rise.

        Give a row of `failures()` or `rows`; or `replicate`, `method` and the scenario by name.
        """
        given = dict({} if row is None else row) | which
        study, point, index = self._replicate(given, which)
        method: Any = given.get("method", next(iter(study.methods)) if len(study.methods) == 1 else None)
        check_choice("method", method, study.methods)
        with isolated():
            data, truths = study.data(point, index)
            return study.fit(method, data, point, index, truths)[0]

    def data(self, row: Mapping[str, Any] | pd.Series | None = None, /, **which: Any) -> Any:
        """One replicate's data set, chosen as for `replay`."""
        study, point, index = self._replicate(dict({} if row is None else row) | which, which)
        with isolated():
            return study.data(point, index)[0]

    def plot(self, measure: str = "coverage", x: str | None = None, hue: str = "method") -> np.ndarray:
        """A measure against a column of the grid, with two Monte Carlo errors each way. Returns the axes.

        Each term, and each combination of the other columns, has a panel.
        """
        from rrbayes.study import plots

        x = x or next((name for name in self.varying if name != hue), "method")
        for argument, name in (("x", x), ("hue", hue)):
            check_choice(argument, name, [*self.grid, "method", "term", "seed"])
        table = self._by_seed() if "seed" in (x, hue) else self.performance()
        check_choice("measure", measure, table["measure"].unique().tolist())
        by = [name for name in self._telling_apart() if name not in (x, hue)]
        return plots.over_grid(table[table["measure"] == measure], x, hue, by)

    def zip_plot(self) -> np.ndarray:
        """Every interval, ranked by how nearly it misses, in a panel per scenario, term and method."""
        from rrbayes.study import plots

        return plots.zips(self.rows, self._telling_apart())

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `performance()`, as plain numbers."""
        write_atomically(Path(path), as_csv(self.performance()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `rows` as a CSV file, which `pool` reads."""
        write_atomically(Path(path), as_csv(self.rows))

    def __repr__(self) -> str:
        table = self.summary()
        return "\n\n".join(
            [
                self._heading(),
                display.as_text(table.head(MAX_SHOWN).reset_index(), index=False),
                *self._notes(table),
            ]
        )

    def _repr_html_(self) -> str:
        table = self.summary()
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes(table))
        body = table.head(MAX_SHOWN).reset_index().to_html(border=0, index=False)
        return (
            f'<div class="{display.NOT_MATHS}" style="overflow-x:auto">'
            f"<p>{escape(self._heading())}</p><div style='white-space:nowrap'>{body}</div>{notes}</div>"
        )

    def _by_seed(self) -> pd.DataFrame:
        return pd.concat(
            Results(rows).performance().assign(seed=seed) for seed, rows in self.rows.groupby("seed")
        )

    def _heading(self) -> str:
        seeds = self.rows["seed"].unique()
        count = len(self.rows.drop_duplicates([*self.grid, "seed", "replicate"]))
        source = f"seed {seeds[0]}" if len(seeds) == 1 else f"{len(seeds):,} seeds"
        stored = f", {self._resumed:,} of them from the store" * bool(self._resumed)
        return f"Data sets: {count:,} in all, from {source}{stored}. Each ± is a Monte Carlo standard error."

    def _notes(self, table: pd.DataFrame) -> list[str]:
        notes = [f"{len(table) - MAX_SHOWN:,} more rows are in performance()."] * (len(table) > MAX_SHOWN)
        causes = self.failures().dropna(subset="error").value_counts(["method", "error"])
        for (method, error), count in causes.head(3).items():
            notes.append(f"{count:,} of the fits by {method} failed with {error[:200]!r}")
        return notes + ["failures() lists them all."] * (len(causes) > 3)

    def _telling_apart(self) -> list[str]:
        return [*self.varying, *(name for name in ("term", "method") if self.rows[name].nunique() > 1)]

    def _groups(self, *names: str) -> Iterator[np.ndarray]:
        """The positions of each group's rows."""
        codes = self.rows.groupby([*self.grid, *names], sort=False, dropna=False).ngroup().to_numpy()
        yield from np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])

    def _table(self, firsts: list[int], keys: list[str], cells: list[Any], names: list[str]) -> pd.DataFrame:
        labels = self.rows[[*self.grid, *keys]].take(firsts).reset_index(drop=True)
        return pd.concat([labels, pd.DataFrame(cells, columns=names)], axis=1)

    def _replicate(self, given: dict[Any, Any], by_name: Mapping[str, Any]) -> tuple[Study, Point, int]:
        if self._study is None:
            raise ValueError("Pooled results have no code to run again. Use those that simulate returned.")
        for name in by_name:
            check_choice("The argument", name, [*self.grid, "method", "replicate"])
        if "replicate" not in given:
            raise ValueError("Say which replicate, as in replicate=0, or give a row of failures().")
        rows = self.where(**{name: given[name] for name in [*self.grid, "replicate"] if name in given})
        if rows.varying:
            raise ValueError(
                f"Several scenarios match {describe(by_name)}: give {', '.join(rows.varying)} too."
            )
        row = rows.rows.iloc[0]
        matches = (p for p in self._study.points if all(_same(row[k], v) for k, v in p.labels.items()))
        return self._study, next(matches), int(row["replicate"])


def _same(label: Any, wanted: Any) -> bool:
    wanted = as_text(wanted) if isinstance(wanted, tuple) else wanted
    if pd.isna(label) or pd.isna(wanted):
        return bool(pd.isna(label) and pd.isna(wanted))
    if isinstance(label, float) and isinstance(wanted, Real):
        return f"{label:.12g}" == f"{float(wanted):.12g}"
    return bool(label == wanted)


def _with_every_term(rows: pd.DataFrame, grid: list[str]) -> pd.DataFrame:
    """A generator that fails names no terms, so its row counts against each that its scenario has."""
    scenario = rows.groupby(grid, sort=False, dropna=False).ngroup() if grid else pd.Series(0, rows.index)
    terms, lacking = rows["term"].dropna(), rows["term"].isna()
    known, everywhere = terms.groupby(scenario).unique().to_dict(), terms.unique() if len(terms) else ["?"]
    filled = scenario[lacking].map(lambda each: list(known.get(each, everywhere)))
    rows = rows.assign(term=rows["term"].astype(object).mask(lacking, filled))
    return rows.explode("term", ignore_index=True).astype({"term": "str"})
