"""Tidy rows of fits, and the performance measures they give, each with its Monte Carlo standard error.

A maximum-likelihood fit with no finite estimate has NaN in its row: averages leave it out, and `counts`
shows it. A Bayesian fit that failed its diagnostics stays in every average.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rrbayes.inference.estimates import Maximum, Posterior

FLAGS = ("failed", "extra_effort", "far_tail", "better_boundary", "zero_variance")


class Estimate(NamedTuple):
    value: float
    mcse: float

    def __format__(self, spec: str) -> str:
        error = "?" if np.isnan(self.mcse) else format(self.mcse, spec.lstrip("+"))
        if self.mcse > 0 and float(error) == 0:  # never claim that there is no error
            error = np.format_float_positional(self.mcse, 1, fractional=False)
        return f"{self.value:{spec}} ± {error}".replace("-", "−")

    @property
    def sign(self) -> int:
        """1 or -1 if the value is more than three standard errors from zero, and otherwise 0."""
        return int(np.sign(self.value)) if abs(self.value) > 3 * self.mcse else 0

    def minus(self, other: "Estimate | float") -> "Estimate":
        """The difference from a constant, or from an independent estimate."""
        value, mcse = other if isinstance(other, Estimate) else (other, 0.0)
        return Estimate(self.value - value, float(np.hypot(self.mcse, mcse)))

    def over(self, other: "Estimate") -> "Estimate":
        """The ratio to an independent estimate, by the delta method."""
        if other.value == 0:
            return Estimate(np.nan, np.nan)
        ratio = self.value / other.value
        return Estimate(ratio, float(np.hypot(self.mcse, ratio * other.mcse) / abs(other.value)))


def columns(estimates: Posterior | Maximum, point: str = "estimate") -> dict[str, np.ndarray]:
    """What the study keeps of a fit. `point` names the posterior's summary that serves as the estimate."""
    summary = estimates.summary()
    kept = {name: summary[name] for name in ("sd", "lower", "upper")}
    return {"estimate": summary.get(point, summary["estimate"]), "median": summary["estimate"], **kept}


def rows(
    truths: Mapping[str, float], columns: Mapping[str, np.ndarray], diagnostics: Mapping[str, float]
) -> list[dict[str, Any]]:
    return [
        {"term": term, "truth": truth, **{name: column[k] for name, column in columns.items()}, **diagnostics}
        for k, (term, truth) in enumerate(truths.items())
    ]


def per_replicate(fits: pd.DataFrame) -> pd.DataFrame:
    """Each replicate's contribution to each measure, averaged over the terms in `fits`."""
    error = fits["estimate"] - fits["truth"]
    covered = (fits["lower"] <= fits["truth"]) & (fits["truth"] <= fits["upper"])
    contributions = {
        "mean": fits["estimate"],
        "bias": error,
        "mse": error**2,
        "median_mse": (fits["median"] - fits["truth"]) ** 2,
        "lower": fits["lower"],
        "upper": fits["upper"],
        "length": fits["upper"] - fits["lower"],
        "coverage": covered.astype(float).where(error.notna()),
    }
    return pd.DataFrame(contributions).groupby(fits["replicate"]).mean(skipna=False)


def average(values: pd.Series) -> Estimate:
    return Estimate(float(values.mean()), float(values.sem()))


def median(values: pd.Series) -> Estimate:
    """The standard error is a quarter of the distribution-free 95% interval."""
    margin = min(0.5, 1 / np.sqrt(max(1, values.count())))
    low, middle, high = values.quantile([0.5 - margin, 0.5, 0.5 + margin])
    return Estimate(middle, (high - low) / 4)


def estimates(fits: pd.DataFrame) -> dict[str, Estimate]:
    """Every measure of one estimator in one scenario."""
    contributions = per_replicate(fits)
    found = {str(name): average(values) for name, values in contributions.items()}
    root = np.sqrt(found["mse"].value)
    found["rmse"] = Estimate(root, found["mse"].mcse / (2 * root) if root > 0 else 0.0)
    return found | {"median": median(contributions["mean"])}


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
    flags = fits.groupby("replicate")[[flag for flag in FLAGS if flag in fits]].max().astype(int)
    return pd.concat([pd.Series({"fits": len(flags)}), flags.sum()])
