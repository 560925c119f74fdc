"""How the respondents were sampled."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.columns import cell, is_missing, numbers
from rrbayes.data.design import column_of
from rrbayes.data.groups import Grouping
from rrbayes.inference.sandwich import Clusters

_WHOLE = "To analyse part of a sample, give the whole table, and subset."


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """A sampling design, as the names of columns. Give any of them.

    Args:
        weights: How many of the population each respondent stands for, on any scale.
        strata: The strata. Each needs two clusters or more, unless it was sampled in full.
        clusters: The units drawn at the first stage. Their labels may repeat across strata.
        population: How many clusters the stratum has in the population, or how many people if there are no
            clusters; or else the share that were sampled. One number may stand in for the column.
    """

    weights: str | None = None
    strata: str | None = None
    clusters: str | None = None
    population: str | float | None = None

    def __post_init__(self) -> None:
        for name, value in self._given.items():
            is_size = name == "population" and isinstance(value, Real) and 0 < float(value) < np.inf
            if not (isinstance(value, str) or is_size) or isinstance(value, bool):
                also = ", or a positive number" * (name == "population")
                raise ValueError(f"Sampling's {name} is {value!r:.60}, but must be a column's name{also}.")
        if not self._given:
            raise ValueError("Sampling needs at least one of weights, strata, clusters and population.")

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self._given.items())

    @property
    def columns(self) -> list[str]:
        return [value for value in self._given.values() if isinstance(value, str)]

    def weights_in(self, data: pd.DataFrame) -> np.ndarray:
        if self.weights is None:
            return np.ones(len(data))
        column = column_of(data, self.weights)
        if ((values := numbers(column)) < 0).any():
            raise ValueError(f"{cell(column, values < 0)}, but a sampling weight cannot be negative.")
        return values

    def read(self, data: pd.DataFrame, kept: np.ndarray, notes: list[str]) -> tuple[np.ndarray, Clusters]:
        """The `kept` rows' weights, with a mean of 1, and their place in the design of the whole table."""
        placed = np.ones(len(data), bool)
        for name in {self.strata, self.clusters, self.population} & {*self.columns}:
            placed &= ~is_missing(column_of(data, str(name)))
        table, kept = data[[*dict.fromkeys(self.columns)]][placed], kept[placed]
        strata = Grouping(np.zeros(len(table), int), pd.Index([None]))
        strata = Grouping.of(table[self.strata], notes) if self.strata else strata
        units = Grouping.of(table[self.clusters], notes).codes if self.clusters else np.arange(len(table))
        codes, pairs = pd.factorize(strata.codes * np.int64(len(table)) + units)
        homes = pairs // len(table)
        sizes = np.bincount(homes)
        fractions = self._fractions(table, strata, sizes)
        clusters = Clusters(codes[kept], homes, fractions)
        unit = "cluster" if self.clusters else "respondent"
        for stratum in np.intersect1d(np.flatnonzero((sizes < 2) & (fractions < 1)), strata.codes[kept]):
            remedy = "Merge it with a similar stratum. " * bool(self.strata)
            raise ValueError(
                f"{self._called(strata, stratum)} has only one {unit}, so its variance cannot be estimated. "
                f"{remedy}{_WHOLE}"
            )
        if clusters.df < 1:
            raise ValueError(
                f"The rows used lie in one {unit} of each stratum, which leaves no degrees of freedom for "
                "their variance. Use more rows."
            )
        weights = self.weights_in(table)[kept]
        if self.weights is None and self.population is not None:
            weights = 1 / clusters.row_fractions
        return weights / weights.mean(), clusters

    def _fractions(self, table: pd.DataFrame, strata: Grouping, sizes: np.ndarray) -> np.ndarray:
        if self.population is None:
            return np.zeros(len(sizes))
        is_column = isinstance(self.population, str)
        column = table[self.population] if is_column else pd.Series(self.population, table.index)
        by_stratum = pd.Series(numbers(column)).groupby(strata.codes)
        least, most = by_stratum.min().to_numpy(), by_stratum.max().to_numpy()
        if not is_column and len(sizes) > 1 and most[0] > 1:
            raise ValueError(
                f"population is {self.population:g}, but each of the {len(sizes)} strata needs its own size: "
                "give a column."
            )
        for stratum in np.flatnonzero(most - least > 1e-6 * most):
            raise ValueError(
                f"{self._called(strata, stratum)} has a population of both {least[stratum]:g} and "
                f"{most[stratum]:g} in {self.population!r}. Give one value for each stratum."
            )
        with np.errstate(divide="ignore"):
            fractions = most if most.max() <= 1 else sizes / most
        for stratum in np.flatnonzero((fractions <= 0) | (fractions > 1)):
            units = "clusters" if self.clusters else "respondents"
            raise ValueError(
                f"{self._called(strata, stratum)} has {sizes[stratum]:,} {units}, but population gives it "
                f"{most[stratum]:g}. Give the number that they were drawn from."
            )
        return fractions

    def _called(self, strata: Grouping, stratum: Any) -> str:
        return (
            f"Stratum {strata.labels.tolist()[stratum]!r} of {self.strata!r}" if self.strata else "The sample"
        )

    @property
    def _given(self) -> dict[str, str | float]:
        return {name: value for name, value in vars(self).items() if value is not None}
