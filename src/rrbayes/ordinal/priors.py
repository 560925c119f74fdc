"""Priors of the ordinal model: defaults for any data, and the literal ones of the study.

Both the fast engine and the PyMC model read their constants from here.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from scipy import special

from rrbayes.inference.basis import moments
from rrbayes.inference.slope_prior import Family, SlopePrior, StatedPrior
from rrbayes.ordinal import scales
from rrbayes.ordinal.likelihood import NOISE_SD, Responses, latent_widening
from rrbayes.ordinal.scale_mixture import ScaleMixture

LAPLACE_RANGE = (0.001, 10.0)
SCALE_RANGE = (0.001, 1000.0)
MEAN_EXTRA_DF = 29.0


@dataclass(frozen=True)
class DefaultPrior(SlopePrior):
    """A prior on the standardized slopes, and a flat Dirichlet on the population's category shares."""

    anchors: scales.Anchors | None = None

    def stated(self, data: Responses) -> StatedPrior:
        return self.on(data.basis, NOISE_SD[data.link])

    def describe(self, data: Responses) -> str:
        return f"{self.stated(data)}\n" * (data.covariates > 0) + "flat on the categories' shares"

    def log_density(self, reported: np.ndarray, data: Responses) -> np.ndarray:
        """Up to a constant, as a density of the usual slopes and the shares."""
        slopes = scales.to_usual(reported, data.covariates, self.anchors)[: data.covariates]
        return self.stated(data).log_density(slopes)

    def log_jacobian(self, slopes: np.ndarray, cuts: np.ndarray, data: Responses) -> np.ndarray:
        """From whitened slopes and their cuts to the variables of `log_density`.

        Shares are taken over the whole latent distribution, not at the mean covariate: there, a strong
        slope empties the outer categories, and a flat Dirichlet would fight it.
        """
        widening = latent_widening(slopes, data.link)
        z = np.abs(cuts / widening)
        log_heights = -0.5 * z**2 if data.link == "probit" else -z - 2 * np.log1p(np.exp(-z))
        return log_heights.sum(axis=0) - len(cuts) * np.log(widening)

    def finite_moments(self, data: Responses, unbounded: bool) -> np.ndarray:
        """`unbounded` says that the likelihood does not vanish as the slopes grow."""
        usual = self.moments() if unbounded and data.covariates else 2
        if self.anchors is None:
            return np.full(data.covariates + data.categories - 1, usual)
        # Anchoring divides by the distance between the outer cuts. Its density near zero has one power for
        # each middle category beyond the first, and for each answer that only a middle category can give.
        middle_only = data.weights @ (data.chances[:, [0, -1]].max(axis=1) == 0)
        ratio = int(min(2, data.categories - 3 + middle_only))
        return np.array([ratio] * (data.covariates + 1) + [2] * (data.categories - 1) + [ratio])


@dataclass(frozen=True)
class PaperPrior:
    """Literal priors on the anchored scale, with one hyperparameter shared by the standardized slopes."""

    family: Family
    anchors: scales.Anchors
    laplace: Literal["rate", "scale"] = "rate"
    cauchy_bound: float = SCALE_RANGE[1]

    @staticmethod
    def normal_sd(categories: int) -> float:
        return float(categories)

    @staticmethod
    def intercept_mean(categories: int) -> float:
        return (1 + categories) / 2

    @staticmethod
    def inner_cut_means(categories: int) -> np.ndarray:
        return np.arange(2, categories - 1) + 0.5

    @staticmethod
    def sigma_range(categories: int) -> tuple[float, float]:
        return categories / 1000, 10.0 * categories

    @property
    def hyper_range(self) -> tuple[float, float]:
        ranges = {"laplace": LAPLACE_RANGE, "cauchy": (SCALE_RANGE[0], self.cauchy_bound)}
        return ranges.get(self.family, SCALE_RANGE)

    def describe(self, data: Responses) -> str:
        return f"{self.family} (paper)"

    def log_slope_density(self, standardized: np.ndarray, categories: int) -> np.ndarray:
        """The joint density of the standardized slopes, with the hyperparameters integrated out."""
        if self.family == "normal":
            sd = self.normal_sd(categories)
            return (
                -0.5 * ((standardized / sd) ** 2).sum(axis=0)
                - len(standardized) * np.log(2 * np.pi * sd**2) / 2
            )
        return _scale_mixture(self, len(standardized)).log_density(standardized)

    def log_density(self, reported: np.ndarray, data: Responses) -> np.ndarray:
        """Up to a constant, as a density of the free parameters of the anchored scale."""
        p, categories = data.covariates, data.categories
        mean, covariance = moments(data.x, data.weights)
        slopes, inner, sigma = reported[1 : p + 1], reported[p + 2 : -2], reported[-1]
        squares = (reported[0] + mean @ slopes - self.intercept_mean(categories)) ** 2
        squares += ((inner - self.inner_cut_means(categories)[:, None]) ** 2).sum(axis=0)
        density = self.log_slope_density(slopes * np.sqrt(covariance.diagonal())[:, None], categories)
        density -= 0.5 * squares / self.normal_sd(categories) ** 2
        low, high = self.sigma_range(categories)
        return np.where((sigma > low) & (sigma < high), density, -np.inf)

    def log_jacobian(self, slopes: np.ndarray, cuts: np.ndarray, data: Responses) -> np.ndarray:
        """From whitened slopes and their cuts to the variables of `log_density`."""
        return -(len(slopes) + len(cuts) + 1) * np.log(cuts[-1] - cuts[0])

    def finite_moments(self, data: Responses, unbounded: bool) -> np.ndarray:
        """`unbounded` says that the likelihood does not vanish as the slopes grow."""
        slopes = 0 if unbounded and self.family in ("student_t", "cauchy") and data.covariates else 2
        return np.array([slopes] * (data.covariates + 1) + [2] * data.categories)


type Prior = DefaultPrior | PaperPrior


@cache
def _scale_mixture(prior: PaperPrior, slopes: int) -> ScaleMixture:
    # Gauss-Legendre nodes on the log of the uniform hyperparameter. More slopes make a narrower peak.
    low, high = prior.hyper_range
    nodes, weights = special.roots_legendre(int(np.log(high / low) * (1.2 + 1.5 * np.sqrt(slopes))) + 4)
    values = low * (high / low) ** ((nodes + 1) / 2)
    weights = weights * values / (weights @ values)
    if prior.family == "laplace":
        return ScaleMixture(
            1 / values if prior.laplace == "rate" else values, np.full(len(values), np.inf), weights
        )
    if prior.family == "cauchy":
        return ScaleMixture(values, np.ones(len(values)), weights)
    # Nodes on the cube root of the exponential's quantile crowd towards few degrees of freedom.
    nodes, df_weights = special.roots_sh_legendre(5)
    df = 1 - MEAN_EXTRA_DF * np.log1p(-(nodes**3))
    weights = np.outer(3 * nodes**2 * df_weights, weights).ravel()
    return ScaleMixture(np.tile(values, len(df)), np.repeat(df, len(values)), weights)
