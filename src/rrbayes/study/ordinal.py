"""The steps of a simulation study of the ordinal model: generate, fit, measure."""

from dataclasses import replace
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, field_validator, model_validator

from rrbayes import defaults
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.inference.slope_prior import FAMILIES, Family, SlopePrior
from rrbayes.ordinal import methods
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.posterior import sample_each_for_study
from rrbayes.ordinal.priors.default import DefaultPrior
from rrbayes.ordinal.priors.paper import SCALE_RANGE, PaperPrior, SigmaFamily
from rrbayes.ordinal.scales import Anchored
from rrbayes.ordinal.simulate import Errors, Respondents, simulate
from rrbayes.ordinal.target import Prior
from rrbayes.study import built_in, fingerprint, mistakes, performance
from rrbayes.study.ordinal_designs import DESIGNS
from rrbayes.study.parameters import Number, Numbers, Parameters, listed
from rrbayes.study.results import Results
from rrbayes.study.run import MAX_ROWS, Named, Simulation, by_name

COVARIATE_RANGE = (0.9, 1.9)
WITHOUT_MEAN = ("student_t", "cauchy")


class Design(Parameters):
    """The model that makes the data."""

    n: int = Field(125, ge=10, le=MAX_ROWS)
    slopes: Numbers = Field((10,), min_length=1, max_length=20)
    intercept: Number = -10
    thresholds: Numbers = Field((3.7, 6.2), max_length=19)
    g: Number = defaults.TRUTHFUL
    q: Numbers | None = None
    noise: Number = Field(0.5, gt=0)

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

    @property
    def anchor_stretch(self) -> float:
        """From the printed anchors back to the true ones."""
        return (self.anchors[1] - self.anchors[0]) / (self.categories - 2)

    @cached_property
    def device(self) -> Device:
        return Device.forced(self.g, categories=self.categories, shares=self.q)


class Scenario(Design, Simulation):
    STREAM_KEYS = ("seed", "n", "slopes", "intercept", "thresholds", "g", "q", "noise", "covariate_sample")

    errors: Errors = "normal"
    evasion: Number = Field(0, ge=0, lt=1)
    covariate_sample: int | None = Field(None, ge=0)

    def respondents(self, index: int) -> Respondents:
        rng = self.generator(index, "data")
        source = rng if self.covariate_sample is None else self.generator(self.covariate_sample, "covariates")
        x = source.uniform(*COVARIATE_RANGE, size=(self.n, len(self.slopes)))
        slopes, thresholds = np.array(self.slopes), np.array(self.thresholds)
        return simulate(
            x, self.intercept, slopes, thresholds, self.noise, self.device, rng, self.errors, self.evasion
        )

    def dataset(self, index: int) -> pd.DataFrame:
        """One replicate, with categories counted from 1. Estimators see only the covariates and `y`."""
        people = self.respondents(index)
        frame = pd.DataFrame(people.x, columns=self.terms)
        return frame.assign(y=people.answers + 1, truth=people.truths + 1, latent=people.latent)

    def responses(self, index: int) -> Responses:
        return self.seen(self.respondents(index))

    def seen(self, people: Respondents) -> Responses:
        return Responses(people.x, self.device.chances(people.answers), np.ones(len(people.x)))


class Readings(Parameters):
    """The points that the paper leaves open, changes to its priors, and a mistake for ML to make."""

    anchors: Literal["true", "printed", "rescaled"] = "true"
    laplace: Literal["rate", "scale"] = "rate"
    cauchy_bound: Number = Field(SCALE_RANGE[1], gt=SCALE_RANGE[0], le=1e6)
    prior_scale: Number | None = Field(None, ge=SCALE_RANGE[0], le=SCALE_RANGE[1])
    sigma_prior: SigmaFamily = "uniform"
    paper_priors: bool = True
    mistake: mistakes.Mistake | None = None

    @model_validator(mode="after")
    def _none_is_ignored(self) -> Self:
        hyperpriors = ("laplace", "cauchy_bound")
        unused = hyperpriors * bool(self.prior_scale) if self.paper_priors else (*hyperpriors, "sigma_prior")
        for name in unused:
            if getattr(self, name) != Readings.model_fields[name].default:
                other = "prior_scale" if self.paper_priors else "paper_priors = False"
                raise ValueError(
                    f"{name} = {getattr(self, name)!r} has no effect with {other}: leave one out"
                )
        return self


class Estimator(Readings, Named):
    prior: Family = "normal"
    method: defaults.Method = defaults.METHOD

    @model_validator(mode="after")
    def _mistakes_are_of_ml(self) -> Self:
        if self.mistake and self.method != "ml":
            raise ValueError(f"mistake = {self.mistake!r} needs method = 'ml'")
        return self

    @property
    def name(self) -> str:
        return "ml" if self.method == "ml" else self.prior

    def stated(self, scenario: Scenario) -> Prior:
        anchors = scenario.anchors if self.anchors == "true" else (1.5, scenario.categories - 0.5)
        if not self.paper_priors:
            return DefaultPrior(**SlopePrior.arguments(self.prior, self.prior_scale), anchors=anchors)
        return PaperPrior(
            self.prior, anchors, self.laplace, self.cauchy_bound, self.prior_scale, self.sigma_prior
        )


class Comparison(Readings):
    """Several priors on the same data sets."""

    prior: Annotated[tuple[Family, ...], BeforeValidator(listed)] = Field(FAMILIES, min_length=1)
    method: Literal["bayes", "nuts"] = defaults.METHOD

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
    return built_in.rows(_expected_answers, _count, "observed", scenario)


def fit(scenario: Scenario, estimator: Estimator) -> pd.DataFrame:
    """One row per replicate and slope: the estimate, its 95% interval and the fit's diagnostics."""
    if _is_one_of_four(scenario, estimator):
        return fit_each_prior(scenario, Readings())[estimator.prior]
    return built_in.rows(_replicate, _fit, estimator.name, scenario, estimator)


def fit_each_prior(scenario: Scenario, readings: Readings) -> dict[str, pd.DataFrame]:
    """As `fit` under the paper's four priors, in less than half the time, since they share their draws."""
    if not readings.paper_priors or readings.mistake:
        raise ValueError("fit_each_prior is for the paper's priors. Fit the others one at a time.")
    rows = built_in.rows(_for_each_prior, _fit_each, "the four priors", scenario, readings)
    named = rows["term"].str.partition(" ")
    parts = rows.assign(method=named[0], term=named[2]).groupby("method", sort=False)
    return {str(prior): part.reset_index(drop=True) for prior, part in parts}


def results(scenario: Scenario, estimators: list[Estimator]) -> Results:
    return built_in.joined({name: fit(scenario, each) for name, each in by_name(estimators).items()})


def measure(scenario: Scenario, estimators: list[Estimator]) -> pd.DataFrame:
    """Each estimator's performance, averaged over the slopes, with Monte Carlo standard errors."""
    return performance.compare({name: fit(scenario, each) for name, each in by_name(estimators).items()})


def posterior(scenario: Scenario, estimator: Estimator, index: int = 0) -> Any:
    """One replicate's draws of the slopes and sigma, for ArviZ."""
    data, prior = scenario.responses(index), estimator.stated(scenario)
    drawn = _estimates(estimator, data, prior, scenario.generator(index, "posterior"))
    names = prior.reporting.names(data.layout, scenario.terms)
    return built_in.for_arviz(drawn, names, [*scenario.terms, "sigma"], _stretch(scenario, estimator))


def _is_one_of_four(scenario: Scenario, estimator: Estimator) -> bool:
    """In the paper's own scenarios, whoever wants one of its priors usually wants them all."""
    design = {name: getattr(scenario, name) for name in ("n", "slopes", "thresholds")}
    plain = (
        Scenario(**design, seed=scenario.seed, replicates=scenario.replicates),
        Estimator(prior=estimator.prior),
    )
    return tuple(design.values()) in DESIGNS and all(
        (type(given), given.values()) == (type(each), each.values())
        for given, each in zip((scenario, estimator), plain, strict=True)
    )


def _expected_answers(scenario: Scenario, rng: np.random.Generator, replicate: int) -> tuple[Any, ...]:
    """The truth is the share of each answer that these respondents' true categories lead one to expect."""
    people = scenario.respondents(replicate)
    shares = (1 - scenario.evasion) * scenario.device.matrix[people.truths].mean(axis=0)
    shares[0] += scenario.evasion
    return people, {f"answer {k}": share for k, share in enumerate(shares, start=1)}


def _count(scenario: Scenario, people: Respondents, rng: np.random.Generator) -> dict[str, Any]:
    truths, answers = (np.bincount(c, minlength=scenario.categories) for c in (people.truths, people.answers))
    categories = np.arange(1, scenario.categories + 1)
    columns = {
        "estimate": answers / answers.sum(),
        "category": categories,
        "truths": truths,
        "answers": answers,
    }
    return built_in.by_term([f"answer {k}" for k in categories], columns, {})


def _replicate(scenario: Scenario, rng: np.random.Generator, replicate: int) -> tuple[Any, ...]:
    """A scenario has streams of its own, so that its new parameters leave the data sets as they were."""
    people = scenario.respondents(replicate)
    return (scenario.seen(people), people.answers), dict(zip(scenario.terms, scenario.slopes, strict=True))


def _fit(scenario: Scenario, estimator: Estimator, given: Any, rng: np.random.Generator) -> dict[str, Any]:
    (data, answers), prior = given, estimator.stated(scenario)
    estimates: Maximum | Posterior
    if estimator.mistake:
        assert isinstance(prior.reporting, Anchored)
        estimates = mistakes.maximum(estimator.mistake, data, answers, prior.reporting)
    else:
        estimates = _estimates(estimator, data, prior, rng)
    return _kept(scenario, estimator, estimates)


def _for_each_prior(scenario: Scenario, rng: np.random.Generator, replicate: int) -> tuple[Any, ...]:
    (data, _), truths = _replicate(scenario, rng, replicate)
    return data, {f"{prior} {term}": truth for prior in FAMILIES for term, truth in truths.items()}


def _fit_each(
    scenario: Scenario, readings: Readings, data: Responses, rng: np.random.Generator
) -> dict[str, Any]:
    estimators = _each_prior(readings)
    priors: list[Any] = [estimator.stated(scenario) for estimator in estimators]
    drawn = sample_each_for_study(data, priors, rng, priors[0].reporting.layout(data.layout)["slopes"])
    return {
        f"{estimator.prior} {term}": row
        for estimator, estimates in zip(estimators, drawn, strict=True)
        for term, row in _kept(scenario, estimator, estimates).items()
    }


@cache
def _each_prior(readings: Readings) -> list[Estimator]:
    return Comparison(**readings.values()).bayesian


def _kept(scenario: Scenario, estimator: Estimator, estimates: Maximum | Posterior) -> dict[str, Any]:
    has_mean = estimator.paper_priors and estimator.prior not in WITHOUT_MEAN
    columns = built_in.kept(estimates, "mean" if has_mean else "trimmed_mean")
    columns = {name: _stretch(scenario, estimator) * column for name, column in columns.items()}
    return built_in.by_term(scenario.terms, columns, estimates.diagnostics)


def _estimates(estimator: Estimator, data: Responses, prior: Prior, rng: np.random.Generator) -> Any:
    slopes = prior.reporting.layout(data.layout)["slopes"]
    if estimator.paper_priors or estimator.method == "ml":
        return methods.estimate(data, prior, estimator.method, rng, watched=slopes)[0]
    # The default priors come with the search for other modes, as they do in `fit_ordinal`.
    drawn: Any = methods.estimate(data, prior, estimator.method, rng)[0]
    return replace(drawn, statistics=None, watched=slopes)


def _stretch(scenario: Scenario, estimator: Estimator) -> float:
    return scenario.anchor_stretch if estimator.anchors == "rescaled" else 1.0


CODE = fingerprint.Code(__name__)  # last, to see all of the module
