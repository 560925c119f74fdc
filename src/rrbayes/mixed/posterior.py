"""The posterior by importance sampling, with the random intercepts integrated out.

Sigma is `data.resolution * sinh(u)`. That is linear near zero, where sigma's density does not vanish, and
logarithmic in its long tail. As sigma grows, the coefficients drift and spread out: contrasts between
groups in proportion to it, precise ones within groups hardly at all. So they are measured from their
conditional peak and in conditional standard deviations, both interpolated from two values of sigma.
"""

from dataclasses import dataclass

import numpy as np

from rrbayes.inference import importance, newton, thorough
from rrbayes.inference.estimates import Posterior
from rrbayes.mixed import kernel, ml
from rrbayes.mixed.likelihood import Groups
from rrbayes.mixed.priors import MAX_SIGMA, SIGMA_SCALE, MixedPrior

START_TOLERANCE = 0.05


@dataclass(frozen=True)
class Target:
    """At sigma's peak, the whitened coefficients are `centre + axes @ points[:-1]`.

    The `width` of another sigma is cosh(u), relative to its value at the peak.
    """

    data: Groups
    prior: MixedPrior
    peak_u: float
    centre: np.ndarray
    axes: np.ndarray
    drift: np.ndarray
    """Of the centre, per unit of width."""
    powers: np.ndarray
    """Each axis stretches by this power of the width."""

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sigma = self.data.resolution * np.sinh(points[-1])
        width = np.cosh(points[-1]) / np.cosh(self.peak_u)
        log_width = np.log(width)
        stretched = points[:-1] * np.exp(self.powers[:, None] * log_width)
        whitened = self.axes @ stretched + (self.centre - self.drift)[:, None] + self.drift[:, None] * width
        values = np.vstack([self.data.from_whitened @ whitened, sigma])
        log_density = self.prior.log_density(values, self.data) + (1 + self.powers.sum()) * log_width
        inside = np.flatnonzero(np.isfinite(log_density))
        log_density[inside] += kernel.log_likelihoods(self.data, whitened.take(inside, axis=1), sigma[inside])
        return log_density, values


def sample(
    data: Groups, prior: MixedPrior, rng: np.random.Generator, draws: int = importance.MIN_EFFECTIVE_SIZE
) -> Posterior:
    """With at least `draws` effective draws."""
    moments = finite_moments(data, prior)
    goal = importance.Goal(moments >= 2, draws)
    drawn = thorough.sample(*_start(data, prior), rng, goal)
    return Posterior(drawn.values, drawn.weights, moments, drawn.diagnostics, statistics=drawn.statistics)


def sample_for_study(
    data: Groups, prior: MixedPrior, rng: np.random.Generator, watched: slice = slice(None)
) -> Posterior:
    """Importance sampling alone, until the intervals of the `watched` terms are precise."""
    drawn = importance.sample(*_start(data, prior), rng, watched)
    moments = finite_moments(data, prior)
    return Posterior(drawn.values, drawn.weights, moments, drawn.diagnostics, watched, drawn.statistics)


def finite_moments(data: Groups, prior: MixedPrior) -> np.ndarray:
    """Sigma is bounded. Under separation, coefficients keep the tails of the slopes' prior."""
    moments = np.full(data.coefficients + 1, 2)
    if not prior.paper and prior.slopes.moments() < 2 and len(data.slopes):
        moments[:-1][~ml.maximum(data).finite[:-1]] = prior.slopes.moments()
    return moments


def _start(data: Groups, prior: MixedPrior) -> tuple[Target, np.ndarray, np.ndarray]:
    """The target, and a guess at its centre and at a root of its covariance."""
    p = data.coefficients
    target, u_sd = _fit_coordinates(data, prior)
    return target, np.append(np.zeros(p), target.peak_u), np.diag(np.append(np.ones(p), u_sd))


def _fit_coordinates(data: Groups, prior: MixedPrior) -> tuple[Target, float]:
    """The target, and a guess at the standard deviation of u."""
    p, unit = data.coefficients, data.resolution
    to_unit_normal = prior.to_unit_normal(data) @ data.from_whitened
    ridge = np.zeros((p + 1, p + 1))
    ridge[:p, :p] = to_unit_normal.T @ to_unit_normal
    # For the start alone, a wide half-normal stands in for the families that stop only at MAX_SIGMA.
    ridge[p, p] = (SIGMA_SCALE if prior.sigma == "half_normal" else MAX_SIGMA / 2) ** -2

    def penalized(point: np.ndarray) -> newton.Derivatives:
        """Near the log posterior, with a barrier that keeps its peak away from zero variance."""
        value, gradient, hessian = data.log_likelihood(point)
        pull, sigma = ridge @ point, point[p]
        gradient[p] += 1 / sigma
        hessian[p, p] -= 1 / sigma**2
        return value - point @ pull / 2 + np.log(abs(sigma)), gradient - pull, hessian - ridge

    objective: newton.Objective = penalized
    start = np.append(np.zeros(p), 1)
    if prior.paper:
        peak = newton.maximize(objective, start, START_TOLERANCE)
    else:
        to_slopes = data.from_whitened[data.slopes] @ np.eye(p, p + 1)
        peak, objective = prior.stated(data).peak(lambda _: penalized, to_slopes, start, START_TOLERANCE)
    centre, sigma = peak.point[:p], min(abs(peak.point[p]), 0.9 * MAX_SIGMA)
    root = newton.covariance_root(peak)
    peak_u, u_sd = np.arcsinh(sigma / unit), np.linalg.norm(root[p]) / np.hypot(sigma, unit)
    far_u = peak_u + 2 * min(u_sd, 0.5)
    width = np.cosh(far_u) / np.cosh(peak_u)

    def far_penalized(coefficients: np.ndarray) -> newton.Derivatives:
        value, gradient, hessian = objective(np.append(coefficients, unit * np.sinh(far_u)))
        return value, gradient[:p], hessian[:p, :p]

    far = newton.maximize(far_penalized, centre, START_TOLERANCE / 10)
    # Axes along which the coefficients are uncorrelated at both values of sigma.
    far_root = newton.covariance_root(far)
    relative = (far_root.T @ peak.axes[:p]) * np.sqrt(peak.curvatures)
    squared_stretches, rotation = np.linalg.eigh(relative @ relative.T)
    axes = far_root @ rotation / np.sqrt(squared_stretches)
    powers = (np.log(squared_stretches) / (2 * np.log(width))).clip(0, 1)
    drift = (far.point - centre) / (width - 1)
    return Target(data, prior, peak_u, centre, axes, drift, powers), min(u_sd, 1.0)
