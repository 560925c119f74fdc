"""The generalized Pareto fit to the largest importance weights, and the smoothing that rests on it.

This is ArviZ's method (Zhang and Stephens's fit, with the prior of Vehtari and others). ArviZ takes longer
over one set of weights than a whole posterior does here, and cross-validation has a set for each respondent.
"""

import numpy as np

from rrbayes.inference.compiled import compiled
from rrbayes.inference.elementary import log64


def tail_length(draws: int) -> int:
    return int(min(draws / 5, 3 * np.sqrt(draws)))


def left_out(log_likelihoods: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of posterior draws: its log density given the others, its k, and its largest weight."""
    descending, count = -np.sort(-log_likelihoods), tail_length(log_likelihoods.shape[1])
    least = descending[:, -1:]
    ratios = np.exp((least - descending).clip(-700))
    cutoff, tail = ratios[:, -count - 1, None], ratios[:, -count:]
    k, scale = fit(tail - cutoff).T[:, :, None]
    with np.errstate(all="ignore"):
        quantiles = cutoff + scale / k * np.expm1(-k * np.log1p(-np.arange(0.5, count) / count))
    smoothed = np.where(np.isfinite(quantiles), quantiles.clip(max=1), tail)
    body = ratios[:, :-count]
    # A raw ratio times its likelihood is the same for every draw.
    mean = (body.shape[1] + (smoothed / tail).sum(axis=1)) / (body.sum(axis=1) + smoothed.sum(axis=1))
    return least[:, 0] + np.log(mean), k[:, 0], 1 / ratios.sum(axis=1)


@compiled
def fit(excesses: np.ndarray) -> np.ndarray:
    """The shape and the scale, for each row of increasing excesses over a cut-off."""
    count = excesses.shape[1]
    size = 30 + int(np.sqrt(count))
    found, grid, profile = np.empty((len(excesses), 2)), np.empty(size + 1), np.empty(size)
    for row in range(len(excesses)):
        excess = excesses[row]
        quartile, shape, best = excess[int(count / 4 + 0.5) - 1], 0.0, -np.inf
        if quartile <= 1e-100 * excess[-1]:
            found[row, 0], found[row, 1] = np.inf if excess[-1] > 0 else 0.0, np.nan
            continue
        for j in range(size + 1):
            if j < size:
                grid[j] = 1 / excess[-1] + (1 - np.sqrt(size / (j + 0.5))) / (3 * quartile)
            else:  # the posterior mean of the others
                total = moment = 0.0
                for i in range(size):
                    support = np.exp(profile[i] - best)
                    total, moment = total + support, moment + support * grid[i]
                grid[j] = moment / total
            shape, rate = 0.0, grid[j]
            for n in range(count):
                shape += log64(1 - rate * excess[n]) / count
            if j < size:
                profile[j] = count * (np.log(-rate / shape) - shape - 1) if shape else -np.inf
                best = max(best, profile[j])
        found[row, 0], found[row, 1] = (count * shape + 5) / (count + 10), -shape / grid[size]
    return found
