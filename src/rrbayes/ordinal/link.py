"""The distribution of the latent error."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

MIXTURE_SIZE = 8

type Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Link:
    name: str
    noise_sd: float
    cdf: Function
    quantile: Function
    log_density: Function

    @property
    def is_logit(self) -> bool:
        """All that compiled code is told."""
        return self.name == "logit"

    def steepest(self, categories: int) -> float:
        """The most that the log probability of a true category can curve, by the score."""
        return 0.25 * min(categories - 1, 2) if self.is_logit else 1.0

    def density(self, z: np.ndarray) -> np.ndarray:
        return np.exp(self.log_density(z))

    def probabilities(self, eta: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """Of the true categories, along a new last axis. `cuts` runs along its own last axis."""
        return np.diff(self.cdf(cuts - eta[..., None]), prepend=0, append=1)

    @cached_property
    def normal_mixture(self) -> tuple[np.ndarray, np.ndarray]:
        """Shares and standard deviations of normal errors that together make this one.

        A logistic variable is a normal one times twice a Kolmogorov one. This is Gauss's rule for the log of
        that factor.
        """
        if not self.is_logit:
            return np.ones(1), np.ones(1)
        logs = np.linspace(-1.8, 1.6, 20_001)
        masses = np.diff(special.kolmogorov(np.exp(logs)))
        logs = (logs[1:] + logs[:-1]) / 2
        basis = np.linalg.qr(
            np.vander(logs, MIXTURE_SIZE, increasing=True) * np.sqrt(np.abs(masses))[:, None]
        ).Q
        nodes, vectors = np.linalg.eigh(basis.T * logs @ basis)
        return vectors[0] ** 2, 2 * np.exp(nodes)

    def widening(self, *blocks: np.ndarray) -> np.ndarray:
        """The latent variable's sd over its error's, for columns of whitened slopes and of group sds."""
        return np.sqrt(1 + sum((block**2).sum(axis=0) for block in blocks) / self.noise_sd**2)


def _log_normal(z: np.ndarray) -> np.ndarray:
    return -0.5 * z * z - 0.5 * math.log(2 * math.pi)


def _log_logistic(z: np.ndarray) -> np.ndarray:
    return -np.abs(z) - 2 * np.log1p(np.exp(-np.abs(z)))


PROBIT = Link("probit", 1.0, special.ndtr, special.ndtri, _log_normal)
LOGIT = Link("logit", math.pi / math.sqrt(3), special.expit, special.logit, _log_logistic)
LINKS = {link.name: link for link in (PROBIT, LOGIT)}
