"""Priors of the random-intercept logit: defaults for any data, and the literal ones of the study.

Both the fast engine and the PyMC model read their constants from here.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rrbayes.inference.slope_prior import SlopePrior, StatedPrior
from rrbayes.mixed.likelihood import Groups

type SigmaFamily = Literal["half_normal", "half_cauchy", "uniform"]

SIGMA_FAMILIES: tuple[SigmaFamily, ...] = ("half_normal", "half_cauchy", "uniform")

NOISE_SD = math.pi / math.sqrt(3)
INTERCEPT_SD = 5 * NOISE_SD
"""At the mean covariates."""
PAPER_SD = math.sqrt(1000)
SIGMA_SCALE = 3.0
"""Of the half-normal and half-Cauchy. At this sigma, groups explain 73% of the latent variance."""
MAX_SIGMA = 100.0
"""Every family stops here."""


@dataclass(frozen=True)
class MixedPrior:
    paper: bool = False
    """Wide normal priors on the raw coefficients, in place of the defaults on standardized ones."""
    sigma: SigmaFamily = "half_normal"
    slopes: SlopePrior = field(default_factory=SlopePrior)

    def stated(self, data: Groups) -> StatedPrior:
        return self.slopes.on(data.basis, NOISE_SD)

    def to_unit_normal(self, data: Groups) -> np.ndarray:
        """A row for each combination of the coefficients that has a standard normal prior of its own."""
        if self.paper:
            return np.eye(data.coefficients) / PAPER_SD
        return np.delete(data.to_standardized, data.slopes, axis=0) / INTERCEPT_SD

    def describe(self, data: Groups) -> str:
        sigma = (
            f"uniform up to {MAX_SIGMA:g}"
            if self.sigma == "uniform"
            else f"{self.sigma} with scale {SIGMA_SCALE:g}"
        )
        slopes = "normal (paper)" if self.paper else str(self.stated(data))
        return f"{slopes}\n" * (self.paper or len(data.slopes) > 0) + f"{sigma} on sigma"

    def log_density(self, values: np.ndarray, data: Groups) -> np.ndarray:
        """Up to a constant, for each column of coefficients followed by sigma."""
        sigma = values[-1]
        density = -0.5 * ((self.to_unit_normal(data) @ values[:-1]) ** 2).sum(axis=0)
        if not self.paper:
            density += self.stated(data).log_density(values[data.slopes])
        if self.sigma == "half_normal":
            density -= 0.5 * (sigma / SIGMA_SCALE) ** 2
        elif self.sigma == "half_cauchy":
            density -= np.log1p((sigma / SIGMA_SCALE) ** 2)
        return np.where((sigma > 0) & (sigma < MAX_SIGMA), density, -np.inf)
