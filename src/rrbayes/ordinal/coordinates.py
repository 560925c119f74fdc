"""Coordinates in which the posterior of the slopes and cuts is close to elliptical.

Strong slopes leave a long ridge along which slopes and cuts grow together. All but the plainest system
measure the cuts relative to that growth. All take the gaps between cuts in logs, and the log odds of
evasion.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LOGIT


@dataclass(frozen=True)
class Coordinates:
    """The plainest: slopes and the first cut, in standard deviations of the latent error."""

    data: Responses

    def parameters(self, points: np.ndarray) -> tuple[Blocks, np.ndarray]:
        """The whitened parameters, and the log Jacobian of the map to them."""
        slopes, coded, group_sd, evasion = self.data.split(points)
        cuts = coded * self.data.link.noise_sd
        for j in range(1, len(cuts)):
            cuts[j] = cuts[j - 1] + np.exp(coded[j])
        slopes, growth, log_jacobian = self._grown(slopes, len(cuts))
        if len(evasion):
            log_jacobian = log_jacobian + LOGIT.log_density(evasion[0])
            evasion = special.expit(evasion)
        return Blocks(slopes, cuts * growth, group_sd, evasion), log_jacobian + coded[1:].sum(axis=0)

    def points(self, whitened: Blocks) -> np.ndarray:
        """The inverse of `parameters`."""
        slopes, growth = self._shrunk(whitened.slopes)
        cuts = whitened.cuts / growth
        first, gaps = cuts[:1] / self.data.link.noise_sd, np.log(cuts[1:] - cuts[:-1])
        return np.concatenate([slopes, first, gaps, special.logit(whitened.evasion)])

    def _grown(self, points: np.ndarray, cuts: int) -> tuple[np.ndarray, Any, Any]:
        """The slopes; the factor by which they stretch so many cuts; and the log Jacobian of both."""
        return points * self.data.link.noise_sd, 1.0, 0.0

    def _shrunk(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """The slopes' coordinates, and that factor."""
        return slopes / self.data.link.noise_sd, 1.0


@dataclass(frozen=True)
class Angular(Coordinates):
    """For the paper's priors, under which no latent error at all is plausible.

    One coordinate is the angle whose tangent is the slope along the leading direction, and the rest are
    relative to it. The ridge's far end is then a finite angle.
    """

    axes: np.ndarray
    """Orthogonal directions among the whitened slopes, the leading one first."""

    def _grown(self, points: np.ndarray, cuts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tangent = np.tan(points[0])
        secant = np.sqrt(1 + tangent**2)
        slopes = points * secant
        slopes[0] = tangent
        log_jacobian = (len(points) + cuts + 1) * np.log(secant)
        log_jacobian[np.abs(points[0]) >= np.pi / 2] = -np.inf
        return self.data.link.noise_sd * self.axes @ slopes, secant, log_jacobian

    def _shrunk(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        turned = self.axes.T @ slopes / self.data.link.noise_sd
        secant = np.sqrt(1 + turned[0] ** 2)
        return np.concatenate([np.arctan(turned[:1]), turned[1:] / secant]), secant


@dataclass(frozen=True)
class Unrolled(Angular):
    """For a prior uniform in the log of the latent error, which crowds the last sliver of that angle.

    The leading slope is the sinh of its coordinate, so the ridge's far end is on a log scale too.
    """

    def _grown(self, points: np.ndarray, cuts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        angles = np.concatenate([np.arctan(np.sinh(points[:1])), points[1:]])
        slopes, secant, log_jacobian = super()._grown(angles, cuts)
        return slopes, secant, log_jacobian - np.log(secant)

    def _shrunk(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angles, secant = super()._shrunk(slopes)
        return np.concatenate([np.arcsinh(np.tan(angles[:1])), angles[1:]]), secant


@dataclass(frozen=True)
class Hyperbolic(Coordinates):
    """For weak data, whose slopes have no leading direction.

    Slopes of length sinh(r) lie at radius r, so a heavy tail becomes a light one. They widen the latent
    distribution by cosh(r), and cuts relative to that are the categories' shares.
    """

    def _grown(self, points: np.ndarray, cuts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        radius = np.sqrt(np.einsum("ij,ij->j", points, points) + 1e-30)
        stretch, widening = np.sinh(radius) / radius, np.cosh(radius)
        log_jacobian = (len(points) - 1) * np.log(stretch) + (cuts + 1) * np.log(widening)
        return points * (stretch * self.data.link.noise_sd), widening, log_jacobian

    def _shrunk(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = slopes / self.data.link.noise_sd
        length = np.sqrt(np.einsum("ij,ij->j", points, points) + 1e-30)
        return points * (np.arcsinh(length) / length), np.sqrt(1 + length**2)


@dataclass(frozen=True)
class Sparse(Coordinates):
    """For many weak slopes, any of which may stand out: each has a heavy tail of its own to make light."""

    to_sinh: np.ndarray
    """From whitened slopes to the sinh of their coordinates."""

    def _grown(self, points: np.ndarray, cuts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sinh = np.sinh(points)
        slopes = self._from_sinh @ sinh
        widening = self.data.link.widening(slopes)
        return slopes, widening, np.log1p(sinh**2).sum(axis=0) / 2 + cuts * np.log(widening)

    def _shrunk(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arcsinh(self.to_sinh @ slopes), self.data.link.widening(slopes)

    @cached_property
    def _from_sinh(self) -> np.ndarray:
        return np.linalg.inv(self.to_sinh)
