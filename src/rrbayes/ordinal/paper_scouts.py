"""Proposals for the places where the paper's priors put mass that adaptation would never reach."""

import numpy as np

from rrbayes.inference.mixture import Mixture, fit_mixture
from rrbayes.ordinal import scales
from rrbayes.ordinal.coordinates import Angular
from rrbayes.ordinal.priors import PaperPrior

FUNNEL_END = 30_000.0
"""The longest standardized slope scouted: the paper's widest prior has 2% of its mass beyond it."""
FUNNEL_RUNGS = 9
FUNNEL_DEFICIT = 30.0
"""A funnel whose log likelihood is this far below the peak's holds no mass, for all its volume."""
CONFLICT = 25.0
"""A log prior this far below zero at the likelihood's peak may have a mode of its own elsewhere."""
PRIOR_DRAWS = 8192


def scouts(
    target: Angular,
    prior: PaperPrior,
    centre: np.ndarray,
    root: np.ndarray,
    peak: float,
    rng: np.random.Generator,
) -> Mixture | None:
    funnel, rival = _funnel(target, prior, centre, root, peak), _near_prior(target, prior, centre, rng)
    return funnel.joined(rival, 0.5) if funnel and rival else funnel or rival


def _funnel(
    target: Angular, prior: PaperPrior, centre: np.ndarray, root: np.ndarray, peak: float
) -> Mixture | None:
    """Scouts for the far tail of the paper's heavy-tailed priors, or None if it cannot matter.

    As the anchored slopes grow, the middle categories empty and all the cuts close in on the covariates'
    mean. That funnel is thin in these coordinates and can be cut off from the peak, but the prior gives it
    a vast volume. Each rung of a ladder of slope lengths gets a component.
    """
    p, categories = target.data.covariates, target.data.categories
    if prior.family == "normal" or p == 0:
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


def _near_prior(
    target: Angular, prior: PaperPrior, centre: np.ndarray, rng: np.random.Generator
) -> Mixture | None:
    """A scout among the best of many draws from the paper's prior, or None if prior and data agree.

    The likelihood has a floor. So a prior that is far from the data, as with anchors near 100, can win
    outright, and blame every answer on the device.
    """
    data = target.data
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
