"""The likelihood of many draws at once, in float32. It uses the rearranged form of `answer`.

Draws run in the inner loops, which have no branch and no library call, so each machine instruction
serves 8 or 16 of them.
"""

from typing import Any

import numpy as np
from scipy import special

from rrbayes.inference.compiled import compiled, exp32, f32, inlined, log32
from rrbayes.inference.progress import track
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses

LANES = 256
ROWS_PER_CALL = 20_000
TAIL_END = 11.0
TRUSTED = 1e-25
"""A draw that gives any answer a smaller probability than this is recomputed in float64."""
HOPELESS = 100.0
"""A log likelihood this far below that of another draw."""
HEAVY_WEIGHTS = 2e4
"""Weights multiply rounding errors too. Past this root sum of squares, every draw is done in float64."""

# The 32nd root of the normal tail is so smooth that a short polynomial keeps its relative accuracy.
_ROOT = np.polynomial.Chebyshev.interpolate(lambda z: special.ndtr(-z) ** (1 / 32), 10, [0, TAIL_END])
_COEFFICIENTS = tuple(f32(c) for c in _ROOT.convert(kind=np.polynomial.Polynomial).coef[::-1])


def log_likelihoods(data: Responses, whitened: Blocks) -> np.ndarray:
    """One log likelihood per column, without groups."""
    draws = whitened.cuts.shape[1]
    parameters = np.zeros((data.layout.size, -(-draws // LANES) * LANES), dtype=f32)
    padded = data.split(parameters)
    padded.slopes[:, :draws], padded.cuts[:, :draws] = whitened.slopes, whitened.cuts
    padded.evasion[:, :draws] = whitened.evasion
    multiply = data.floor > TRUSTED and data.evaded is None and bool((data.weights == 1).all())
    rows_per_log = factors_per_log(data) if multiply else 1
    total, smallest = np.zeros(parameters.shape[1]), np.ones(parameters.shape[1], dtype=f32)
    for first in track(range(0, len(data.x), ROWS_PER_CALL), "Weighing draws"):
        rows = slice(first, first + ROWS_PER_CALL)
        x, chances, weights = data.whitened[rows], data.chances[rows], data.weights[rows]
        evaded = chances[:0] if data.evaded is None else data.evaded[rows]
        _accumulate(
            x, chances, evaded, weights, parameters, data.link.is_logit, rows_per_log, total, smallest
        )
    if not multiply:
        doubtful = (smallest[:draws] < TRUSTED) | (data.weights @ data.weights > HEAVY_WEIGHTS**2)
        recompute(total[:draws], doubtful, data, whitened)
    return total[:draws]


def log_chances(data: Responses, whitened: Blocks, rows: slice) -> np.ndarray:
    """The log probability of each of these rows' answers, under each column. It stops at about -64."""
    eta, cuts = data.whitened[rows] @ whitened.slopes, np.ascontiguousarray(whitened.cuts, f32)
    chances = _chances(data.chances[rows], eta.astype(f32), cuts, data.link.is_logit)
    if data.evaded is not None:
        evaded = _chances(data.evaded[rows], eta.astype(f32), cuts, data.link.is_logit)
        chances = chances + whitened.evasion * (evaded - chances)
    return np.log(chances.clip(1e-28), dtype=float)


def recompute(totals: np.ndarray, doubtful: np.ndarray, data: Responses, whitened: Blocks) -> None:
    """In float64. Float32 errs upwards in the tails, so a draw that is hopeless even there stays as it is."""
    hopeless = totals < np.fmax.reduce(totals, where=~doubtful, initial=-np.inf) - HOPELESS
    for draw in np.flatnonzero(doubtful & ~hopeless):
        totals[draw] = data.log_likelihood(whitened.columns(draw))[0]


def factors_per_log(data: Responses) -> int:
    """With a floor under each probability, many can be multiplied before one logarithm is taken."""
    return int(min(max(-80 / np.log(data.floor), 1), 64)) if data.floor > TRUSTED else 1


@inlined
def _normal_tail(distance: Any) -> Any:
    z = distance if distance < f32(TAIL_END) else f32(TAIL_END)
    value = f32(0)
    for coefficient in _COEFFICIENTS:
        value = value * z + coefficient
    for _ in range(5):
        value *= value
    return value


@inlined
def _logistic_tail(distance: Any) -> Any:
    odds = exp32(-distance)
    return odds / (f32(1) + odds)


@inlined
def multiply_by_chance(
    product: np.ndarray,
    chances: np.ndarray,
    row: int,
    cuts: np.ndarray,
    eta: np.ndarray,
    logit: bool,
    base: np.ndarray,
    tails: np.ndarray,
    lanes: int,
) -> None:
    """Of one row's answer, in each lane. `base` and `tails` are scratch space."""
    lowest = f32(chances[row, 0])
    for lane in range(lanes):
        base[lane], tails[lane] = lowest, 0
    for j in range(len(cuts)):
        change, above = f32(chances[row, j] - chances[row, j + 1]), f32(chances[row, j + 1])
        if change == 0:
            continue
        for lane in range(lanes):
            z = cuts[j, lane] - eta[lane]
            tail = _logistic_tail(abs(z)) if logit else _normal_tail(abs(z))
            tails[lane] += (change if z < 0 else -change) * tail
            base[lane] = above if z < 0 else base[lane]
    for lane in range(lanes):
        product[lane] *= base[lane] + tails[lane]


@compiled
def _chances(chances: np.ndarray, eta: np.ndarray, cuts: np.ndarray, logit: bool) -> np.ndarray:
    result, work = np.ones(eta.shape, f32), np.empty((2, eta.shape[1]), f32)
    for row in range(len(eta)):
        multiply_by_chance(result[row], chances, row, cuts, eta[row], logit, work[0], work[1], eta.shape[1])
    return result


@compiled
def _accumulate(
    x: np.ndarray,
    chances: np.ndarray,
    evaded: np.ndarray,
    weights: np.ndarray,
    parameters: np.ndarray,
    logit: bool,
    rows_per_log: int,
    total: np.ndarray,
    smallest: np.ndarray,
) -> None:
    rows, p = x.shape
    block = np.empty((len(parameters), LANES), f32)
    eta, base, tails = np.empty(LANES, f32), np.empty(LANES, f32), np.empty(LANES, f32)
    product, cuts = np.ones(LANES, f32), block[p : p + chances.shape[1] - 1]
    evasion, if_evaded = block[-1], np.empty(LANES, f32)
    for first in range(0, parameters.shape[1], LANES):
        for i in range(len(parameters)):
            for lane in range(LANES):
                block[i, lane] = parameters[i, first + lane]
        block_total, block_smallest = total[first:], smallest[first:]
        for row in range(rows):
            for lane in range(LANES):
                eta[lane] = 0
            for i in range(p):
                value = f32(x[row, i])
                for lane in range(LANES):
                    eta[lane] += value * block[i, lane]
            multiply_by_chance(product, chances, row, cuts, eta, logit, base, tails, LANES)
            if len(evaded):  # then each row has its own logarithm
                for lane in range(LANES):
                    if_evaded[lane] = evasion[lane]
                multiply_by_chance(if_evaded, evaded, row, cuts, eta, logit, base, tails, LANES)
                for lane in range(LANES):
                    product[lane] = product[lane] * (f32(1) - evasion[lane]) + if_evaded[lane]
            if (row + 1) % rows_per_log == 0 or row == rows - 1:
                for lane in range(LANES):
                    value = product[lane]
                    block_total[lane] += weights[row] * log32(value)
                    block_smallest[lane] = value if value < block_smallest[lane] else block_smallest[lane]
                    product[lane] = 1


@compiled
def probability_sums(eta: np.ndarray, cuts: np.ndarray, weights: np.ndarray, logit: bool) -> np.ndarray:
    """Weighted sums over the rows of `eta` of each category's probability."""
    draws = eta.shape[1]
    sums, above = np.zeros((len(cuts) + 1, draws), f32), np.empty(draws, f32)
    for row in range(len(eta)):
        scores, weight, highest = eta[row], weights[row], sums[-1]
        above[:] = 1
        for j in range(len(cuts)):
            cut, category = cuts[j], sums[j]
            for n in range(draws):
                z = cut[n] - scores[n]
                tail = _logistic_tail(abs(z)) if logit else _normal_tail(abs(z))
                beyond = tail if z > 0 else f32(1) - tail
                category[n] += weight * (above[n] - beyond)
                above[n] = beyond
        for n in range(draws):
            highest[n] += weight * above[n]
    return sums


@compiled
def densities(eta: np.ndarray, cuts: np.ndarray, logit: bool) -> np.ndarray:
    """Of the latent error, by cut, row and draw."""
    result = np.empty((len(cuts), eta.shape[0], eta.shape[1]), f32)
    for j in range(len(cuts)):
        for row in range(len(eta)):
            cut, scores, heights = cuts[j], eta[row], result[j, row]
            for n in range(len(cut)):
                z = min(abs(cut[n] - scores[n]), f32(50 if logit else 10))  # subnormal numbers are slow
                decay = exp32(-z if logit else f32(-0.5) * z * z)
                heights[n] = (
                    decay / ((f32(1) + decay) * (f32(1) + decay)) if logit else decay * f32(0.39894228)
                )
    return result
