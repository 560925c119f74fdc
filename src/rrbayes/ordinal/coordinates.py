"""Coordinates in which the ordinal posterior is close to elliptical, and its density in them.

Strong slopes leave a long ridge along which slopes and cuts grow together. All the systems measure the
cuts relative to that growth, and take the gaps between them in logs.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rrbayes.ordinal import kernel, scales
from rrbayes.ordinal.likelihood import NOISE_SD, Responses, latent_widening
from rrbayes.ordinal.priors import Prior


@dataclass(frozen=True)
class Target(ABC):
    data: Responses
    prior: Prior
    unit: float = field(default=1.0, kw_only=True)
    """What a step of 1 in each coordinate stands for."""

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes, cuts, log_density = self.parameters(points)
        usual = scales.from_whitened(slopes, cuts, self.data.basis)
        reported = scales.to_reported(usual, self.data.covariates, self.prior.anchors)
        log_density += self.prior.log_density(reported, self.data)
        log_density += self.prior.log_jacobian(slopes, cuts, self.data)
        return log_density + kernel.log_likelihoods(self.data, slopes, cuts), reported

    @abstractmethod
    def parameters(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whitened slopes, cuts, and the log Jacobian of the map to them."""

    @abstractmethod
    def coordinates(self, slopes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """The inverse of `parameters`."""

    def _with_cuts(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points in the link's units, with cuts in place of log gaps; and the log Jacobian of that."""
        p = self.data.covariates
        values = points * NOISE_SD[self.data.link]
        for j in range(p + 1, len(points)):
            values[j] = values[j - 1] + np.exp(points[j])
        return values, points[p + 1 :].sum(axis=0)

    def _with_gaps(self, slopes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        noise = NOISE_SD[self.data.link]
        return np.concatenate([slopes / noise, cuts[:1] / noise, cuts[1:] - cuts[:-1]])


@dataclass(frozen=True)
class Angular(Target):
    """For the paper's priors, under which no latent error at all is plausible.

    One coordinate is the angle whose tangent is the slope along the leading direction, and the rest are
    relative to it. The ridge's far end is then a finite angle.
    """

    axes: np.ndarray
    """Orthogonal directions among the whitened slopes, the leading one first."""

    def parameters(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        p, points = self.data.covariates, points * self.unit
        values, log_jacobian = self._with_cuts(points)
        if p:
            tangent = np.tan(points[0])
            secant = np.sqrt(1 + tangent**2)
            values *= secant
            values[0] = tangent * NOISE_SD[self.data.link]
            log_jacobian += (len(points) + 1) * np.log(secant)
            log_jacobian[np.abs(points[0]) >= np.pi / 2] = -np.inf
        return self.axes @ values[:p], values[p:], log_jacobian

    def coordinates(self, slopes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        p, points = self.data.covariates, self._with_gaps(self.axes.T @ slopes, cuts)
        if p:
            angle = np.arctan(points[0])
            points *= np.cos(angle)
            points[0] = angle
        points[p + 1 :] = np.log(points[p + 1 :])
        return points / self.unit


@dataclass(frozen=True)
class Hyperbolic(Target):
    """For weak data, whose slopes have no leading direction.

    Slopes of length sinh(r) lie at radius r, so a heavy tail becomes a light one. They widen the latent
    distribution by cosh(r), and cuts relative to that are the categories' shares.
    """

    def parameters(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        p, points = self.data.covariates, points * self.unit
        values, log_jacobian = self._with_cuts(points)
        radius = np.sqrt(np.einsum("ij,ij->j", points[:p], points[:p]) + 1e-30)
        stretch, widening = np.sinh(radius) / radius, np.cosh(radius)
        log_jacobian += (p - 1) * np.log(stretch) + (len(points) - p + 1) * np.log(widening)
        return values[:p] * stretch, values[p:] * widening, log_jacobian

    def coordinates(self, slopes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        p, points = self.data.covariates, self._with_gaps(slopes, cuts)
        length = np.sqrt(np.einsum("ij,ij->j", points[:p], points[:p]) + 1e-30)
        points[:p] *= np.arcsinh(length) / length
        points[p:] /= np.sqrt(1 + length**2)
        points[p + 1 :] = np.log(points[p + 1 :])
        return points / self.unit


@dataclass(frozen=True)
class Sparse(Target):
    """For many weak slopes, any of which may stand out: each has a heavy tail of its own to make light."""

    to_sinh: np.ndarray
    """From whitened slopes to the sinh of their coordinates."""

    def parameters(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        p, points = self.data.covariates, points * self.unit
        values, log_jacobian = self._with_cuts(points)
        sinh = np.sinh(points[:p])
        slopes = self._from_sinh @ sinh
        widening = latent_widening(slopes, self.data.link)
        log_jacobian += np.log1p(sinh**2).sum(axis=0) / 2 + (len(points) - p) * np.log(widening)
        return slopes, values[p:] * widening, log_jacobian

    def coordinates(self, slopes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        p = self.data.covariates
        points = self._with_gaps(slopes, cuts / latent_widening(slopes, self.data.link))
        points[:p] = np.arcsinh(self.to_sinh @ slopes)
        points[p + 1 :] = np.log(points[p + 1 :])
        return points / self.unit

    @cached_property
    def _from_sinh(self) -> np.ndarray:
        return np.linalg.inv(self.to_sinh)
