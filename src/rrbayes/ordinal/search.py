"""Climbing the ordinal likelihood.

A point holds the whitened slopes, the first cut, and the square roots of the gaps between cuts. Roots
keep the cuts in order, and make a category with no share an ordinary stationary point.
"""

import numpy as np

from rrbayes.inference.compiled import compiled
from rrbayes.inference.newton import Derivatives, Objective
from rrbayes.ordinal.likelihood import NOISE_SD, QUANTILE, Responses


def unpack(points: np.ndarray, covariates: int) -> tuple[np.ndarray, np.ndarray]:
    """The whitened slopes and the cuts, of one point or of each column."""
    steps = points[covariates:] ** 2
    steps[0] = points[covariates]
    return points[:covariates], steps.cumsum(axis=0)


def objective(data: Responses, penalty: float = 0.0) -> Objective:
    """The log likelihood; with a `penalty`, less a ridge and plus a barrier that keep its peak finite."""
    ridge = penalty / NOISE_SD[data.link] ** 2

    def evaluate(point: np.ndarray) -> Derivatives:
        slopes, cuts = unpack(point, data.covariates)
        return _by_roots(point, cuts, *data.log_likelihood(slopes, cuts, derivatives=True), ridge)

    return evaluate


def moment_start(data: Responses, strength: float = 1.0) -> np.ndarray:
    """A rough estimate from the answers' shares and correlations; `strength` multiplies its slopes."""
    # Each row's category probabilities under the current shares, as in EM for the shares alone.
    shares = np.full(data.categories, 1 / data.categories)
    for _ in range(3):
        shares = shares * ((data.weights / (data.chances @ shares)) @ data.chances) + 0.5
        shares /= shares.sum()
    below = shares.cumsum()
    ranks = below - shares / 2 - 0.5
    score = data.chances @ (shares * ranks) / (data.chances @ shares)
    weighted = data.weights * score
    correlations = (
        weighted @ data.whitened.clip(-5, 5) * (np.sqrt(shares @ ranks**2) / (weighted @ score + 1e-9))
    )
    slopes = strength * correlations / np.sqrt(max(1 - correlations @ correlations, 0.15))
    cuts = QUANTILE[data.link](below[:-1]) * np.sqrt(1 + slopes @ slopes)
    return np.concatenate([slopes * NOISE_SD[data.link], cuts[:1], np.sqrt(cuts[1:] - cuts[:-1])])


@compiled
def _by_roots(
    point: np.ndarray, cuts: np.ndarray, value: float, gradient: np.ndarray, hessian: np.ndarray, ridge: float
) -> Derivatives:
    size = len(point)
    p = size - len(cuts)
    for i in range(size):
        natural = point[i] if i < p else cuts[i - p]
        value -= 0.5 * ridge * natural**2
        gradient[i] -= ridge * natural
        hessian[i, i] -= ridge
    # Each step moves its own cut and all the later ones.
    for i in range(size - 2, p - 1, -1):
        gradient[i] += gradient[i + 1]
        for k in range(size):
            hessian[i, k] += hessian[i + 1, k]
        for k in range(size):
            hessian[k, i] += hessian[k, i + 1]
    for i in range(p + 1, size):
        for k in range(size):
            hessian[i, k] *= 2 * point[i]
            hessian[k, i] *= 2 * point[i]
        hessian[i, i] += 2 * gradient[i]
        gradient[i] *= 2 * point[i]
        if ridge > 0:
            value += np.log(point[i] ** 2)
            gradient[i] += 2 / point[i]
            hessian[i, i] -= 2 / point[i] ** 2
    return value, gradient, hessian
