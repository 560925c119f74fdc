"""Averages over the respondents, at every set of parameter values.

Posterior draws are many, and are done in float32. The delta method's small differences need float64.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from rrbayes.inference.progress import track
from rrbayes.ordinal import kernel
from rrbayes.survey.uncertainty import Uncertainty

ROWS_FOR_EVERY_DRAW = 20_000
WORTH_MERGING = 100_000
"""Rows times sets of values. A profile asks thousands of times for less than this."""
TILE = (64, 2048)
"""Rows and draws that fit in the processor's cache."""

type Sum = Callable[[Uncertainty, np.ndarray, np.ndarray], np.ndarray]


def probabilities(at: Uncertainty, x: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean probability, by true category and set of values."""
    return _over_rows(_probabilities, at, x, shares, np.ones((len(x), 1)))


def densities(at: Uncertainty, x: np.ndarray, shares: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The mean latent density times each column of `factors`: by cut, column and set of values."""
    return _over_rows(_densities, at, x, shares, factors)


def _over_rows(
    in_one_group: Sum, at: Uncertainty, x: np.ndarray, shares: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    def total(at: Uncertainty, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return at.over_groups(lambda each: in_one_group(each, x, weights), in_one_group is _densities)

    rows, weights = x, shares[:, None] * factors
    if not shares.all():
        rows, weights = rows[shares > 0], weights[shares > 0]
    if len(x) * at.sets > WORTH_MERGING:
        rows, weights = _distinct(rows, weights)
    if at.weights is None or len(rows) <= ROWS_FOR_EVERY_DRAW:
        return total(at, rows, weights)
    # Every row counts at one typical draw, and a sample of rows shows how each other draw differs from it.
    # The error is about a hundredth of that difference, and so of the posterior's width.
    centre, chosen = at.centre(), np.random.default_rng(0).choice(len(x), ROWS_FOR_EVERY_DRAW, p=shares)
    sample = x[chosen], factors[chosen] / len(chosen)
    return total(centre, rows, weights) + total(at, *sample) - total(centre, *sample)


def _distinct(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct row once, with its weights summed, where that saves much."""
    if len(np.unique(x[:200], axis=0)) > 0.9 * min(len(x), 200):
        return x, weights
    codes = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x).assign(any=0), index=False))[0]
    first = np.unique(codes, return_index=True)[1]
    return x[first], np.transpose([np.bincount(codes, column) for column in weights.T])


def _probabilities(at: Uncertainty, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(at.usual.cuts) + 1, at.sets))
    if at.weights is None:
        for rows in at.chunks(len(x), "Averaging"):
            sums += np.tensordot(weights[rows, 0], at.probabilities(x[rows]), 1)
        return sums
    for rows, draws, eta, cuts in _tiles(at, x):
        sums[..., draws] += kernel.probability_sums(
            eta, cuts, weights[rows, 0].astype(np.float32), at.link.is_logit
        )
    return sums


def _densities(at: Uncertainty, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(at.usual.cuts), weights.shape[1], at.sets))
    if at.weights is None:
        for rows in at.chunks(len(x), "Averaging"):
            sums += weights[rows].T @ at.link.density(at.usual.cuts[:, None] - x[rows] @ at.usual.slopes)
        return sums
    units = np.abs(weights).max(axis=0).clip(1e-300)  # which keep them within float32's range
    scaled = (weights / units).astype(np.float32)
    for rows, draws, eta, cuts in _tiles(at, x):
        sums[..., draws] += scaled[rows].T @ kernel.densities(eta, cuts, at.link.is_logit)
    return sums * units[:, None]


def _tiles(at: Uncertainty, x: np.ndarray) -> Iterator[tuple[slice, slice, np.ndarray, np.ndarray]]:
    """Rows, draws, their linear predictors and their cuts. Standardized, as float32 has few digits."""
    basis = at.data.basis
    standard = ((x - basis.centre) / basis.scale).astype(np.float32)
    for first in track(range(0, at.sets, TILE[1]), "Averaging"):
        draws = slice(first, first + TILE[1])
        slopes = (at.usual.slopes[:, draws] * basis.scale[:, None]).astype(np.float32)
        cuts = np.ascontiguousarray(
            at.usual.cuts[:, draws] - basis.centre @ at.usual.slopes[:, draws], np.float32
        )
        for start in range(0, len(x), TILE[0]):
            rows = slice(start, start + TILE[0])
            yield rows, draws, standard[rows] @ slopes, cuts
