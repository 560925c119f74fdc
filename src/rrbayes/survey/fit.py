"""A fitted ordinal model on the page: its tables, plots and report."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.writing import write_atomically
from rrbayes.survey import hypotheses, report
from rrbayes.survey.arguments import check_choice
from rrbayes.survey.exhibits import KINDS, Exhibit
from rrbayes.survey.population import Population
from rrbayes.survey.questions import Questions
from rrbayes.survey.summary import COLUMNS

UNASKED_FREED = 40
"""The most slopes that a test of one slope for all cuts may add, in a table that nobody asked it for."""


class OrdinalFit(Population, Questions):
    """Tables of probabilities and effects have the columns estimate, sd, lower and upper (95%).

    Their Bayesian estimates are posterior means, which add up over the categories as medians do not.
    """

    def table(self, kind: str = "coefficients", *, by: str | None = None) -> pd.DataFrame:
        """A table for a paper: terms have short names, and a binary model one category and an intercept.

        `kind` is "coefficients", "odds_ratios", "tests", "prevalence", "differences", "effects", "groups",
        "check" or "sensitivity". `by` is for "prevalence" and "differences".
        """
        check_choice("kind", kind, KINDS)
        if by is not None and kind not in ("prevalence", "differences"):
            raise ValueError(f"by is for the kinds 'prevalence' and 'differences', not {kind!r}.")
        tables: dict[str, Callable[[], pd.DataFrame]] = {
            "coefficients": self._shown,
            "odds_ratios": lambda: self.odds_ratios().set_axis(
                pd.Index(self._short[self._slopes], name="term")
            ),
            "tests": self._tests,
            "prevalence": lambda: self._higher(self.prevalence(by=by)),
            "differences": lambda: self._higher(self.differences(by)),  # type: ignore[arg-type]
            "effects": lambda: self._higher(self.marginal_effects()),
            "groups": self.group_effects,
            "check": lambda: self._higher(self.check()),
            "sensitivity": self._sensitivity,
        }
        return tables[kind]()

    def export(self, path: str | Path, table: Any = "coefficients", *, by: str | None = None) -> None:
        """Write a kind of `table`, or any DataFrame, to a .csv file or a .tex one.

        In LaTeX, the model, device, prior and notes stand under it.
        """
        if isinstance(table, pd.Series):
            table = table.to_frame().T.rename_axis("")
        own = isinstance(table, pd.DataFrame)
        exhibit = Exhibit("table", self.title, "", table) if own else self.exhibit(table, by)
        write_atomically(Path(path).expanduser(), exhibit.file(Path(path), self.record()))

    def plot(
        self, kind: str = "coefficients", ax: Any = None, *, names: bool = True, by: str | None = None
    ) -> Any:
        """Draw the "coefficients", "cuts", or any other kind of `table` but "tests". Returns the axes.

        "groups" is a caterpillar plot, from which `names=False` keeps the groups' labels.
        """
        from rrbayes.survey import plots

        check_choice("kind", kind, [each for each in ("cuts", *KINDS) if each != "tests"])
        table = self._drawn(kind, self.table("coefficients" if kind == "cuts" else kind, by=by))
        return plots.draw(table.reset_index(drop=True) if kind == "groups" and not names else table, kind, ax)

    def to_html(self, source: str = "the survey", *, by: str | None = None) -> str:
        """A report on `source`, as one page: estimates, tests, prevalence, effects and checks.

        It names no group, unless `by` is their column.
        """
        return report.html(self, source, self.exhibits(by), self.record())

    def report(self, path: str | Path, *, by: str | None = None) -> None:
        """Write `to_html` to a file."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"path is {str(path)!r}, but must name a file that ends in .html.")
        write_atomically(Path(path).expanduser(), self.to_html(by=by))

    def exhibit(self, kind: str, by: str | None = None) -> Exhibit:
        """A `table`, with its caption."""
        table, remarks = self.table(kind, by=by), []
        if len(self.levels) == 2 and kind in ("prevalence", "differences", "effects"):
            remarks.append(f"The category shown is {self.levels[1]!r}.")
        elif len(self.levels) == 2 and kind == "check":
            remarks.append(f"The table counts the answer {self.levels[1]!r}.")
        if by is not None and not self.is_grouped_by(by) and (wider := self._by(by)[0]) is not self:
            remarks.append(f"The model was fitted again with {by} as a factor.")
            remarks += [note for note in wider.notes if note not in self.notes]
        return Exhibit.of(kind, table, self._drawn(kind, table), by, remarks)

    def exhibits(self, by: str | None = None, given: Mapping[str, Exhibit] | None = None) -> list[Exhibit]:
        """All that apply to this fit. Those `given` are not made again, and any new ones come last."""
        has_slopes, given = self.answers.responses.covariates > 0, dict(given or {})
        applies = {"odds_ratios": self.has_odds_ratios, "tests": has_slopes, "effects": has_slopes}
        applies |= {
            "groups": bool(self.groups and self._finite.group_sd.all()),
            "sensitivity": self.method != "ml",
        }
        applies["differences"] = by is not None and not self.is_grouped_by(by)
        wanted = [(kind, by if kind == "differences" else None) for kind in KINDS if applies.get(kind, True)]
        if by is not None:
            wanted.insert(wanted.index(("prevalence", None)) + 1, ("prevalence", by))
        found = [given.get(Exhibit.named(*each)) or self.exhibit(*each) for each in wanted]
        if self.groups:
            found.insert(1, given.get("correlation") or Exhibit.of_correlation(self.intraclass_correlation()))
        return list(({each.name: each for each in found} | given).values())

    def headlines(self) -> list[Exhibit]:
        """The few that are quick, and that every reader wants beside the coefficients."""
        found = [self.exhibit("odds_ratios")] if self.has_odds_ratios else []
        found.append(self.exhibit("prevalence"))
        return found + ([Exhibit.of_correlation(self.intraclass_correlation())] if self.groups else [])

    def record(self) -> list[str]:
        """Sentences that say how the estimates came about."""
        facts = [f"{name}: {'; '.join(value.splitlines())}" for name, value in self.facts().items()]
        sentences = [self.title, *facts, f"Fitted by rrbayes {version('rrbayes')}"]
        return [f"{sentence}." for sentence in sentences] + self.notes

    def _shown(self) -> pd.DataFrame:
        table = self._renamed(self.summary()[[*COLUMNS, *self._evidence]])
        return table.iloc[np.argsort(self._signs, kind="stable")].rename_axis("term")

    def _renamed(self, table: pd.DataFrame) -> pd.DataFrame:
        """From a row for each term."""
        for row in np.flatnonzero(self._signs < 0):
            old = table.iloc[row]
            new = {"estimate": -old["estimate"], "lower": -old["upper"], "upper": -old["lower"]}
            new |= {"shift": -old.get("shift", 0), "p_positive": 1 - old.get("p_positive", 0)}
            table.iloc[row] = pd.Series([new.get(name, old[name]) for name in table], table.columns)
        return table.set_axis(self._short)

    def _sensitivity(self) -> pd.DataFrame:
        terms, parts = len(self.terms), {}
        for prior, part in self.sensitivity().groupby("prior", sort=False):
            rows = part.droplevel("prior")
            parts[prior] = pd.concat(
                [self._renamed(rows[:terms].copy()), rows[terms + (len(self.levels) == 2) :]]
            )
        return pd.concat(parts, names=["prior", "term"])

    def _higher(self, table: pd.DataFrame) -> pd.DataFrame:
        """A binary model's lower category only mirrors its higher one."""
        if len(self.levels) > 2:
            return table
        return table.iloc[1::2].droplevel(-1) if table.index.nlevels > 1 else table.iloc[1:]

    def _tests(self) -> pd.DataFrame:
        data, rows = self.answers.responses, {}
        tests = {
            name: (self.test, [self.answers.design.names[place] for place in places])
            for name, places in self._terms.columns.items()
        }
        if (
            not hypotheses.why_no_parallel_test(data)
            and data.covariates * (data.categories - 2) <= UNASKED_FREED
        ):
            tests["one slope for all cuts"] = self.test_parallel_slopes, []
        for name, (test, terms) in tests.items():
            rows[name] = pd.Series({"p_value": np.nan}, name="not possible")
            with suppress(ValueError):  # too few clusters, or an infinite slope: the row says so
                rows[name] = test(*terms)
        return hypotheses.table(rows)

    def _drawn(self, kind: str, table: pd.DataFrame) -> pd.DataFrame:
        """The rows for one axis. Cuts and slopes have different units."""
        slopes = self._short[self._slopes]
        if kind == "coefficients" and slopes:
            return table.loc[slopes]
        if kind == "sensitivity" and slopes:
            terms = table.index.get_level_values("term")
            return table[terms.isin(slopes) | ~terms.isin(self._short)]
        return table.drop(slopes) if kind == "cuts" else self.check() if kind == "check" else table
