"""The steps of a simulation study of the ordinal model: generate, fit, measure."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, field_validator, model_validator

from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.inference.slope_prior import FAMILIES, Family
from rrbayes.ordinal import methods
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors.paper import SCALE_RANGE, PaperPrior
from rrbayes.ordinal.simulate import Respondents, simulate
from rrbayes.study import cache, fingerprint, mistakes, performance
from rrbayes.study.parameters import Number, Numbers, Parameters, listed
from rrbayes.study.run import MAX_ROWS, Named, Simulation, by_name

COVARIATE_RANGE = (0.9, 1.9)
WITHOUT_MEAN = ("student_t", "cauchy")


class Scenario(Simulation):
    STREAM_KEYS = ("seed", "n", "slopes", "intercept", "thresholds", "g", "q", "noise", "covariate_sample")

    n: int = Field(125, ge=10, le=MAX_ROWS)
    slopes: Numbers = Field((10,), min_length=1, max_length=20)
    intercept: Number = -10
    thresholds: Numbers = Field((3.7, 6.2), max_length=19)
    g: Number = 2 / 3
    q: Numbers | None = None
    noise: Number = Field(0.5, gt=0)
    covariate_sample: int | None = Field(None, ge=0)

    @field_validator("thresholds")
    @classmethod
    def _ordered(cls, thresholds: tuple[float, ...]) -> tuple[float, ...]:
        if len(thresholds) < 2 or min(np.diff(thresholds)) <= 0:
            raise ValueError("give two or more thresholds, in increasing order")
        return thresholds

    @field_validator("g")
    @classmethod
    def _informative(cls, g: float) -> float:
        if not 0 < g <= 1:
            raise ValueError("the share of truthful answers must be above 0 and at most 1")
        return g

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.q is not None and (
            len(self.q) != self.categories or min(self.q) < 0 or abs(sum(self.q) - 1) > 1e-9
        ):
            raise ValueError(
                f"q = {list(self.q)}: give {self.categories} shares, one per category, that sum to 1"
            )
        if self.n < 2 * len(self.slopes):
            raise ValueError(
                f"n = {self.n}: {len(self.slopes)} slopes need at least twice as many respondents"
            )
        return self

    @property
    def categories(self) -> int:
        return len(self.thresholds) + 1

    @property
    def terms(self) -> list[str]:
        return [f"x{k + 1}" for k in range(len(self.slopes))]

    @property
    def anchors(self) -> tuple[float, float]:
        return self.thresholds[0], self.thresholds[-1]

    @cached_property
    def device(self) -> Device:
        return Device.forced(self.g, categories=self.categories, shares=self.q)

    def respondents(self, index: int) -> Respondents:
        rng = self.generator(index, "data")
        source = rng if self.covariate_sample is None else self.generator(self.covariate_sample, "covariates")
        x = source.uniform(*COVARIATE_RANGE, size=(self.n, len(self.slopes)))
        slopes, thresholds = np.array(self.slopes), np.array(self.thresholds)
        return simulate(x, self.intercept, slopes, thresholds, self.noise, self.device, rng)

    def dataset(self, index: int) -> pd.DataFrame:
        """One replicate, with categories counted from 1. Estimators see only the covariates and `y`."""
        people = self.respondents(index)
        frame = pd.DataFrame(people.x, columns=self.terms)
        return frame.assign(y=people.answers + 1, truth=people.truths + 1, latent=people.latent)

    def responses(self, index: int) -> Responses:
        people = self.respondents(index)
        return Responses(people.x, self.device.chances(people.answers), np.ones(self.n))


class Readings(Parameters):
    """The points that the paper leaves open, and a deliberate mistake for maximum likelihood to make."""

    anchors: Literal["true", "printed", "rescaled"] = "true"
    laplace: Literal["rate", "scale"] = "rate"
    cauchy_bound: Number = Field(SCALE_RANGE[1], gt=SCALE_RANGE[0], le=1e6)
    mistake: mistakes.Mistake | None = None


class Estimator(Readings, Named):
    prior: Family = "normal"
    method: Literal["bayes", "nuts", "ml"] = "bayes"

    @model_validator(mode="after")
    def _mistakes_are_of_ml(self) -> Self:
        if self.mistake and self.method != "ml":
            raise ValueError(f"mistake = {self.mistake!r} needs method = 'ml'")
        return self

    @property
    def name(self) -> str:
        return "ml" if self.method == "ml" else self.prior


class Comparison(Readings):
    """Several priors on the same data sets."""

    prior: Annotated[tuple[Family, ...], BeforeValidator(listed)] = Field(FAMILIES, min_length=1)
    method: Literal["bayes", "nuts"] = "bayes"

    @property
    def bayesian(self) -> list[Estimator]:
        return [
            Estimator(**self.values() | {"prior": prior, "mistake": None})
            for prior in dict.fromkeys(self.prior)
        ]

    @property
    def ml(self) -> Estimator:
        return Estimator(method="ml", anchors=self.anchors, mistake=self.mistake)

    @property
    def estimators(self) -> list[Estimator]:
        """The Bayesian ones, and maximum likelihood if it is to make a mistake."""
        return [*self.bayesian, self.ml] if self.mistake else self.bayesian


def generate(scenario: Scenario) -> pd.DataFrame:
    """For each replicate and category, how many respondents are in it and how many answer it.

    Data sets are remade from their seeds wherever they are needed, which is faster than reading them.
    """
    return cache.replicates(_count_one, scenario)


def fit(scenario: Scenario, estimator: Estimator) -> pd.DataFrame:
    """One row per replicate and slope: the estimate, its 95% interval and the fit's diagnostics."""
    return cache.replicates(_fit_one, scenario, estimator)


def measure(scenario: Scenario, estimators: list[Estimator]) -> pd.DataFrame:
    """Each estimator's performance, averaged over the slopes, with Monte Carlo standard errors."""
    return performance.compare({name: fit(scenario, each) for name, each in by_name(estimators).items()})


def _count_one(scenario: Scenario, index: int) -> list[dict[str, Any]]:
    people = scenario.respondents(index)
    truths, answers = (np.bincount(c, minlength=scenario.categories) for c in (people.truths, people.answers))
    return [
        {"category": k + 1, "truths": truths[k], "answers": answers[k]} for k in range(scenario.categories)
    ]


def _fit_one(scenario: Scenario, estimator: Estimator, index: int) -> list[dict[str, Any]]:
    data = scenario.responses(index)
    anchors = scenario.anchors if estimator.anchors == "true" else (1.5, scenario.categories - 0.5)
    prior = PaperPrior(estimator.prior, anchors, estimator.laplace, estimator.cauchy_bound)
    rng, scale = scenario.generator(index, f"fit {estimator.prior}"), prior.reporting
    estimates: Maximum | Posterior
    if estimator.mistake:
        estimates = mistakes.maximum(estimator.mistake, data, scenario.respondents(index).answers, scale)
    else:
        slopes = scale.layout(data.layout)["slopes"]
        estimates, _ = methods.estimate(data, prior, estimator.method, rng, watched=slopes)
    columns = performance.columns(estimates, "trimmed_mean" if estimator.prior in WITHOUT_MEAN else "mean")
    if estimator.anchors == "rescaled":
        stretch = (scenario.anchors[1] - scenario.anchors[0]) / (anchors[1] - anchors[0])
        columns = {name: stretch * column for name, column in columns.items()}
    truths = dict(zip(scenario.terms, scenario.slopes, strict=True))
    return performance.rows(truths, columns, estimates.diagnostics)


CODE = fingerprint.Code(__name__)  # last, to see all of the module
