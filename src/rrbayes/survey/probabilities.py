"""The probabilities of the true categories: for given covariates, and in the population."""

from operator import methodcaller

import numpy as np

from rrbayes.inference.progress import track
from rrbayes.inference.weighted import WALD_MULTIPLE
from rrbayes.survey import averages
from rrbayes.survey.uncertainty import Uncertainty, wald_interval

PREDICTION_DRAWS = 2000


def predict(uncertainty: Uncertainty, x: np.ndarray) -> np.ndarray:
    few = uncertainty.resampled(PREDICTION_DRAWS)
    distinct, places = np.unique(x, axis=0, return_inverse=True)
    # A profile computes its chunk again and again, so there each row stands alone.
    chunks = (
        track([[row] for row in range(len(distinct))], "Predicting")
        if few.region
        else few.chunks(len(distinct), "Predicting")
    )
    return np.concatenate(
        [few.describe(methodcaller("probabilities", distinct[rows]), probability=True) for rows in chunks]
    )[places]


def prevalence(uncertainty: Uncertainty, rng: np.random.Generator) -> np.ndarray:
    """The respondents' covariates are a sample too, so the intervals allow for the variance of their mean."""
    data, total = uncertainty.data, uncertainty.counts.sum()
    shares, centre = uncertainty.counts / total, uncertainty.centre()
    means = averages.probabilities(uncertainty, data.x, shares).clip(0, 1)
    fitted = np.concatenate(
        [centre.probabilities(data.x[rows]) for rows in centre.chunks(len(shares), "Averaging")]
    )
    typical = shares @ fitted[..., 0]
    deviations = fitted[..., 0] - typical
    variances, units = shares @ deviations**2 / total, total
    if uncertainty.has_groups and data.groups is not None:  # respondents were sampled a group at a time
        variances = np.array([(np.bincount(data.groups, shares * each) ** 2).sum() for each in deviations.T])
        units = len(data.packed.kinds)
    if uncertainty.weights is not None:
        # A beta distribution with the mean and variance that the Bayesian bootstrap would give.
        inside = means.clip(1e-12, 1 - 1e-12)
        size = (typical * (1 - typical) / variances.clip(1e-300)).clip(units, 1e4 * total)[:, None]
        table = uncertainty.describe(lambda _: rng.beta(inside * size, (1 - inside) * size))
        table[:, 0] = means @ uncertainty.weights
        return table
    estimate, sd, lower, upper = uncertainty.describe(
        lambda at: means if at is uncertainty else averages.probabilities(at, data.x, shares),
        probability=True,
    ).T
    reach = WALD_MULTIPLE * np.sqrt(variances)
    profiled = estimate - np.hypot(estimate - lower, reach), estimate + np.hypot(upper - estimate, reach)
    sd = np.sqrt(sd**2 + variances)
    return np.column_stack(
        [estimate, sd, *np.where(np.isnan(sd), profiled, wald_interval(estimate, sd, True)).clip(0, 1)]
    )
