"""What an engine returns: a posterior, or a maximum of the likelihood. Arrays only, one row per term."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rrbayes.inference import weighted
from rrbayes.inference.profile import Region
from rrbayes.inference.progress import track


@dataclass
class Posterior:
    draws: np.ndarray
    weights: np.ndarray
    finite_moments: np.ndarray
    """How many moments each term's posterior has: 0, 1, or 2 for at least two."""
    diagnostics: dict[str, float]
    statistics: dict[str, np.ndarray] | None = None
    parameters: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    """The model's own, from which each draw of the terms was computed. A study keeps none."""
    watched: slice | list[int] = field(default_factory=lambda: slice(None))
    """The terms that `summary` describes."""
    trace: Any = None
    """The chains, if NUTS made the draws."""
    influence: np.ndarray | None = None
    """Under a sampling design: each cluster's part in the error of the `parameters`."""

    @property
    def by_chain(self) -> np.ndarray:
        """NUTS's draws, by term, chain and step."""
        return self.draws.reshape(len(self.draws), self.trace.posterior.sizes["chain"], -1)

    def summary(self) -> dict[str, np.ndarray]:
        statistics = self.statistics or weighted.describe(self.draws[self.watched], self.weights)
        moments = self.finite_moments[self.watched]
        return {
            "estimate": statistics["median"],
            "sd": np.where(moments >= 2, statistics["sd"], np.nan),
            "lower": statistics["lower"],
            "upper": statistics["upper"],
            "trimmed_mean": statistics["trimmed_mean"],
            "mean": np.where(moments >= 1, statistics["mean"], np.nan),
        }

    def prior_influence(self, log_prior: np.ndarray) -> np.ndarray:
        """How far each term's posterior moves, or narrows, as the prior is raised to a power.

        The derivative of a posterior mean by that power is its covariance with the log prior. For a
        normal prior and likelihood this gives the larger of the prior's pull, in posterior standard
        deviations, and its share of the posterior precision.
        """
        statistics = self.statistics or weighted.describe(self.draws, self.weights)
        median, spread = (statistics[name][:, None] for name in ("median", "spread"))
        standard = weighted.in_spreads(self.draws - median, spread).clip(-3, 3)
        leverage = self.weights * (log_prior - self.weights @ log_prior)
        return np.maximum(np.abs(standard @ leverage), np.abs(standard**2 @ leverage))


@dataclass
class Maximum:
    point: np.ndarray
    """Where the search ended. Terms that are not `finite` were still running away."""
    root: np.ndarray
    """`root @ root.T` is the covariance of `point`."""
    finite: np.ndarray
    log_likelihood: float
    diagnostics: dict[str, float]
    watched: slice | list[int] = field(default_factory=lambda: slice(None))
    limits: tuple[Any, Any] = (-np.inf, np.inf)
    """Where each term's Wald interval stops: at zero, for a standard deviation."""
    source: Maximum | None = None
    region: Region | None = None
    """The likelihood's, if the maximum is on a boundary."""
    searched: np.ndarray = field(default_factory=lambda: np.empty(0))
    """`point` in the search's coordinates."""
    df: float = np.inf
    """Of the covariance, where a sampling design's clusters estimate it."""
    influence: np.ndarray | None = None
    """As a posterior's."""

    @property
    def parameters(self) -> Maximum:
        """The model's own, from which the terms were computed."""
        return self.source or self

    def summary(self) -> dict[str, np.ndarray]:
        estimate = np.where(self.finite, self.point, np.nan)
        sd = np.where(self.finite, np.linalg.norm(self.root, axis=1), np.nan)
        reach, (least, most) = weighted.wald_multiple(self.df) * sd, self.limits
        lower, upper = np.maximum(estimate - reach, least), np.minimum(estimate + reach, most)
        columns = {"estimate": estimate, "sd": sd, "lower": lower, "upper": upper}
        return {name: column[self.watched] for name, column in columns.items()}

    @cached_property
    def profiled(self) -> dict[str, np.ndarray]:
        """`summary`, with a profile interval and no sd for each term that depends on the boundary."""
        table, region = self.summary(), self.region
        if region:
            with np.errstate(all="ignore"):
                change = region.terms(region.inner[:, None])[:, 0] - self.point
            for term in track(np.flatnonzero(region.depends(change, table["sd"])).tolist(), "Profiling"):
                ends = region.interval(lambda points, term=term: region.terms(points)[term])  # type: ignore[misc]
                table["sd"][term], table["lower"][term], table["upper"][term] = np.nan, *ends
        return table
