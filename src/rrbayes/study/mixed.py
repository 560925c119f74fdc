"""The steps of a simulation study of the random-intercept logit: generate, fit, measure."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from rrbayes.inference.estimates import Maximum
from rrbayes.ordinal import methods
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LOGIT
from rrbayes.ordinal.priors import MixedPrior
from rrbayes.study import cache, fingerprint, performance
from rrbayes.study.parameters import Number, Parameters
from rrbayes.study.run import MAX_ROWS, Named, Simulation, by_name

TERMS = ("slope", "variance")
MIN_ROWS = 30
"""With fewer, the covariate can be constant by chance."""


class Members(NamedTuple):
    group: np.ndarray
    effect: np.ndarray
    x: np.ndarray
    y: np.ndarray


class Scenario(Simulation):
    STREAM_KEYS = ("seed", "groups", "size", "intercept", "slope", "sigma", "effects")

    groups: int = Field(10, ge=2, le=MAX_ROWS)
    size: int = Field(5, ge=2, le=MAX_ROWS)
    intercept: Number = 1
    slope: Number = 0.8
    sigma: Number = Field(1, ge=0, le=100)
    effects: Literal["normal", "exponential", "uncentred_exponential"] = "normal"

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if not MIN_ROWS <= self.groups * self.size <= MAX_ROWS:
            raise ValueError(
                f"groups × size = {self.groups * self.size:,}: keep it from {MIN_ROWS} to {MAX_ROWS:,}"
            )
        return self

    def members(self, index: int) -> Members:
        rng = self.generator(index, "data")
        if self.effects == "normal":
            standard = rng.standard_normal(self.groups)
        else:
            standard = rng.standard_exponential(self.groups) - (self.effects == "exponential")
        group = np.repeat(np.arange(self.groups), self.size)
        effect, x = self.sigma * standard[group], rng.integers(2, size=len(group))
        y = rng.random(len(group)) < LOGIT.cdf(self.intercept + self.slope * x + effect)
        return Members(group, effect, x, y.astype(int))

    def dataset(self, index: int) -> pd.DataFrame:
        """One replicate. Estimators never see `effect`."""
        return pd.DataFrame(self.members(index)._asdict())

    def responses(self, index: int) -> Responses:
        group, _, x, y = self.members(index)
        return Responses(x[:, None].astype(float), np.eye(2)[y], np.ones(len(y)), LOGIT, group)


class Priors(Parameters):
    prior: Literal["uniform", "half_normal", "half_cauchy"] = "uniform"
    paper_priors: bool = True


class Estimator(Priors, Named):
    method: Literal["bayes", "nuts", "ml"] = "bayes"

    @property
    def name(self) -> str:
        return "ml" if self.method == "ml" else "bayes"


class Comparison(Priors):
    """Maximum likelihood and one Bayesian estimator on the same data sets."""

    method: Literal["bayes", "nuts"] = "bayes"

    @property
    def estimators(self) -> list[Estimator]:
        return [Estimator(method="ml"), Estimator(**self.values())]


def generate(scenario: Scenario) -> pd.DataFrame:
    """For each replicate, the features of its data that make it easy or hard to fit."""
    return cache.replicates(_describe_one, scenario)


def fit(scenario: Scenario, estimator: Estimator) -> pd.DataFrame:
    """One row per replicate for the slope and one for the variance, with intervals and diagnostics."""
    return cache.replicates(_fit_one, scenario, estimator)


def measure(scenario: Scenario, estimators: list[Estimator]) -> pd.DataFrame:
    """Each estimator's performance on each term, with Monte Carlo standard errors."""
    return performance.compare(
        {name: fit(scenario, each) for name, each in by_name(estimators).items()}, by_term=True
    )


def _describe_one(scenario: Scenario, index: int) -> list[dict[str, Any]]:
    members = scenario.members(index)
    rates = members.y.reshape(scenario.groups, scenario.size).mean(axis=1)
    separated = any(len(np.unique(members.y[members.x == value])) < 2 for value in (0, 1))
    return [
        {
            "success_rate": rates.mean(),
            "unanimous_groups": np.isin(rates, (0, 1)).sum(),
            "separated": separated,
        }
    ]


def _fit_one(scenario: Scenario, estimator: Estimator, index: int) -> list[dict[str, Any]]:
    data, prior = scenario.responses(index), MixedPrior(estimator.paper_priors, GroupSdPrior(estimator.prior))
    watched = slice(prior.reporting.layout(data.layout)["slopes"].start, None)
    rng = scenario.generator(index, "fit")
    estimates, _ = methods.estimate(data, prior, estimator.method, rng, watched=watched)
    if isinstance(estimates, Maximum):
        estimates.finite &= estimates.finite.all()  # a separated data set is left out whole
    columns = performance.columns(estimates, "mean")
    # The paper squares its estimate of sigma, rather than averaging sigma squared.
    columns = {name: np.array([slope, sigma**2]) for name, (slope, sigma) in columns.items()}
    columns["sd"][1] = np.nan
    return performance.rows(
        dict(zip(TERMS, (scenario.slope, scenario.sigma**2), strict=True)), columns, estimates.diagnostics
    )


CODE = fingerprint.Code(__name__)  # last, to see all of the module
