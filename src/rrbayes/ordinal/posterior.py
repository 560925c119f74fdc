"""The ordinal posterior by importance sampling, in coordinates where it is close to elliptical.

Strong slopes leave a long ridge along which slopes and cuts grow together. So one coordinate is the
angle whose tangent is the slope along the leading direction; the other slopes and the cuts are
measured relative to it. The ridge's far end, no latent error, is then a finite angle, and nothing
goes wrong at a slope of zero or of either sign. Gaps between cuts are taken in logs.
"""

from dataclasses import dataclass

import numpy as np

from rrbayes.inference import importance, newton
from rrbayes.inference.estimates import Posterior
from rrbayes.ordinal import kernel, ml, scales, search
from rrbayes.ordinal.likelihood import NOISE_SD, Responses
from rrbayes.ordinal.priors import Prior

START_PENALTY = 0.02


@dataclass(frozen=True)
class Target:
    data: Responses
    prior: Prior
    axes: np.ndarray
    """Orthogonal directions among the whitened slopes, the leading one first."""

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes, cuts, log_density = self.parameters(points)
        usual = scales.from_whitened(slopes, cuts, self.data.basis)
        reported = scales.to_reported(usual, self.data.covariates, self.prior.anchors)
        log_density += self.prior.log_density(reported, self.data)
        log_density += self.prior.log_jacobian(slopes, cuts, self.data)
        return log_density + kernel.log_likelihoods(self.data, slopes, cuts), reported

    def parameters(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whitened slopes, cuts, and the log Jacobian of the map to them."""
        p = self.data.covariates
        values = points * NOISE_SD[self.data.link]
        log_jacobian = points[p + 1 :].sum(axis=0)
        for j in range(p + 1, len(points)):
            values[j] = values[j - 1] + np.exp(points[j])
        if p:
            tangent = np.tan(points[0])
            secant = np.sqrt(1 + tangent**2)
            values *= secant
            values[0] = tangent * NOISE_SD[self.data.link]
            log_jacobian += (len(points) + 1) * np.log(secant)
            log_jacobian[np.abs(points[0]) >= np.pi / 2] = -np.inf
        return self.axes @ values[:p], values[p:], log_jacobian

    def coordinates(self, slopes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """The inverse of `parameters`."""
        p, noise = self.data.covariates, NOISE_SD[self.data.link]
        points = np.concatenate([self.axes.T @ slopes / noise, cuts[:1] / noise, cuts[1:] - cuts[:-1]])
        if p:
            angle = np.arctan(points[0])
            points *= np.cos(angle)
            points[0] = angle
        points[p + 1 :] = np.log(points[p + 1 :])
        return points


def sample(
    data: Responses,
    prior: Prior,
    rng: np.random.Generator,
    watched: slice = slice(None),
    rounds: tuple[int, ...] = importance.ROUNDS,
) -> Posterior:
    p = data.covariates
    peak = newton.maximize(search.objective(data, START_PENALTY), search.moment_start(data), tolerance=0.01)
    target = Target(data, prior, np.linalg.svd(peak.point[:p, None])[0])

    def coordinates(points: np.ndarray) -> np.ndarray:
        return target.coordinates(*search.unpack(points, p))

    root = newton.jacobian(coordinates, peak.point) @ newton.covariance_root(peak)
    drawn = importance.sample(target, coordinates(peak.point[:, None])[:, 0], root, rng, watched, rounds)
    moments = finite_moments(data, prior)
    return Posterior(drawn.values, drawn.weights, moments, drawn.diagnostics, watched, drawn.statistics)


def finite_moments(data: Responses, prior: Prior) -> np.ndarray:
    """A likelihood with a floor, or with no finite maximum, leaves the posterior the prior's tails."""
    moments = prior.finite_moments(data, unbounded=True)
    if data.floor == 0 and moments.min() < 2 and ml.maximum(data).finite[: data.covariates].all():
        return prior.finite_moments(data, unbounded=False)
    return moments
