"""Experiments on what the papers leave open. Each is a few labelled arms of the same study code."""

from typing import NamedTuple

import pandas as pd

from rrbayes.inference.slope_prior import FAMILIES
from rrbayes.papers import ordinal as first_paper
from rrbayes.study import mixed, ordinal, performance
from rrbayes.study.run import Run

REPLICATES = 500
PRINTED_THRESHOLDS = (2.6, 5.0, 6.7)
"""What Table 1 prints for p = 2 and J = 3."""
PAGES = (
    dict.fromkeys(("anchors", "hyperpriors", "thresholds", "centring"), "findings/readings")
    | dict.fromkeys(("mistakes", "small sample"), "findings/maximum-likelihood")
    | dict.fromkeys(("categories", "covariates", "small slope"), "findings/claims")
    | dict.fromkeys(("sigma priors", "correlation"), "findings/mixed")
)
"""Where the book discusses each experiment."""


class Arm(NamedTuple):
    scenario: ordinal.Scenario | mixed.Scenario
    estimator: ordinal.Estimator | mixed.Estimator

    def fits(self, term: str | None = None) -> pd.DataFrame:
        study = ordinal if isinstance(self.scenario, ordinal.Scenario) else mixed
        fits = study.fit(*self)
        return fits if term is None else fits[fits["term"] == term]

    def estimates(self, term: str | None = None) -> dict[str, performance.Estimate]:
        return performance.estimates(self.fits(term))


type Experiment = dict[str, Arm]


def reduced(run: Run) -> Run:
    """Experiments take fewer replicates than the tables, and always the fast engine."""
    return Run(seed=run.seed, replicates=min(run.replicates, REPLICATES))


def printed_thresholds(run: Run) -> ordinal.Scenario:
    return first_paper.scenario(2, 3, 450, reduced(run)).but(thresholds=PRINTED_THRESHOLDS)


def experiments(run: Run) -> dict[str, Experiment]:
    return (
        _readings(reduced(run))
        | _maximum_likelihood(reduced(run))
        | _claims(reduced(run))
        | _mixed(reduced(run))
    )


def _readings(run: Run) -> dict[str, Experiment]:
    smallest, four = first_paper.scenario(1, 3, 125, run), first_paper.scenario(1, 4, 150, run)
    reconstructed, normal = first_paper.scenario(2, 3, 450, run), ordinal.Estimator()
    pairs = (reconstructed.thresholds, (9.6, 12.9), (9.6, 13.5), (10.6, 13.1))
    return {
        "anchors": {
            rule: Arm(smallest, normal.but(anchors=rule)) for rule in ("true", "printed", "rescaled")
        },
        "hyperpriors": {
            "normal": Arm(four, normal),
            "Laplace, rate": Arm(four, normal.but(prior="laplace")),
            "Laplace, scale": Arm(four, normal.but(prior="laplace", laplace="scale")),
            "Cauchy, bound 1000": Arm(four, normal.but(prior="cauchy")),
            "Cauchy, bound 10": Arm(four, normal.but(prior="cauchy", cauchy_bound=10)),
        },
        "thresholds": {
            "{}, {}".format(*pair): Arm(reconstructed.but(thresholds=pair), normal) for pair in pairs
        },
    }


def _maximum_likelihood(run: Run) -> dict[str, Experiment]:
    largest, ml = first_paper.table6_scenario(run), ordinal.Estimator(method="ml")
    small = first_paper.scenario(1, 3, 125, run)
    return {
        "mistakes": {
            "correct": Arm(largest, ml),
            "sigma = 1, free cuts": Arm(largest, ml.but(mistake="unit_sigma")),
            "sigma = 1 and anchors": Arm(largest, ml.but(mistake="unit_sigma_and_anchors")),
            "device ignored": Arm(largest, ml.but(mistake="ignore_device")),
            "ordinary probit": Arm(largest, ml.but(mistake="ordinary_probit")),
            "ordinary logit": Arm(largest, ml.but(mistake="ordinary_logit")),
        },
        "small sample": {"ml": Arm(small, ml)}
        | {prior: Arm(small, ordinal.Estimator(prior=prior)) for prior in ("normal", "laplace")},
    }


def _claims(run: Run) -> dict[str, Experiment]:
    normal, four = ordinal.Estimator(), first_paper.scenario(1, 4, 150, run)
    # The paper's prior on the slopes widens with J, which would change two things at once.
    alike = normal.but(prior_scale=4)
    # Moving the thresholds by the second covariate's mean effect keeps their place among the scores.
    shift = 5 * sum(ordinal.COVARIATE_RANGE) / 2
    shifted = [round(threshold + shift, 6) for threshold in four.thresholds]
    weak = ordinal.Scenario(n=450, slopes=[0.5], intercept=-0.7, thresholds=[-0.4, 0, 0.4], **run.shared)
    return {
        "categories": {
            "J = 3, narrow anchors": Arm(four.but(thresholds=(3.7, 6.2)), alike),
            "J = 4, narrow anchors": Arm(four.but(thresholds=(3.7, 5.0, 6.2)), alike),
            "J = 3, wide anchors": Arm(four.but(thresholds=four.anchors), alike),
            "J = 4, wide anchors": Arm(four, alike),
        },
        "covariates": {
            "one covariate": Arm(four, normal),
            "a second, slope 0": Arm(four.but(slopes=(10, 0)), normal),
            "a second, slope 5": Arm(four.but(slopes=(10, 5), thresholds=shifted), normal),
        },
        "small slope": {prior: Arm(weak, normal.but(prior=prior)) for prior in FAMILIES},
    }


def _mixed(run: Run) -> dict[str, Experiment]:
    smallest, ml, bayes = mixed.Scenario(**run.shared), mixed.Estimator(method="ml"), mixed.Estimator()
    return {
        "centring": {
            f"{name}, {method}": Arm(smallest.but(effects=effects), estimator)
            for name, effects in (("centred", "exponential"), ("uncentred", "uncentred_exponential"))
            for method, estimator in (("ML", ml), ("Bayes", bayes))
        },
        "sigma priors": {
            "ML": Arm(smallest, ml),
            "uniform": Arm(smallest, bayes),
            "half-Cauchy": Arm(smallest, bayes.but(prior="half_cauchy")),
            "half-normal": Arm(smallest, bayes.but(prior="half_normal")),
            "library defaults": Arm(smallest, bayes.but(prior="half_normal", paper_priors=False)),
        },
        "correlation": {
            f"sigma = {sigma}, {method}": Arm(smallest.but(groups=30, size=10, sigma=sigma), estimator)
            for sigma in (1, 2, 3)
            for method, estimator in (("ML", ml), ("Bayes", bayes))
        },
    }
