"""Priors of the mixed logit, which has an intercept: defaults for any data, and the second paper's."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from rrbayes.inference import newton
from rrbayes.inference.slope_prior import SlopePrior, StatedPrior
from rrbayes.ordinal import group_coordinates, search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.coordinates import Coordinates
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LOGIT
from rrbayes.ordinal.scales import WITH_INTERCEPT
from rrbayes.ordinal.target import Prior, Start

INTERCEPT_SD = 5 * LOGIT.noise_sd
"""At the mean covariates."""
PAPER_SD = math.sqrt(1000)
START_TOLERANCE = 0.05


@dataclass(frozen=True)
class MixedPrior:
    paper: bool = False
    """Wide normal priors on the raw coefficients, in place of the defaults on standardized ones."""
    group_sd: GroupSdPrior = field(default_factory=GroupSdPrior)
    slopes: SlopePrior = field(default_factory=SlopePrior)

    reporting = WITH_INTERCEPT

    def stated(self, data: Responses) -> StatedPrior:
        return self.slopes.on(data.basis, data.link.noise_sd)

    def unit_normals(self, usual: Blocks, data: Responses) -> np.ndarray:
        """The combinations of the parameters that have standard normal priors of their own."""
        if self.paper:
            return np.concatenate([usual.slopes, usual.cuts]) / PAPER_SD
        return (usual.cuts - data.basis.centre @ usual.slopes) / INTERCEPT_SD

    def describe(self, data: Responses) -> str:
        slopes = f"{self.stated(data)}\n" * (data.covariates > 0)
        slopes += f"normal with sd {INTERCEPT_SD:g} on the intercept at the mean\n" * (
            not data.through_origin
        )
        if self.paper:
            slopes = f"normal (paper), with sd {PAPER_SD:.3g} on each coefficient\n"
        return f"{slopes}{self.group_sd.describe(data.link)} on sigma"

    def log_density(self, usual: Blocks, data: Responses) -> np.ndarray:
        density = self.group_sd.log_density(usual.group_sd, data.link)
        density -= 0.5 * (self.unit_normals(usual, data) ** 2).sum(axis=0)
        return density if self.paper else density + self.stated(data).log_density(usual.slopes)

    def log_jacobian(self, whitened: Blocks, data: Responses) -> float:
        return 0.0

    def finite_moments(self, data: Responses, unbounded: bool) -> np.ndarray:
        heavy = unbounded and data.covariates and not self.paper
        return self.reporting.layout(data.layout).filled(self.slopes.moments() if heavy else 2, sigma=2)

    def start(self, data: Responses, rng: np.random.Generator) -> Start:
        rows, start = self.unit_normals(data.to_usual, data), search.moment_start(data)
        ridged = search.objective(data, group_sd=self.group_sd.precision)
        objective = newton.with_normal_prior(ridged, rows, np.zeros(len(rows)), np.ones(len(rows)))
        if self.paper:
            found = newton.maximize(objective, start, START_TOLERANCE), objective
        else:
            found = self.stated(data).peak(lambda _: objective, data.to_usual.slopes, start, START_TOLERANCE)
        return group_coordinates.start(Coordinates(data), *found, self.group_sd)

    def alternatives(self, data: Responses) -> dict[str, Prior]:
        priors: dict[str, Prior] = {"paper (this fit)": self}
        if not self.paper:
            priors = {name: replace(self, slopes=slopes) for name, slopes in self.slopes.variants().items()}
        priors |= {name: replace(self, group_sd=each) for name, each in self.group_sd.variants().items()}
        if self.paper or not self.slopes.adapts:
            priors["default"] = MixedPrior()
        return priors
