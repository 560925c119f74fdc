"""Priors of the random-intercept logit: defaults for any data, and the literal ones of the study.

Both the fast engine and the PyMC model read their constants from here.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rrbayes.mixed.likelihood import Groups

type SigmaFamily = Literal["half_normal", "half_cauchy", "uniform"]

SIGMA_FAMILIES: tuple[SigmaFamily, ...] = ("half_normal", "half_cauchy", "uniform")

DEFAULT_SD = 5 * math.pi / math.sqrt(3)
"""Of a standardized coefficient: five standard deviations of the latent logistic error."""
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

    def to_unit_normal(self, data: Groups) -> np.ndarray:
        """The matrix that turns coefficients into variables whose priors are independent standard normals."""
        return np.eye(data.coefficients) / PAPER_SD if self.paper else data.to_standardized / DEFAULT_SD

    def log_density(self, values: np.ndarray, data: Groups) -> np.ndarray:
        """Up to a constant, for each column of coefficients followed by sigma."""
        sigma = values[-1]
        density = -0.5 * ((self.to_unit_normal(data) @ values[:-1]) ** 2).sum(axis=0)
        if self.sigma == "half_normal":
            density -= 0.5 * (sigma / SIGMA_SCALE) ** 2
        elif self.sigma == "half_cauchy":
            density -= np.log1p((sigma / SIGMA_SCALE) ** 2)
        return np.where((sigma > 0) & (sigma < MAX_SIGMA), density, -np.inf)
