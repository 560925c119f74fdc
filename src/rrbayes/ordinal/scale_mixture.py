"""The density of slopes that share an unknown scale, as a finite mixture over that scale."""

import math
from typing import NamedTuple

import numpy as np

from rrbayes.inference.compiled import compiled, exp32, f32, log32


class ScaleMixture(NamedTuple):
    scales: np.ndarray
    df: np.ndarray
    """Of each component's Student-t slopes; infinite stands for Laplace slopes."""
    weights: np.ndarray

    def log_density(self, slopes: np.ndarray) -> np.ndarray:
        return _log_density(np.abs(slopes, dtype=f32, order="C"), *self)


@compiled
def _log_density(sizes: np.ndarray, scales: np.ndarray, df: np.ndarray, weights: np.ndarray) -> np.ndarray:
    p, draws = sizes.shape
    peak, total, term = np.full(draws, f32(-1e30)), np.zeros(draws, f32), np.empty(draws, f32)
    for node in range(len(scales)):
        nu, laplace = df[node], math.isinf(df[node])
        height = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(nu * math.pi) / 2
        constant = f32(
            math.log(weights[node]) + p * ((-math.log(2) if laplace else height) - math.log(scales[node]))
        )
        rate, precision, power = f32(1 / scales[node]), f32(1 / (nu * scales[node] ** 2)), f32((nu + 1) / 2)
        for n in range(draws):
            term[n] = constant
        for i in range(p):
            for n in range(draws):
                size = sizes[i, n]
                term[n] -= rate * size if laplace else power * log32(f32(1) + precision * size * size)
        for n in range(draws):  # a running log-sum-exp
            rise = term[n] - peak[n]
            ratio = exp32(-abs(rise))
            total[n] = total[n] * ratio + f32(1) if rise > 0 else total[n] + ratio
            peak[n] = term[n] if rise > 0 else peak[n]
    result = np.empty(draws)
    for n in range(draws):
        result[n] = peak[n] + log32(total[n])
    return result
