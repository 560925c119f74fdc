"""The likelihood of many draws at once, in float32.

A group's integrand is log-concave in its intercept. So a trapezoid rule can start near the peak and march
outwards, each way, until the integrand has died away. Unlike a fixed number of Gauss-Hermite nodes, that
stays right for a group of all ones at sigma = 100, whose integrand is half a normal curve.

Draws run in the inner loops, which have no branch and no library call. They are sorted by sigma, so that
those which march together need about as many steps.
"""

import math
from typing import Any

import numpy as np

from rrbayes.inference.compiled import compiled, exp32, exp64, f32, inlined, log32
from rrbayes.inference.progress import track
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.quadrature import EDGE_CURVATURE

LANES = 128
STEP = 1.3
"""In standard deviations of the integrand. On a normal curve, the relative error is 2e-5."""
DIED_AWAY = 7.0
FLOAT32_TRIALS = 1e5
"""Rounding adds about 1e-7 for each trial in a row, and more in sums over rows. Past this, float64."""
ROWS_BY_DRAWS_PER_CALL = 2 * 10**7

_LOG1P = np.polynomial.Chebyshev.interpolate(lambda x: np.log1p(x) / x, 8, [0, 1])
_COEFFICIENTS = tuple(f32(c) for c in _LOG1P.convert(kind=np.polynomial.Polynomial).coef[::-1])
_ATANH = tuple(2 / k for k in range(25, 0, -2))


def log_likelihoods(responses: Responses, whitened: Blocks) -> np.ndarray:
    """One log likelihood per column."""
    data, coefficients, sigma = responses.packed, np.concatenate(whitened[:2]), whitened.group_sd[0]
    # A row's rounding grows with its trials, and differs from row to row. That of a sum grows with its total.
    by_row = data.trials * np.repeat(data.copies, np.diff(data.starts))
    by_sum = data.copies * data.totals[1] * np.sqrt(np.diff(data.starts))
    real, summed = (
        f32 if np.linalg.norm(size) <= FLOAT32_TRIALS else np.float64 for size in (by_row, by_sum)
    )
    order = np.argsort(sigma)
    padded = np.concatenate([order[:1].repeat(-len(order) % LANES), order])
    parameters = np.vstack([coefficients, sigma.clip(1e-12)], dtype=real).take(padded, axis=1)
    rows = (data.x, data.successes, data.trials)
    groups = (data.starts, data.copies, data.information, *data.empirical_log_odds)
    total, sums = np.zeros(len(padded)), (np.empty(LANES, summed), np.empty(LANES, summed))
    width = LANES * (1 + ROWS_BY_DRAWS_PER_CALL // (LANES * len(data.x)))
    for first in track(range(0, len(padded), width), "Weighing draws"):
        draws = slice(first, first + width)
        _accumulate(*rows, *groups, np.ascontiguousarray(parameters[:, draws]), *sums, total[draws])
    result = np.empty(len(order))
    result[padded] = total
    return result


@inlined
def _exp(x: Any) -> Any:
    return exp32(x) if isinstance(x, f32) else exp64(x)  # type: ignore[misc]


@inlined
def _log(x: Any) -> Any:
    return log32(x) if isinstance(x, f32) else math.log(x)  # type: ignore[misc]


@inlined
def _log1p(x: Any) -> Any:
    """For x from 0 to 1."""
    if not isinstance(x, f32):  # type: ignore[misc]
        s, series = x / (2 + x), 0.0
        for coefficient in _ATANH:
            series = series * s * s + coefficient
        return s * series
    ratio = f32(0)
    for factor in _COEFFICIENTS:
        ratio = ratio * x + factor
    return ratio * x


@compiled
def _accumulate(
    x: np.ndarray,
    successes: np.ndarray,
    trials: np.ndarray,
    starts: np.ndarray,
    copies: np.ndarray,
    information: np.ndarray,
    log_odds: np.ndarray,
    shares: np.ndarray,
    parameters: np.ndarray,
    value: np.ndarray,
    peak: np.ndarray,
    total: np.ndarray,
) -> None:
    real, p, longest = parameters.dtype.type, x.shape[1], 0
    for group in range(len(copies)):
        longest = max(longest, starts[group + 1] - starts[group])
    eta = np.empty((longest, LANES), parameters.dtype)
    precision, origin = np.empty(LANES, parameters.dtype), np.empty(LANES, parameters.dtype)
    step, effect = np.empty(LANES, parameters.dtype), np.empty(LANES, parameters.dtype)
    mass = np.empty(LANES, parameters.dtype)
    for block in range(0, len(total), LANES):
        sigma, block_total = parameters[p, block:], total[block:]
        for lane in range(LANES):
            precision[lane] = f32(1) / (sigma[lane] * sigma[lane])
        for group in range(len(copies)):
            first, rows = starts[group], starts[group + 1] - starts[group]
            for lane in range(LANES):
                origin[lane] = log_odds[group]
            for row in range(rows):
                for lane in range(LANES):
                    eta[row, lane] = 0
                for i in range(p):
                    covariate, coefficient = real(x[first + row, i]), parameters[i, block:]
                    for lane in range(LANES):
                        eta[row, lane] += covariate * coefficient[lane]
                share = real(shares[first + row])
                for lane in range(LANES):
                    origin[lane] -= share * eta[row, lane]
            evidence, steepest = real(information[group] + 0.5), real(information[group] + EDGE_CURVATURE)
            for lane in range(LANES):
                origin[lane] *= evidence / (evidence + precision[lane])
                step[lane] = f32(STEP) / np.sqrt(steepest + precision[lane])
                peak[lane], mass[lane] = -1e30, 0
            for side in range(-1, 2, 2):
                position, marching = real(0.5 * side), 1
                while marching:
                    for lane in range(LANES):
                        effect[lane] = origin[lane] + position * step[lane]
                        value[lane] = f32(-0.5) * effect[lane] * effect[lane] * precision[lane]
                    for row in range(rows):
                        y, n = real(successes[first + row]), real(trials[first + row])
                        for lane in range(LANES):
                            t = eta[row, lane] + effect[lane]
                            value[lane] += (y - n if t > 0 else y) * t - n * _log1p(_exp(-abs(t)))
                    marching = 0
                    for lane in range(LANES):
                        rise = real(value[lane] - peak[lane])
                        ratio = _exp(-abs(rise))
                        mass[lane] = mass[lane] * ratio + f32(1) if rise > 0 else mass[lane] + ratio
                        peak[lane] = value[lane] if rise > 0 else peak[lane]
                        marching |= rise > f32(-DIED_AWAY)
                    position += real(side)
            for lane in range(LANES):
                area = mass[lane] * step[lane] / (sigma[lane] * real(math.sqrt(2 * math.pi)))
                block_total[lane] += copies[group] * (peak[lane] + _log(area))
