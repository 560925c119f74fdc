"""The likelihood of many draws at once, in float32. It uses the rearranged form of `answer`.

The draws run in `lanes`.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from rrbayes.inference.compiled import compiled, f32, inlined
from rrbayes.inference.elementary import exp32, log32, polynomial
from rrbayes.inference.lanes import WIDTH, Lanes, at_least, at_most, cast, load, padded, read, store, where
from rrbayes.inference.progress import track
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses

ROWS_PER_CALL = 20_000
TAIL_END = 11.0
TRUSTED = 1e-25
"""A draw that gives any answer a smaller probability than this is recomputed in float64."""
SMALLEST = 1e-37
"""Of a product, before its logarithm."""
HOPELESS = 100.0
"""A log likelihood this far below that of another draw."""
HEAVY_WEIGHTS = 2e4
"""Weights multiply rounding errors too. Past this root sum of squares, every draw is done in float64."""

# The 32nd root of the normal tail is so smooth that a short polynomial keeps its relative accuracy.
_ROOT = np.polynomial.Chebyshev.interpolate(lambda z: special.ndtr(-z) ** (1 / 32), 10, [0, TAIL_END])
_COEFFICIENTS = tuple(f32(c) for c in _ROOT.convert(kind=np.polynomial.Polynomial).coef[::-1])


class _Rows(NamedTuple):
    x: np.ndarray
    chances: np.ndarray
    evaded: np.ndarray
    weights: np.ndarray
    logit: bool

    @classmethod
    def of(cls, data: Responses, rows: slice) -> _Rows:
        evaded = data.chances[:0] if data.evaded is None else data.evaded[rows]
        return cls(data.whitened[rows], data.chances[rows], evaded, data.weights[rows], data.link.is_logit)


def log_likelihoods(data: Responses, whitened: Blocks) -> np.ndarray:
    """One log likelihood per column, without groups."""
    parameters: np.ndarray = np.concatenate(whitened, dtype=f32)
    multiply = data.floor > TRUSTED and data.evaded is None and bool((data.weights == 1).all())
    draws, rows_per_log = parameters.shape[1], factors_per_log(data) if multiply else 1
    totals, smallest = np.zeros(padded(draws)), np.ones(padded(draws), f32)
    for first in track(range(0, len(data.x), ROWS_PER_CALL), "Weighing draws"):
        _accumulate(
            _Rows.of(data, slice(first, first + ROWS_PER_CALL)), parameters, rows_per_log, totals, smallest
        )
    if not multiply:
        doubtful = (smallest[:draws] < TRUSTED) | (data.weights @ data.weights > HEAVY_WEIGHTS**2)
        recompute(totals[:draws], doubtful, data, whitened)
    return totals[:draws]


def log_chances(data: Responses, whitened: Blocks, rows: slice) -> np.ndarray:
    """The log probability of each of these rows' answers, under each column. It stops at about -64."""
    parameters: np.ndarray = np.concatenate(whitened, dtype=f32)
    chances = _chances(_Rows.of(data, rows), parameters)[:, : parameters.shape[1]]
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
def tail(distance: Lanes, logit: bool) -> Lanes:
    """The chance that the latent error is further than this above zero."""
    if logit:
        odds = exp32(-distance)
        return odds / (1 + odds)
    value = polynomial(_COEFFICIENTS, at_most(distance, TAIL_END))
    for _ in range(5):
        value *= value
    return value


@inlined
def score(x: np.ndarray, row: int, block: np.ndarray) -> Lanes:
    """One row's linear predictor. The slopes are the first rows of `block`."""
    eta = cast(0, block.dtype)
    for i in range(x.shape[1]):
        eta += x[row, i] * load(block, i)
    return eta


@inlined
def chance(chances: np.ndarray, row: int, cuts: np.ndarray, eta: Lanes, logit: bool) -> Lanes:
    """Of one row's answer."""
    base, tails = cast(chances[row, 0], f32), cast(0, f32)
    for j in range(chances.shape[1] - 1):
        change = chances[row, j] - chances[row, j + 1]
        if change != 0:
            z = cast(load(cuts, j) - eta, f32)
            tails += where(z < 0, cast(change, f32), -change) * tail(abs(z), logit)
            base = where(z < 0, chances[row, j + 1], base)
    return base + tails


@inlined
def _chance_with_evasion(rows: _Rows, row: int, block: np.ndarray) -> Lanes:
    eta, cuts = score(rows.x, row, block), block[rows.x.shape[1] :]
    found = chance(rows.chances, row, cuts, eta, rows.logit)
    if len(rows.evaded):
        evasion = load(block, len(block) - 1)
        found = found * (1 - evasion) + evasion * chance(rows.evaded, row, cuts, eta, rows.logit)
    return found


@compiled
def _chances(rows: _Rows, parameters: np.ndarray) -> np.ndarray:
    block = np.empty((len(parameters), WIDTH), f32)
    result = np.empty((len(rows.x), padded(parameters.shape[1])), f32)
    for first in range(0, parameters.shape[1], WIDTH):
        read(block, parameters, first)
        for row in range(len(result)):
            store(result[row], first // WIDTH, _chance_with_evasion(rows, row, block))
    return result


@compiled
def _accumulate(
    rows: _Rows, parameters: np.ndarray, rows_per_log: int, totals: np.ndarray, smallest: np.ndarray
) -> None:
    block = np.empty((len(parameters), WIDTH), f32)
    for first in range(0, parameters.shape[1], WIDTH):
        read(block, parameters, first)
        place = first // WIDTH
        for start in range(0, len(rows.x), rows_per_log):
            product = cast(1, f32)
            for row in range(start, min(start + rows_per_log, len(rows.x))):
                product *= _chance_with_evasion(rows, row, block)
            logs = cast(log32(at_least(product, SMALLEST)), np.float64)
            store(totals, place, load(totals, place) + rows.weights[start] * logs)
            store(smallest, place, at_most(product, load(smallest, place)))
