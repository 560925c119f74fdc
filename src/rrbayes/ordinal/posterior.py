"""The posterior by the fast engine."""

from functools import partial

import numpy as np

from rrbayes.inference import importance, thorough
from rrbayes.inference.estimates import Posterior
from rrbayes.inference.mixture import Mixture
from rrbayes.ordinal import design_based, ml, rivals
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import PaperPrior
from rrbayes.ordinal.target import Prior, Target


def sample(
    data: Responses, prior: Prior, rng: np.random.Generator, draws: int = importance.MIN_EFFECTIVE_SIZE
) -> Posterior:
    """With at least `draws` effective draws, and a search for other modes."""
    if data.clusters:
        tempered = partial(sample, prior=prior, rng=rng, draws=draws)
        return design_based.pseudo_posterior(tempered, data, prior.reporting)
    data = data.merged
    coordinates, centre, root, scouts, integrals = prior.start(data, rng)
    # In many dimensions, a proposal's height would overflow unless its width is about 1.
    unit = float(np.exp(np.linalg.slogdet(root)[1] / len(root)))
    target = Target(prior, coordinates, integrals, unit)
    scouts = scouts and Mixture(scouts.shares, scouts.centres / unit, scouts.roots / unit)
    moments = finite_moments(data, prior)
    goal = importance.Goal(moments >= 2, draws)
    has_rivals = data.covariates and (data.groups is None or not data.is_direct)
    explorer = rivals.Moves(target) if has_rivals else None
    drawn = thorough.sample(target, centre / unit, root / unit, rng, goal, scouts, explorer)
    usual = data.unwhitened(target.parameters(drawn.points)[0]).stacked()
    return Posterior(drawn.values, drawn.weights, moments, drawn.diagnostics, drawn.statistics, usual)


def sample_for_study(data: Responses, prior: Prior, rng: np.random.Generator, watched: slice) -> Posterior:
    """Importance sampling alone, until the intervals of the `watched` terms are precise."""
    coordinates, centre, root, scouts, integrals = prior.start(data, rng)
    target = Target(prior, coordinates, integrals)
    drawn = importance.sample(target, centre, root, rng, watched, importance.STUDY_ROUNDS, scouts)
    return _of_study(drawn, data, prior, watched)


def sample_each_for_study(
    data: Responses, priors: list[PaperPrior], rng: np.random.Generator, watched: slice
) -> list[Posterior]:
    """Of priors that differ in the slopes' alone. The last and widest lends its draws where they will do."""
    widest = sample_for_study(data, priors[-1], rng, watched)
    slopes = widest.draws[priors[-1].reporting.layout(data.layout)["slopes"]]
    standardized = slopes * np.sqrt(data.moments[1].diagonal())[:, None]
    log_weights = np.log(widest.weights.clip(1e-300)) - priors[-1].log_slope_density(
        standardized, data.categories
    )

    def under(prior: PaperPrior) -> Posterior:
        own = log_weights + prior.log_slope_density(standardized, data.categories)
        drawn = importance.reweighted(widest.draws, own, watched, int(widest.diagnostics["draws"]))
        if drawn is None or widest.diagnostics["failed"]:
            return sample_for_study(data, prior, rng, watched)
        return _of_study(drawn, data, prior, watched)

    return [*map(under, priors[:-1]), widest]


def finite_moments(data: Responses, prior: Prior) -> np.ndarray:
    """A likelihood with a floor, or with no finite maximum, leaves the posterior the prior's tails."""
    moments = prior.finite_moments(data, unbounded=True)
    if data.floor == 0 and moments.min() < 2 and ml.maximum(data).finite[data.layout["slopes"]].all():
        return prior.finite_moments(data, unbounded=False)
    return moments


def _of_study(drawn: importance.Sample, data: Responses, prior: Prior, watched: slice) -> Posterior:
    moments = finite_moments(data, prior)
    return Posterior(
        drawn.values, drawn.weights, moments, drawn.diagnostics, drawn.statistics, watched=watched
    )
