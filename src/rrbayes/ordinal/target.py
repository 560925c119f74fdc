"""The posterior density as a sampler sees it, and what it needs of a prior."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from rrbayes.inference import newton
from rrbayes.inference.mixture import Mixture
from rrbayes.ordinal import kernel, search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.coordinates import Coordinates
from rrbayes.ordinal.integrals import Integrals
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.scales import Scale


class Start(NamedTuple):
    coordinates: Coordinates
    centre: np.ndarray
    root: np.ndarray
    """Of a guess at the covariance."""
    scouts: Mixture | None = None
    integrals: Integrals | None = None

    @classmethod
    def at(cls, peak: newton.Peak, coordinates: Coordinates) -> Start:
        centre, jacobian = newton.linearized(
            lambda points: coordinates.points(search.unpack(points, coordinates.data)), peak.point
        )
        return cls(coordinates, centre, jacobian @ newton.covariance_root(peak))


class Prior(Protocol):
    @property
    def reporting(self) -> Scale: ...

    def describe(self, data: Responses) -> str: ...

    def log_density(self, usual: Blocks, data: Responses) -> np.ndarray:
        """Up to a constant, as a density of the variables that the prior is stated in."""

    def log_jacobian(self, whitened: Blocks, data: Responses) -> np.ndarray | float:
        """Of the map to those variables."""

    def finite_moments(self, data: Responses, unbounded: bool) -> np.ndarray:
        """Of each term's posterior. `unbounded` says that the likelihood does not vanish as slopes grow."""

    def start(self, data: Responses, rng: np.random.Generator) -> Start:
        """Where and how to sample, with scouts for any mass that the prior puts far from the peak."""

    def alternatives(self, data: Responses) -> dict[str, Prior]:
        """This prior, and then others to compare it with, by name."""


@dataclass(frozen=True)
class Target:
    prior: Prior
    coordinates: Coordinates
    integrals: Integrals | None = None
    """For a model with groups."""
    unit: float = 1.0
    """What a step of 1 in each coordinate stands for."""

    @property
    def data(self) -> Responses:
        return self.coordinates.data

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        whitened, log_density = self.parameters(points)
        usual = self.data.unwhitened(whitened)
        log_density += self.prior.log_density(usual, self.data) + self.prior.log_jacobian(whitened, self.data)
        if self.integrals:
            self.integrals.add_to(log_density, whitened, points * self.unit)
        else:
            log_density += kernel.log_likelihoods(self.data, whitened)
        return log_density, self.prior.reporting.terms(usual)

    def parameters(self, points: np.ndarray) -> tuple[Blocks, np.ndarray]:
        return self.coordinates.parameters(points * self.unit)

    def points(self, whitened: Blocks) -> np.ndarray:
        return self.coordinates.points(whitened) / self.unit
