"""The ordinal posterior by the fast engine."""

from dataclasses import replace

import numpy as np

from rrbayes.inference import importance, newton, thorough
from rrbayes.inference.estimates import Posterior
from rrbayes.inference.mixture import Mixture
from rrbayes.ordinal import ml, paper_scouts, rivals, search
from rrbayes.ordinal.coordinates import Angular, Hyperbolic, Sparse, Target
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior, Prior

MANY_SLOPES = 5
WEAK = 0.55
"""Data are weak if they leave the typical slope this much of its prior's spread."""
KNEE = 1.15
"""In posterior standard deviations: where a sparse coordinate turns from linear to logarithmic."""


def sample(
    data: Responses,
    prior: Prior,
    rng: np.random.Generator,
    draws: int = importance.MIN_EFFECTIVE_SIZE,
) -> Posterior:
    """With at least `draws` effective draws, and a search for other modes."""
    target, centre, root, scouts = _start(data, prior, rng)
    # In many dimensions, a proposal's height would overflow unless its width is about 1.
    unit = float(np.exp(np.linalg.slogdet(root)[1] / len(root)))
    target, centre, root = replace(target, unit=unit), centre / unit, root / unit
    scouts = scouts and Mixture(scouts.shares, scouts.centres / unit, scouts.roots / unit)
    moments = finite_moments(data, prior)
    goal = importance.Goal(moments >= 2, draws)
    explorer = rivals.Moves(target) if data.covariates else None
    drawn = thorough.sample(target, centre, root, rng, goal, scouts, explorer)
    return Posterior(drawn.values, drawn.weights, moments, drawn.diagnostics, statistics=drawn.statistics)


def sample_for_study(
    data: Responses, prior: PaperPrior, rng: np.random.Generator, watched: slice
) -> Posterior:
    """Importance sampling alone, until the intervals of the `watched` terms are precise."""
    target, centre, root, scouts = _start(data, prior, rng)
    drawn = importance.sample(target, centre, root, rng, watched, scouts=scouts)
    moments = finite_moments(data, prior)
    return Posterior(drawn.values, drawn.weights, moments, drawn.diagnostics, watched, drawn.statistics)


def _start(
    data: Responses, prior: Prior, rng: np.random.Generator
) -> tuple[Target, np.ndarray, np.ndarray, Mixture | None]:
    """The target, a guess at its centre and at a root of its covariance, and the prior's scouts."""
    if isinstance(prior, PaperPrior):
        peak = search.penalized_peak(data)
        angular = Angular(data, prior, np.linalg.svd(peak.point[: data.covariates, None])[0])
        centre, root = _about(peak, angular)
        return angular, centre, root, paper_scouts.scouts(angular, prior, centre, root, peak.value, rng)
    peak = search.posterior_peak(data, prior)
    target = _default_target(data, prior, peak)
    return target, *_about(peak, target), None


def _default_target(data: Responses, prior: DefaultPrior, peak: newton.Peak) -> Target:
    stated = prior.stated(data)
    if prior.adapts and data.covariates >= MANY_SLOPES:
        to_standardized = stated.to_standardized @ data.basis.to_slopes
        sds = np.linalg.norm(to_standardized @ newton.covariance_root(peak)[: data.covariates], axis=1)
        if np.median(sds / stated.spreads) > WEAK:
            return Sparse(data, prior, to_standardized / (KNEE * sds[:, None]))
    return Hyperbolic(data, prior)


def _about(peak: newton.Peak, target: Target) -> tuple[np.ndarray, np.ndarray]:
    def coordinates(points: np.ndarray) -> np.ndarray:
        return target.coordinates(*search.unpack(points, target.data))

    root = newton.jacobian(coordinates, peak.point) @ newton.covariance_root(peak)
    return coordinates(peak.point[:, None])[:, 0], root


def finite_moments(data: Responses, prior: Prior) -> np.ndarray:
    """A likelihood with a floor, or with no finite maximum, leaves the posterior the prior's tails."""
    moments = prior.finite_moments(data, unbounded=True)
    if data.floor == 0 and moments.min() < 2 and ml.maximum(data).finite[: data.covariates].all():
        return prior.finite_moments(data, unbounded=False)
    return moments
