"""What else the authors might have done. Each alternative gives other fits for some of the papers' cells.

All were tried after seeing the published figures, and none changes a reading.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from rrbayes.inference.sources import BOOK
from rrbayes.papers import experiments, kept_covariates, verdicts
from rrbayes.papers import ordinal as first_paper
from rrbayes.papers.ordinal import Fits
from rrbayes.study import mixed, ordinal

LEAD, OTHER = 300, 80
"""The most replicates for a promising alternative, and for the rest."""
JAGS_RECORD = BOOK / "manual" / "benchmarks" / "jags_tails.csv"
FIGURES = ["estimate", "lower", "upper"]


@dataclass(frozen=True)
class Alternative:
    name: str
    what: str
    fits: Fits
    """Given the paper's own scenario and estimator; None for those that it has nothing to say about."""
    is_mixed: bool = False
    is_paired: bool = True
    """Whether it meets the data sets that our reading does."""


@cache
def ours(scenario: Any, estimator: Any) -> pd.DataFrame:
    return experiments.Arm(scenario, estimator).fits()


_each_prior = cache(ordinal.fit_each_prior)


def _is_open(scenario: ordinal.Scenario, estimator: ordinal.Estimator) -> bool:
    """A reconstructed cell can neither differ nor be spoilt."""
    return estimator.method != "ml" and not first_paper.is_reconstructed(scenario)


def _reading(most: int, only: str | None = None, data: dict[str, Any] | None = None, **changes: Any) -> Fits:
    def fits(scenario: ordinal.Scenario, estimator: ordinal.Estimator) -> pd.DataFrame | None:
        if not _is_open(scenario, estimator) or only not in (None, estimator.prior):
            return None
        given = {name: value(scenario) if callable(value) else value for name, value in changes.items()}
        few = scenario.but(replicates=min(scenario.replicates, most), **data or {})
        if only:
            return ordinal.fit(few, estimator.but(method="bayes", **given))
        return _each_prior(few, ordinal.Readings(**given))[estimator.prior]

    return fits


def _printed_anchors(scenario: ordinal.Scenario, estimator: ordinal.Estimator) -> pd.DataFrame | None:
    """The rescaled fits, before they were stretched."""
    rows = _reading(OTHER, anchors="rescaled")(scenario, estimator)
    return None if rows is None else _scaled(rows, 1 / scenario.anchor_stretch)


def _derived(change: Callable[[Any, Any], pd.DataFrame | None]) -> Fits:
    return lambda scenario, estimator: change(scenario, estimator) if _is_open(scenario, estimator) else None


def _mistaken(mistake: str, is_stretched: bool = False) -> Fits:
    def fits(scenario: ordinal.Scenario, estimator: ordinal.Estimator) -> pd.DataFrame | None:
        if estimator.method != "ml":
            return None
        few = scenario.but(replicates=min(scenario.replicates, experiments.REPLICATES))
        rows = ordinal.fit(scenario if is_stretched else few, estimator.but(mistake=mistake))
        return _scaled(rows, fitted_factor(rows)) if is_stretched else rows

    return fits


def fitted_factor(rows: pd.DataFrame) -> float:
    """What turns these fits' first slope into the one that Table 6 gives for ML."""
    theirs = verdicts.published("ordinal-table6").set_index(["estimator", "term"])["mean"]["ml", "x1"]
    return float(theirs / rows.loc[rows["term"] == "x1", "estimate"].mean())


def _scaled(rows: pd.DataFrame, factor: float) -> pd.DataFrame:
    return rows.assign(**{name: factor * rows[name] for name in FIGURES})


def jags_record() -> pd.DataFrame:
    """Our fits of the smallest scenario at the default seed, and JAGS's of some of them."""
    return pd.read_csv(JAGS_RECORD)


def _jags(scenario: ordinal.Scenario, estimator: ordinal.Estimator) -> pd.DataFrame | None:
    """Where JAGS was not run, and in the scenarios that the gains compare with, our fits stand in."""
    if not _is_open(scenario, estimator):
        return None
    if first_paper.design(scenario) != (1, 3, 125):
        return ours(scenario, estimator)
    rows = jags_record().query("prior == @estimator.prior")
    if rows.empty:
        return ours(scenario, estimator)
    return rows.assign(
        failed=rows["jags_r_hat"] > 1.1, **{name: rows[f"jags_{name}"].fillna(rows[name]) for name in FIGURES}
    )


def _uncentred(scenario: mixed.Scenario, estimator: mixed.Estimator) -> pd.DataFrame | None:
    few = scenario.but(effects="uncentred_exponential", replicates=min(scenario.replicates, OTHER))
    fast = estimator if estimator.method == "ml" else estimator.but(method="bayes")
    return mixed.fit(few, fast) if scenario.effects == "exponential" else None


def _without_separated(scenario: mixed.Scenario, estimator: mixed.Estimator) -> pd.DataFrame | None:
    rows, separated = ours(scenario, estimator), mixed.generate(scenario).query("separated")["replicate"]
    return rows.assign(estimate=rows["estimate"].mask(rows["replicate"].isin(separated)))


ALTERNATIVES = {
    "kept_covariates": Alternative(
        "kept covariates",
        f"One sample of covariates serves all replicates: the nearest of {kept_covariates.SAMPLES}.",
        _derived(lambda scenario, estimator: kept_covariates.fits(scenario)[estimator.prior]),
        is_paired=False,
    ),
    "log_sigma": Alternative(
        "log-uniform sigma",
        "The prior on sigma is uniform in its log.",
        _reading(LEAD, sigma_prior="log_uniform"),
    ),
    "jags": Alternative(
        "the paper's chains", "JAGS, with the paper's settings, fits the hard data sets.", _jags
    ),
    "ordinary_probit": Alternative(
        "ordinary probit",
        "ML is a probit that ignores the device, times one fitted factor.",
        _mistaken("ordinary_probit", is_stretched=True),
    ),
    "ordinary_logit": Alternative(
        "ordinary logit",
        "ML is a logit that ignores the device, times one fitted factor.",
        _mistaken("ordinary_logit", is_stretched=True),
    ),
    "unit_sigma": Alternative(
        "sigma = 1", "ML fixes sigma at 1, and frees the cuts.", _mistaken("unit_sigma")
    ),
    "unit_sigma_and_anchors": Alternative(
        "sigma = 1 and anchors", "ML fixes both sigma and the anchors.", _mistaken("unit_sigma_and_anchors")
    ),
    "ignore_device": Alternative(
        "device ignored", "ML ignores the device, and keeps the anchors.", _mistaken("ignore_device")
    ),
    "printed_anchors": Alternative("printed anchors", "The anchors are 1.5 and J − 0.5.", _printed_anchors),
    "rescaled_anchors": Alternative(
        "rescaled anchors",
        "The printed anchors, with the slopes converted back.",
        _reading(OTHER, anchors="rescaled"),
    ),
    "sigma_precision": Alternative(
        "normal prior on sigma",
        "Sigma has the printed normal prior, with 10 J as its precision.",
        _reading(OTHER, sigma_prior="precision"),
    ),
    "normal_precision": Alternative(
        "J² as a precision",
        "The slopes' normal prior has J² as its precision.",
        _reading(OTHER, "normal", prior_scale=lambda scenario: 1 / scenario.categories),
    ),
    "laplace_scale": Alternative(
        "Laplace scale", "The Laplace hyperparameter is a scale.", _reading(OTHER, "laplace", laplace="scale")
    ),
    "cauchy_bound": Alternative(
        "Cauchy bound of 10", "The Cauchy scale stops at 10.", _reading(OTHER, "cauchy", cauchy_bound=10)
    ),
    "student_mean": Alternative(
        "Student t as Cauchy",
        "Exp(1/29) has mean 1/29, which all but makes the Student t prior the Cauchy.",
        _derived(lambda s, e: ours(s, e.but(prior="cauchy")) if e.prior == "student_t" else None),
    ),
    "median": Alternative(
        "posterior median",
        "The estimate is the posterior median.",
        _derived(lambda s, e: ours(s, e).assign(estimate=lambda rows: rows["median"])),
    ),
    "unit_noise": Alternative(
        "noise of 1",
        "The latent error has standard deviation 1.",
        _reading(OTHER, data={"noise": 1}),
        is_paired=False,
    ),
    "uncentred": Alternative(
        "uncentred effects",
        "The exponential effects have mean 1.",
        _uncentred,
        is_mixed=True,
        is_paired=False,
    ),
    "separated": Alternative(
        "separated data dropped",
        "The Bayesian averages leave separated data sets out.",
        _without_separated,
        True,
    ),
}
