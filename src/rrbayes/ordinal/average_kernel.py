"""Sums over respondents for many draws at once, in float32. `parameters` holds the slopes, then the cuts."""

import numpy as np

from rrbayes.inference.compiled import compiled, f32
from rrbayes.inference.elementary import exp32
from rrbayes.inference.lanes import WIDTH, at_most, cast, load, padded, read, store, where
from rrbayes.ordinal import kernel


@compiled
def probability_sums(x: np.ndarray, weights: np.ndarray, parameters: np.ndarray, logit: bool) -> np.ndarray:
    """Of each category's probability, with a weight for each row."""
    p, cuts, draws = x.shape[1], len(parameters) - x.shape[1], parameters.shape[1]
    block, sums = np.empty((len(parameters), WIDTH), f32), np.zeros((cuts + 1, padded(draws)), f32)
    for first in range(0, draws, WIDTH):
        read(block, parameters, first)
        place = first // WIDTH
        for row in range(len(x)):
            eta, above = kernel.score(x, row, block), cast(1, f32)
            for j in range(cuts + 1):
                beyond = cast(0, f32)
                if j < cuts:
                    z = load(block, p + j) - eta
                    tail = kernel.tail(abs(z), logit)
                    beyond = where(z > 0, tail, 1 - tail)
                store(sums[j], place, load(sums[j], place) + weights[row] * (above - beyond))
                above = beyond
    return sums[:, :draws]


@compiled
def density_sums(x: np.ndarray, weights: np.ndarray, parameters: np.ndarray, logit: bool) -> np.ndarray:
    """Of the latent error's density: by cut, column of `weights` and draw."""
    p, cuts, draws = x.shape[1], len(parameters) - x.shape[1], parameters.shape[1]
    block = np.empty((len(parameters), WIDTH), f32)
    sums = np.zeros((cuts, weights.shape[1], padded(draws)), f32)
    for first in range(0, draws, WIDTH):
        read(block, parameters, first)
        place = first // WIDTH
        for row in range(len(x)):
            eta = kernel.score(x, row, block)
            for j in range(cuts):
                z = at_most(abs(load(block, p + j) - eta), 50 if logit else 10)  # subnormal numbers are slow
                decay = exp32(-z if logit else -0.5 * z * z)
                height = decay / ((1 + decay) * (1 + decay)) if logit else decay * (2 * np.pi) ** -0.5
                for k in range(weights.shape[1]):
                    store(sums[j, k], place, load(sums[j, k], place) + weights[row, k] * height)
    return sums[:, :, :draws]
