"""The probabilities of the true categories: for given covariates, and in the population."""

import numpy as np

from rrbayes.inference.basis import moments
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.uncertainty import Uncertainty

ROWS_FOR_EVERY_DRAW = 20_000


def predict(uncertainty: Uncertainty, x: np.ndarray) -> np.ndarray:
    return np.concatenate(
        [
            uncertainty.describe(uncertainty.probabilities(x[rows]).swapaxes(1, 2), probability=True)
            for rows in uncertainty.chunks(len(x), "Predicting")
        ]
    )


def prevalence(uncertainty: Uncertainty, data: Responses, rng: np.random.Generator) -> np.ndarray:
    """The respondents' covariates are a sample too, so the intervals allow for that.

    Draws reweight the rows by the Bayesian bootstrap; the delta method adds the variance of their mean.
    """
    if uncertainty.sampled and len(data.x) > ROWS_FOR_EVERY_DRAW:
        return uncertainty.describe(_shares_of_many(uncertainty, data, rng))
    sets = uncertainty.cuts.shape[1]
    sums, totals, squares = np.zeros((data.categories, sets)), np.zeros(sets), np.zeros(data.categories)
    for rows in uncertainty.chunks(len(data.x), "Averaging"):
        probabilities = uncertainty.probabilities(data.x[rows])
        weights = np.broadcast_to(data.weights[rows, None], probabilities.shape[:2])
        if uncertainty.sampled:
            weights = rng.standard_gamma(weights)
        sums += np.einsum("rs,rsk->ks", weights, probabilities)
        totals += weights.sum(axis=0)
        squares += weights[:, 0] @ probabilities[:, 0] ** 2
    shares = sums / totals
    between_rows = (squares / totals[0] - shares[:, 0] ** 2).clip(0)
    return uncertainty.describe(shares, probability=True, extra_variance=between_rows / totals[0])


def _shares_of_many(uncertainty: Uncertainty, data: Responses, rng: np.random.Generator) -> np.ndarray:
    """Every row counts at one typical draw. A sample of rows shows how each other draw differs from it.

    The error is about a hundredth of that difference, and so of the posterior's width.
    """
    centre, total = uncertainty.centre(), data.weights.sum()
    typical = np.concatenate(
        [centre.probabilities(data.x[rows])[:, 0] for rows in centre.chunks(len(data.x), "Averaging")]
    )
    mean, covariance = moments(typical, data.weights)
    chosen = rng.choice(len(data.x), ROWS_FOR_EVERY_DRAW, p=data.weights / total)
    chunks = uncertainty.chunks(len(chosen), "Averaging")
    sums = sum(uncertainty.probabilities(data.x[chosen[rows]]).sum(axis=0) for rows in chunks)
    differences = sums / len(chosen) - typical[chosen].mean(axis=0)
    bootstrap = rng.multivariate_normal(mean, covariance / total, uncertainty.cuts.shape[1])
    return (bootstrap + differences).clip(0, 1).T
