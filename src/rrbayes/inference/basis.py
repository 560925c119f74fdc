"""Covariates centred and whitened, so that no engine depends on their units."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Basis:
    """`(x - centre) @ to_slopes` has uncorrelated columns of variance 1.

    So `to_slopes @ b` turns coefficients of those columns into slopes of x, and the length of b is
    the standard deviation of the linear predictor. All of it is measured with far outliers pulled in,
    or one mistyped value would set the scale of a default prior.
    """

    centre: np.ndarray
    scale: np.ndarray
    to_slopes: np.ndarray
    outlying: np.ndarray
    """Which columns have such outliers."""
    x: np.ndarray
    priors: dict[Any, Any] = field(default_factory=dict)
    """Those stated on it so far. A sampler asks for its own at every step."""

    @classmethod
    def of(cls, x: np.ndarray, weights: np.ndarray) -> Basis:
        centre, covariance = moments(x, weights)
        outlying = np.zeros(x.shape[1], dtype=bool)
        suspects = (np.abs(x - centre).max(axis=0) > 4 * np.sqrt(covariance.diagonal())).nonzero()[0]
        if suspects.size:
            x = x.copy()
            for column in suspects:
                low, high = np.quantile(x[:, column], [0.05, 0.95], weights=weights, method="inverted_cdf")
                if high > low:
                    pulled = x[:, column].clip(low - 5 * (high - low), high + 5 * (high - low))
                    outlying[column] = (pulled != x[:, column]).any()
                    x[:, column] = pulled
            centre, covariance = moments(x, weights)
        scale = np.sqrt(covariance.diagonal())
        root = np.linalg.cholesky(covariance / (scale[:, None] * scale))
        return cls(centre, scale, np.linalg.inv(root).T / scale[:, None], outlying, x)

    @cached_property
    def steps(self) -> np.ndarray:
        """The gap between the values of each column that has only two, or else 0."""
        least, most = self.x.min(axis=0), self.x.max(axis=0)
        return np.where(((self.x == least) | (self.x == most)).all(axis=0), most - least, 0)

    @cached_property
    def correlation_root(self) -> np.ndarray:
        """The symmetric square root, which makes columns uncorrelated with the least change to each."""
        axes, lengths, _ = np.linalg.svd(self.scale[:, None] * self.to_slopes)
        return (axes / lengths) @ axes.T

    def whiten(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) @ self.to_slopes


def moments(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sample mean and covariance of rows that each stand for `weights` observations."""
    total = weights.sum()
    mean = weights @ x / total
    deviations = x - mean
    return mean, (deviations.T * weights) @ deviations / max(total - 1, total / 2)
