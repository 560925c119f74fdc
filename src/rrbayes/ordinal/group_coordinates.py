"""Coordinates for a model with groups, built on those of its slopes and cuts.

The groups' sd is `resolution * sinh(u)`. That is linear near zero, where its density does not vanish, and
logarithmic in its long tail. As it grows, the other parameters drift and spread out: contrasts between
groups in proportion to it, precise ones within groups hardly at all. So they are measured from their
conditional peak and in conditional standard deviations, both interpolated from two values of the sd.
"""

from dataclasses import dataclass

import numpy as np

from rrbayes.inference import newton
from rrbayes.ordinal import search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.coordinates import Coordinates
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.integrals import Integrals
from rrbayes.ordinal.target import Start

TOLERANCE = 0.05


@dataclass(frozen=True)
class Grouped(Coordinates):
    """At the peak of u, the `inner` coordinates are `centre + axes @ points`.

    The width of another u is cosh(u), relative to its value at the peak.
    """

    inner: Coordinates
    resolution: float
    peak_u: float
    centre: np.ndarray
    axes: np.ndarray
    drift: np.ndarray
    """Of the centre, per unit of width."""
    powers: np.ndarray
    """Each axis stretches by this power of the width."""

    def parameters(self, points: np.ndarray) -> tuple[Blocks, np.ndarray]:
        slopes, cuts, u, _ = self.data.split(points)
        centre, stretches, log_width = self._given(u)
        stretched = np.concatenate([slopes, cuts]) * stretches
        whitened, log_jacobian = self.inner.parameters(centre + self.axes @ stretched)
        group_sd = self.resolution * np.sinh(u)
        return whitened._replace(group_sd=group_sd), log_jacobian + (1 + self.powers.sum()) * log_width[0]

    def points(self, whitened: Blocks) -> np.ndarray:
        u = np.arcsinh(whitened.group_sd / self.resolution)
        centre, stretches, _ = self._given(u)
        stretched = np.linalg.inv(self.axes) @ (self.inner.points(whitened) - centre)
        return np.concatenate([stretched / stretches, u])

    def _given(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        width = np.cosh(u) / np.cosh(self.peak_u)
        log_width = np.log(width)
        return self.centre + self.drift * (width - 1), np.exp(self.powers * log_width), log_width


def start(inner: Coordinates, peak: newton.Peak, objective: newton.Objective, prior: GroupSdPrior) -> Start:
    """`peak` is that of `objective`, a rough log posterior."""
    data, place = inner.data, inner.data.layout["group_sd"]
    fixed, largest = slice(place.start), prior.largest * data.link.noise_sd
    integrals = Integrals.near(search.unpack(peak.point, data), data)
    sd, unit = min(abs(peak.point[place].item()), 0.9 * largest), integrals.guide.resolution
    peak_u = np.arcsinh(sd / unit)
    u_sd = np.linalg.norm(newton.covariance_root(peak)[place]) / np.hypot(sd, unit)
    far_u = peak_u + 2 * min(u_sd, 0.5)
    width = np.cosh(far_u) / np.cosh(peak_u)

    def at_far_sd(point: np.ndarray) -> newton.Derivatives:
        value, gradient, hessian = objective(np.append(point, unit * np.sinh(far_u)))
        return value, gradient[fixed], hessian[fixed, fixed]

    def points(searched: np.ndarray) -> np.ndarray:
        return inner.points(search.unpack(searched, data))

    far = newton.maximize(at_far_sd, peak.point[fixed], TOLERANCE)
    centre, jacobian = newton.linearized(points, peak.point[fixed])
    far_centre, far_jacobian = newton.linearized(points, far.point)
    # Axes along which the parameters are uncorrelated at both values of the sd.
    far_root = far_jacobian @ newton.covariance_root(far)
    relative = (np.linalg.solve(jacobian, far_root).T @ peak.axes[fixed]) * np.sqrt(peak.curvatures)
    squared_stretches, rotation = np.linalg.eigh(relative @ relative.T)
    axes = far_root @ rotation / np.sqrt(squared_stretches)
    powers = (np.log(squared_stretches) / (2 * np.log(width))).clip(0, 1)
    drift = (far_centre - centre) / (width - 1)
    grouped = Grouped(data, inner, unit, peak_u, centre[:, None], axes, drift[:, None], powers[:, None])
    root = np.diag(data.layout.filled(1.0, group_sd=min(u_sd, 1.0)))
    return Start(grouped, data.layout.filled(0.0, group_sd=peak_u), root, integrals=integrals)
