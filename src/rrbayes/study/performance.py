"""The performance measures that tidy rows of fits give, each with its Monte Carlo standard error.

A fit with no finite estimate has NaN in its row: averages leave it out, and `counts` shows it.
A Bayesian fit that failed its diagnostics stays in every average.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

FLAGS = ("failed", "extra_effort", "far_tail", "better_boundary", "zero_variance")


class Estimate(NamedTuple):
    value: float
    mcse: float

    def __format__(self, spec: str) -> str:
        error = "?" if np.isnan(self.mcse) else format(self.mcse, spec.lstrip("+"))
        if (
            self.mcse > 1e-12 * abs(self.value) and float(error) == 0
        ):  # never hide an error, unless it is rounding
            error = np.format_float_positional(self.mcse, 1, fractional=False)
        return f"{self.value:{spec}} ± {error}".replace("-", "−")

    @property
    def sign(self) -> int:
        """1 or -1 if the value is more than three standard errors from zero, and otherwise 0."""
        return int(np.sign(self.value)) if abs(self.value) > 3 * self.mcse else 0

    def minus(self, other: Estimate | float) -> Estimate:
        """The difference from a constant, or from an independent estimate."""
        value, mcse = other if isinstance(other, Estimate) else (other, 0.0)
        return Estimate(self.value - value, float(np.hypot(self.mcse, mcse)))

    def over(self, other: Estimate) -> Estimate:
        """The ratio to an independent estimate, by the delta method."""
        if other.value == 0:
            return Estimate(np.nan, np.nan)
        ratio = self.value / other.value
        return Estimate(ratio, float(np.hypot(self.mcse, ratio * other.mcse) / abs(other.value)))


def scores(fits: pd.DataFrame, null: float = 0.0) -> dict[str, np.ndarray]:
    """Each row's contribution to each measure, or NaN. `power` counts intervals that exclude `null`."""
    truth, estimate, lower, upper = (
        fits[name].to_numpy(float) for name in ("truth", "estimate", "lower", "upper")
    )
    estimate = np.where(np.isfinite(estimate), estimate, np.nan)
    unknown = np.where(np.isnan(estimate) | np.isnan(lower) | np.isnan(upper), np.nan, 0)
    with np.errstate(invalid="ignore", over="ignore"):
        medians = {"median_mse": (fits["median"].to_numpy(float) - truth) ** 2} if "median" in fits else {}
        return {
            "mean": estimate,
            "bias": estimate - truth,
            "mse": (estimate - truth) ** 2,
            **medians,
            "lower": lower,
            "upper": upper,
            "length": upper - lower + unknown,
            "coverage": ((lower <= truth) & (truth <= upper)) + np.where(np.isnan(truth), np.nan, unknown),
            "power": ((null < lower) | (upper < null)) + unknown,
        }


def per_replicate(fits: pd.DataFrame) -> pd.DataFrame:
    """Each replicate's contribution to each measure, averaged over the terms in `fits`."""
    return pd.DataFrame(scores(fits), fits.index).groupby(fits["replicate"]).mean(skipna=False)


def average(values: ArrayLike) -> Estimate:
    """Of those that are not NaN."""
    known = _known(values)
    with np.errstate(invalid="ignore", over="ignore"):  # an interval may be endless
        mean = known.sum() / len(known) if len(known) else np.nan
        variance = ((known - mean) ** 2).sum() / (len(known) - 1) if len(known) > 1 else np.nan
    return Estimate(float(mean), float(np.sqrt(variance / max(1, len(known)))))


def median(values: ArrayLike) -> Estimate:
    """The standard error is a quarter of the distribution-free 95% interval."""
    if not len(known := _known(values)):
        return Estimate(np.nan, np.nan)
    margin = min(0.5, 1 / np.sqrt(len(known)))
    low, middle, high = np.quantile(known, [0.5 - margin, 0.5, 0.5 + margin])
    return Estimate(middle, (high - low) / 4 if len(known) > 1 else np.nan)


def summarized(contributions: Mapping[str, ArrayLike]) -> dict[str, Estimate]:
    """Every measure, from independent replicates' `scores`."""
    found = {name: average(values) for name, values in contributions.items()}
    root = np.sqrt(found["mse"].value)
    found["rmse"] = Estimate(root, found["mse"].mcse / (2 * root) if root else 0.0)
    return found | {"median": median(contributions["mean"])}


def estimates(fits: pd.DataFrame) -> dict[str, Estimate]:
    """Every measure of one estimator in one scenario."""
    return summarized({str(name): values for name, values in per_replicate(fits).items()})


def measures(fits: pd.DataFrame) -> pd.DataFrame:
    """`estimates` as a table with a row per measure, and then the exact counts `failed` and `fits`."""
    counted = counts(fits)
    found = estimates(fits) | {name: Estimate(counted.get(name, 0), 0) for name in ("failed", "fits")}
    return pd.DataFrame(list(found.values()), index=pd.Index(list(found), name="measure"))


def compare(fits: Mapping[str, pd.DataFrame], by_term: bool = False) -> pd.DataFrame:
    """The `measures` of several estimators, indexed by estimator, perhaps term, and measure."""
    if not by_term:
        return pd.concat({name: measures(rows) for name, rows in fits.items()}, names=["estimator"])
    parts = {
        (name, term): measures(part) for name in fits for term, part in fits[name].groupby("term", sort=False)
    }
    return pd.concat(parts, names=["estimator", "term"])


def each_term(fits: pd.DataFrame) -> pd.DataFrame:
    """The `measures` of each term and, if there are several, of their average."""
    parts = {term: measures(part) for term, part in fits.groupby("term", sort=False)}
    return pd.concat(parts | ({"average": measures(fits)} if len(parts) > 1 else {}), names=["term"])


def paired(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> tuple[Estimate, Estimate]:
    """The difference and the ratio of a measure, over the data sets on which both estimators have it."""
    a, b = per_replicate(first)[measure], per_replicate(second)[measure]
    both = (a - b).notna()
    a, b = a.reindex(both.index)[both], b.reindex(both.index)[both]
    if not both.any():
        return Estimate(np.nan, np.nan), Estimate(np.nan, np.nan)
    ratio = a.mean() / b.mean()
    return average(a - b), Estimate(float(ratio), float((a - ratio * b).sem() / abs(b.mean())))


def counts(fits: pd.DataFrame) -> pd.Series:
    """How many fits there are, and how many raised each flag."""
    flags = fits.groupby("replicate")[[flag for flag in FLAGS if flag in fits]].max().fillna(0).astype(int)
    return pd.concat([pd.Series({"fits": len(flags)}), flags.sum()])


def _known(values: ArrayLike) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    return values[~np.isnan(values)]
