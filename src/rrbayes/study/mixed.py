"""The steps of a simulation study of the random-intercept logit: generate, fit, measure."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from rrbayes import defaults
from rrbayes.inference.estimates import Maximum
from rrbayes.ordinal import methods
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LOGIT
from rrbayes.ordinal.priors import MixedPrior
from rrbayes.study import built_in, fingerprint, performance
from rrbayes.study.parameters import Number, Parameters
from rrbayes.study.results import Results
from rrbayes.study.run import MAX_ROWS, Named, Simulation, by_name

TERMS = ("slope", "variance")
MIN_ROWS = 30
"""With fewer, the covariate can be constant by chance."""
_CHANCES = np.eye(2)


class Members(NamedTuple):
    group: np.ndarray
    effect: np.ndarray
    x: np.ndarray
    y: np.ndarray


class Design(Parameters):
    """The model that makes the data."""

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


class Scenario(Design, Simulation):
    STREAM_KEYS = ("seed", "groups", "size", "intercept", "slope", "sigma", "effects")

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
        return Responses(x[:, None].astype(float), _CHANCES.take(y, axis=0), np.ones(len(y)), LOGIT, group)


class Priors(Parameters):
    prior: Literal["uniform", "half_normal", "half_cauchy"] = "uniform"
    prior_scale: Number | None = Field(None, ge=0.01, le=100)
    paper_priors: bool = True

    @property
    def stated(self) -> MixedPrior:
        """`prior_scale` is the upper limit of a uniform prior on sigma, and the scale of the others."""
        size = "largest" if self.prior == "uniform" else "scale"
        given = {size: self.prior_scale / LOGIT.noise_sd} if self.prior_scale else {}
        return MixedPrior(self.paper_priors, GroupSdPrior(self.prior, **given))


class Estimator(Priors, Named):
    method: defaults.Method = defaults.METHOD

    @property
    def name(self) -> str:
        return "ml" if self.method == "ml" else "bayes"


class Comparison(Priors):
    """Maximum likelihood and one Bayesian estimator on the same data sets."""

    method: Literal["bayes", "nuts"] = defaults.METHOD

    @property
    def estimators(self) -> list[Estimator]:
        return [Estimator(method="ml"), Estimator(**self.values())]


def generate(scenario: Scenario) -> pd.DataFrame:
    """For each replicate, the features of its data that make it easy or hard to fit."""
    return built_in.rows(_expected_successes, _describe, "observed", scenario)


def fit(scenario: Scenario, estimator: Estimator) -> pd.DataFrame:
    """One row per replicate for the slope and one for the variance, with intervals and diagnostics."""
    return built_in.rows(_replicate, _fit, estimator.name, scenario, estimator)


def results(scenario: Scenario, estimators: list[Estimator]) -> Results:
    return built_in.joined({name: fit(scenario, each) for name, each in by_name(estimators).items()})


def measure(scenario: Scenario, estimators: list[Estimator]) -> pd.DataFrame:
    """Each estimator's performance on each term, with Monte Carlo standard errors."""
    return performance.compare(
        {name: fit(scenario, each) for name, each in by_name(estimators).items()}, by_term=True
    )


def posterior(scenario: Scenario, estimator: Estimator, index: int = 0) -> Any:
    """One replicate's draws of the slope and sigma, for ArviZ."""
    data = scenario.responses(index)
    drawn = _estimates(estimator, data, scenario.generator(index, "posterior"))
    return built_in.for_arviz(
        drawn, estimator.stated.reporting.names(data.layout, ["slope"]), ["slope", "sigma"]
    )


def _expected_successes(scenario: Scenario, rng: np.random.Generator, replicate: int) -> tuple[Any, ...]:
    members = scenario.members(replicate)
    chances = LOGIT.cdf(scenario.intercept + scenario.slope * members.x + members.effect)
    return members, {"successes": chances.mean()}


def _describe(scenario: Scenario, members: Members, rng: np.random.Generator) -> dict[str, Any]:
    rates = members.y.reshape(scenario.groups, scenario.size).mean(axis=1)
    separated = any(len(set(members.y[members.x == x].tolist())) < 2 for x in (0, 1))
    features = {"unanimous_groups": (rates % 1 == 0).sum(), "separated": separated}
    return {"successes": {"estimate": rates.mean(), "success_rate": rates.mean(), **features}}


def _replicate(scenario: Scenario, rng: np.random.Generator, replicate: int) -> tuple[Any, ...]:
    """A scenario has streams of its own, so that its new parameters leave the data sets as they were."""
    return scenario.responses(replicate), dict(zip(TERMS, (scenario.slope, scenario.sigma**2), strict=True))


def _fit(
    scenario: Scenario, estimator: Estimator, data: Responses, rng: np.random.Generator
) -> dict[str, Any]:
    estimates = _estimates(estimator, data, rng)
    if isinstance(estimates, Maximum):
        estimates.finite &= all(estimates.finite)  # a separated data set is left out whole
    found = built_in.by_term(list(TERMS), built_in.kept(estimates, "mean"), estimates.diagnostics)
    # The paper squares its estimate of sigma, rather than averaging sigma squared.
    variance = found["variance"]
    variance |= {name: variance[name] ** 2 for name in ("estimate", "median", "lower", "upper")} | {
        "sd": np.nan
    }
    return found


def _estimates(estimator: Estimator, data: Responses, rng: np.random.Generator) -> Any:
    prior = estimator.stated
    watched = slice(prior.reporting.layout(data.layout)["slopes"].start, None)
    return methods.estimate(data, prior, estimator.method, rng, watched=watched)[0]


CODE = fingerprint.Code(__name__)  # last, to see all of the module
