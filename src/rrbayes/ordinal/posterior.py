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
from rrbayes.inference.mixture import Mixture, fit_mixture
from rrbayes.ordinal import kernel, ml, scales, search
from rrbayes.ordinal.likelihood import NOISE_SD, Responses
from rrbayes.ordinal.priors import PaperPrior, Prior

FUNNEL_END = 30_000.0
"""The longest standardized slope scouted: the paper's widest prior has 2% of its mass beyond it."""
FUNNEL_RUNGS = 9
FUNNEL_DEFICIT = 30.0
"""A funnel whose log likelihood is this far below the peak's holds no mass, for all its volume."""
CONFLICT = 25.0
"""A log prior this far below zero at the likelihood's peak may have a mode of its own elsewhere."""
PRIOR_DRAWS = 8192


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
    peak = search.penalized_peak(data)
    target = Target(data, prior, np.linalg.svd(peak.point[:p, None])[0])

    def coordinates(points: np.ndarray) -> np.ndarray:
        return target.coordinates(*search.unpack(points, data))

    root = newton.jacobian(coordinates, peak.point) @ newton.covariance_root(peak)
    centre = coordinates(peak.point[:, None])[:, 0]
    scouts = _funnel(target, centre, root, peak.value)
    if rival := _near_prior(target, centre, rng):
        scouts = rival if scouts is None else scouts.joined(rival, 0.5)
    drawn = importance.sample(target, centre, root, rng, watched, rounds, scouts)
    moments = finite_moments(data, prior)
    return Posterior(drawn.values, drawn.weights, moments, drawn.diagnostics, watched, drawn.statistics)


def _funnel(target: Target, centre: np.ndarray, root: np.ndarray, peak: float) -> Mixture | None:
    """Scouts for the far tail of the paper's heavy-tailed priors, or None if it cannot matter.

    As the anchored slopes grow, the middle categories empty and all the cuts close in on the covariates'
    mean. That funnel is thin in these coordinates and can be cut off from the peak, but the prior gives it
    a vast volume. Each rung of a ladder of slope lengths gets a component.
    """
    prior, p, categories = target.prior, target.data.covariates, target.data.categories
    if not isinstance(prior, PaperPrior) or prior.family == "normal" or p == 0:
        return None
    low, high = prior.anchors
    lengths = 3 * (high - low) * (FUNNEL_END / (3 * (high - low))) ** np.linspace(0, 1, FUNNEL_RUNGS)
    tilts = np.minimum(prior.sigma_range(categories)[1] / 2 / lengths, 0.25)  # sigma over the slopes' length
    centres = np.zeros((FUNNEL_RUNGS, len(centre)))
    centres[:, 0] = np.copysign(np.pi / 2 - tilts, centre[0])
    centres[:, p] = (low - prior.intercept_mean(categories)) / lengths
    centres[:, p + 1 :] = np.log((high - low) / (categories - 2) / lengths)[:, None]
    slopes, cuts, _ = target.parameters(centres[FUNNEL_RUNGS // 2, :, None])
    if target.data.log_likelihood(slopes[:, 0], cuts[:, 0])[0] < peak - FUNNEL_DEFICIT:
        return None
    widths = np.tile(np.linalg.norm(root, axis=1), (FUNNEL_RUNGS, 1))
    widths[:, 0] = 0.6 * tilts
    widths[:, p] = prior.normal_sd(categories) / lengths
    widths[:, p + 1 :] = 0.45 * np.sqrt(categories - 2)
    return Mixture(np.ones(FUNNEL_RUNGS), centres, widths[:, :, None] * np.eye(len(centre)))


def _near_prior(target: Target, centre: np.ndarray, rng: np.random.Generator) -> Mixture | None:
    """A scout among the best of many draws from the paper's prior, or None if prior and data agree.

    The likelihood has a floor. So a prior that is far from the data, as with anchors near 100, can win
    outright, and blame every answer on the device.
    """
    prior, data = target.prior, target.data
    if not isinstance(prior, PaperPrior):
        return None
    p, categories = data.covariates, data.categories
    at_peak = scales.from_whitened(*target.parameters(centre[:, None])[:2], data.basis)
    if prior.log_density(scales.to_reported(at_peak, p, prior.anchors), data)[0] > -CONFLICT:
        return None
    coefficients = prior.normal_sd(categories) * rng.standard_normal((p + 1, PRIOR_DRAWS))
    cuts = np.sort(rng.uniform(*prior.anchors, (categories - 1, PRIOR_DRAWS)), axis=0)
    cuts[0], cuts[-1] = prior.anchors
    cuts -= prior.intercept_mean(categories) + coefficients[0]
    sigma = rng.uniform(*prior.sigma_range(categories), PRIOR_DRAWS)
    points = target.coordinates(coefficients[1:] / sigma, cuts / sigma)
    with np.errstate(all="ignore"):
        best = np.argsort(-np.nan_to_num(target(points)[0], nan=-np.inf))[: PRIOR_DRAWS // 16]
    return fit_mixture(points.take(best, axis=1), 1, rng)


def finite_moments(data: Responses, prior: Prior) -> np.ndarray:
    """A likelihood with a floor, or with no finite maximum, leaves the posterior the prior's tails."""
    moments = prior.finite_moments(data, unbounded=True)
    if data.floor == 0 and moments.min() < 2 and ml.maximum(data).finite[: data.covariates].all():
        return prior.finite_moments(data, unbounded=False)
    return moments
