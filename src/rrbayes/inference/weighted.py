"""Summaries and diagnostics of weighted draws. Weights sum to 1."""

import numpy as np
from scipy import special

from rrbayes.inference import pareto
from rrbayes.inference.compiled import compiled

LEVEL = 0.95
WALD_MULTIPLE = float(special.ndtri((1 + LEVEL) / 2))
TRIMMED = 0.999
_PROBABILITIES = np.array([(1 - LEVEL) / 2, 0.16, 0.5, 0.84, (1 + LEVEL) / 2])
STATISTICS = ("lower", "median", "upper", "spread", "mean", "sd", "trimmed_mean")
ERRORS = ("end_error", "mean_error", "trimmed_error")


def wald_multiple(df: float) -> float:
    return WALD_MULTIPLE if df == np.inf else float(special.stdtrit(df, (1 + LEVEL) / 2))


def p_value(estimate: np.ndarray, sd: np.ndarray, df: float) -> np.ndarray:
    """Of Wald's two-sided test of zero. A figure with no variance has none."""
    return 2 * special.stdtr(min(df, 1e9), -np.abs(estimate) / np.where(sd > 0, sd, np.nan))


def describe(draws: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The `STATISTICS` and `ERRORS` of each row of `draws`.

    `spread` is half the width of the central 68%. The errors are the standard errors of the less certain
    interval end, the mean and the trimmed mean, in units of `spread`, were the draws independent.
    """
    table = [_describe(row, weights, row.argsort(), _PROBABILITIES) for row in np.ascontiguousarray(draws)]
    names = STATISTICS + ERRORS
    return dict(zip(names, np.reshape(table, (len(draws), len(names))).T, strict=True))


def in_spreads(differences: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """A fixed term has no spread, and its differences count as 0."""
    return differences / np.where(spread > 0, spread, np.inf)


def ends_at_zero(statistics: dict[str, np.ndarray]) -> np.ndarray:
    """Mark the intervals with an end so near zero that another seed could put it on the other side."""
    nearest = np.minimum(np.abs(statistics["lower"]), np.abs(statistics["upper"]))
    return nearest < 3 * statistics["end_error"] * statistics["spread"]


def effective_size(weights: np.ndarray) -> float:
    """The number of independent draws that would be as precise."""
    return float(1 / (weights @ weights))


def pareto_k(weights: np.ndarray) -> float:
    """The shape of a generalized Pareto fit to the largest weights; above 0.7 their mean is unreliable."""
    if (count := pareto.tail_length(len(weights))) < 5:
        return np.inf
    largest = np.sort(np.partition(weights, -count - 1)[-count - 1 :])
    return float(pareto.fit(largest[None, 1:] - largest[0])[0, 0])


def resample(weights: np.ndarray, size: int, offset: float = 0.5) -> np.ndarray:
    """Indices of equally weighted draws, by systematic resampling."""
    cumulative = weights.cumsum()
    return cumulative.searchsorted((np.arange(size) + offset) * (cumulative[-1] / size))


@compiled
def _describe(values: np.ndarray, weights: np.ndarray, order: np.ndarray, levels: np.ndarray) -> np.ndarray:
    size, cut = len(values), (1 - TRIMMED) / 2
    midpoints, squares = np.empty(size), np.empty(size)
    below = square = mean = trimmed = 0.0
    for rank in range(size):
        value, weight = values[order[rank]], weights[order[rank]]
        mean += weight * value
        trimmed += max(0.0, min(below + weight, 1 - cut) - max(below, cut)) * value
        midpoints[rank] = below + weight / 2
        below += weight
        square += weight * weight
        squares[rank] = square

    def locate(level: float) -> tuple[float, int]:
        low, high = 0, size - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if midpoints[middle] < level else (low, middle)
        share = min(1.0, max(0.0, (level - midpoints[low]) / (midpoints[high] - midpoints[low] + 1e-300)))
        return values[order[low]] + share * (values[order[high]] - values[order[low]]), low

    quantiles, error = np.empty(len(levels)), 0.0
    for i in range(len(levels)):
        level = levels[i]
        quantiles[i], rank = locate(level)
        if i == 0 or i == len(levels) - 1:
            noise = np.sqrt((1 - level) ** 2 * squares[rank] + level**2 * (square - squares[rank]))
            error = max(error, (locate(level + 2 * noise)[0] - locate(level - 2 * noise)[0]) / 4)
    trimmed /= TRIMMED
    # A value beyond the trimming points sways the trimmed mean only as much as one at them.
    least, most = locate(cut)[0], locate(1 - cut)[0]
    variance = mean_noise = trimmed_noise = 0.0
    for n in range(size):
        variance += weights[n] * (values[n] - mean) ** 2
        mean_noise += (weights[n] * (values[n] - mean)) ** 2
        trimmed_noise += (weights[n] * (min(max(values[n], least), most) - trimmed)) ** 2
    spread = (quantiles[3] - quantiles[1]) / 2
    unit = spread if spread > 0 else np.inf
    statistics = (quantiles[0], quantiles[2], quantiles[4], spread, mean, np.sqrt(variance), trimmed)
    errors = (error / unit, np.sqrt(mean_noise) / unit, np.sqrt(trimmed_noise) / unit)
    return np.array(statistics + errors)
