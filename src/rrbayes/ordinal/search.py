"""Climbing the ordinal likelihood.

A point holds the whitened slopes, the middle cut, and the square roots of the gaps between cuts. Roots
keep the cuts in order, and make a category with no share an ordinary stationary point. Measured from
the middle, an end cut can run off to infinity without dragging another coordinate with it.
"""

import numpy as np

from rrbayes.inference.compiled import compiled
from rrbayes.inference.newton import Derivatives, Objective, Peak, maximize
from rrbayes.ordinal.likelihood import NOISE_SD, QUANTILE, Responses
from rrbayes.ordinal.priors import DefaultPrior

PENALTY = 0.02


def unpack(points: np.ndarray, data: Responses) -> tuple[np.ndarray, np.ndarray]:
    """The whitened slopes and the cuts, of one point or of each column."""
    p = data.covariates
    gaps = points[p:] ** 2
    gaps[0] = 0
    offsets = gaps.cumsum(axis=0)
    return points[:p], offsets - offsets[data.middle_cut] + points[p]


def objective(data: Responses, penalty: float = 0.0, cut_penalty: float | None = None) -> Objective:
    """The log likelihood; with a `penalty`, less a ridge and plus a barrier that keep its peak finite."""
    ridges = (penalty, penalty if cut_penalty is None else cut_penalty)
    ridge, cut_ridge = (each / NOISE_SD[data.link] ** 2 for each in ridges)

    def evaluate(point: np.ndarray) -> Derivatives:
        slopes, cuts = unpack(point, data)
        derivatives = data.log_likelihood(slopes, cuts, derivatives=True)
        return _by_roots(point, cuts, data.middle_cut, *derivatives, ridge, cut_ridge)

    return evaluate


def penalized_peak(data: Responses) -> Peak:
    """A rough peak that is always finite, for a search or a sampler to start from."""
    return maximize(objective(data, PENALTY), moment_start(data), tolerance=0.01)


def posterior_peak(data: Responses, prior: DefaultPrior) -> Peak:
    """Roughly. A ridge on the cuts, as wide as the latent distribution, stands in for the shares' prior."""

    def likelihood(slopes: np.ndarray) -> Objective:
        whitened = np.linalg.solve(data.basis.to_slopes, slopes) / NOISE_SD[data.link]
        return objective(data, 0, float(1 / (1 + whitened @ whitened)))

    start = moment_start(data)
    to_slopes = data.basis.to_slopes @ np.eye(data.covariates, len(start))
    return prior.stated(data).peak(likelihood, to_slopes, start, 0.02)[0]


def moment_start(data: Responses, strength: float = 1.0) -> np.ndarray:
    """A rough estimate from the answers' shares and correlations; `strength` multiplies its slopes."""
    shares = data.rough_shares
    below = shares.cumsum()
    ranks = below - shares / 2 - 0.5
    score = data.chances @ (shares * ranks) / (data.chances @ shares)
    weighted = data.weights * score
    correlations = (
        weighted @ data.whitened.clip(-5, 5) * (np.sqrt(shares @ ranks**2) / (weighted @ score + 1e-9))
    )
    correlations /= max(1.0, np.sqrt(correlations @ correlations))
    slopes = strength * correlations / np.sqrt(max(1 - correlations @ correlations, 0.15))
    cuts = QUANTILE[data.link](below[:-1]) * np.sqrt(1 + slopes @ slopes)
    return np.concatenate(
        [slopes * NOISE_SD[data.link], cuts[[data.middle_cut]], np.sqrt(cuts[1:] - cuts[:-1])]
    )


@compiled
def _by_roots(
    point: np.ndarray,
    cuts: np.ndarray,
    middle: int,
    value: float,
    gradient: np.ndarray,
    hessian: np.ndarray,
    slope_ridge: float,
    cut_ridge: float,
) -> Derivatives:
    size = len(point)
    p = size - len(cuts)
    for i in range(size):
        natural, ridge = (point[i], slope_ridge) if i < p else (cuts[i - p], cut_ridge)
        value -= 0.5 * ridge * natural**2
        gradient[i] -= ridge * natural
        hessian[i, i] -= ridge
    # Each gap moves the later cuts up or, below the middle cut, the earlier ones down.
    for i in range(size - 2, p - 1, -1):
        gradient[i] += gradient[i + 1]
        for k in range(size):
            hessian[i, k] += hessian[i + 1, k]
        for k in range(size):
            hessian[k, i] += hessian[k, i + 1]
    for i in range(p + 1, p + 1 + middle):
        gradient[i] -= gradient[p]
        for k in range(size):
            hessian[i, k] -= hessian[p, k]
        for k in range(size):
            hessian[k, i] -= hessian[k, p]
    for i in range(p + 1, size):
        for k in range(size):
            hessian[i, k] *= 2 * point[i]
            hessian[k, i] *= 2 * point[i]
        hessian[i, i] += 2 * gradient[i]
        gradient[i] *= 2 * point[i]
        if cut_ridge > 0:
            value += np.log(point[i] ** 2)
            gradient[i] += 2 / point[i]
            hessian[i, i] -= 2 / point[i] ** 2
    return value, gradient, hessian
