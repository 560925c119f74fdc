"""The ordinal model in PyMC: the plainest statement of it, and the one that NUTS samples.

A prior gives the slopes of the standardized covariates and the cuts, both in units of the latent
error. The likelihood sums over the true category, which the device hides.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from rrbayes.inference import nuts, pymc_slopes
from rrbayes.inference.basis import moments
from rrbayes.inference.estimates import Posterior
from rrbayes.ordinal import priors
from rrbayes.ordinal.likelihood import NOISE_SD, Responses
from rrbayes.ordinal.posterior import finite_moments
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior, Prior
from rrbayes.ordinal.scales import Anchors

type Tensor = Any

CDF = {"probit": pm.math.invprobit, "logit": pm.math.invlogit}
QUANTILE = {"probit": pm.math.probit, "logit": pm.math.logit}
LATENT_ERROR = {"probit": pm.Normal, "logit": pm.Logistic}
SMALL_FLOOR = 1e-6
"""Below this floor an answer's probability can be lost to rounding, so the model works in logs."""

_compiled: dict[tuple[Any, ...], Any] = {}


def build(data: Responses, prior: Prior) -> pm.Model:
    """The model. Its `terms` are the reported parameters, in the order of `scales.term_names`."""
    with pm.Model() as model:
        given = {name: pm.Data(name, value) for name, value in inputs(data, prior).items()}
        if isinstance(prior, PaperPrior):
            slopes, cuts = _paper_prior(prior, data)
        else:
            slopes, cuts = _default_prior(prior, data, given)

        distances = cuts[:, None] - given["x"] @ slopes  # one row per cut, one column per respondent
        log_chance = _log_chance if data.floor > SMALL_FLOOR else _log_chance_in_tails
        pm.Potential("answers", given["weights"] @ log_chance(distances, given["chances"], data.link))

        slopes = slopes / given["scale"]
        pm.Deterministic("terms", _reported(slopes, cuts + given["centre"] @ slopes, prior.anchors))
    return model


def inputs(data: Responses, prior: Prior) -> dict[str, np.ndarray]:
    """All that the model takes from a data set, so that another can be swapped in."""
    if isinstance(prior, PaperPrior):
        centre, covariance = moments(data.x, data.weights)
        scale, extra = np.sqrt(covariance.diagonal()), {}
    else:
        centre, scale = data.basis.centre, data.basis.scale
        root = np.linalg.inv(data.basis.to_slopes) / scale
        extra = {
            "correlation": root.T @ root,
            "per_sd": scale[:, None] * np.linalg.inv(prior.stated(data).to_standardized),
        }
    return {
        "x": (data.x - centre) / scale,
        "chances": np.ascontiguousarray(data.chances.T),
        "weights": data.weights.astype(float),
        "centre": centre,
        "scale": scale,
        **extra,
    }


def sample(
    data: Responses,
    prior: Prior,
    rng: np.random.Generator,
    watched: slice = slice(None),
    **run_options: Any,
) -> Posterior:
    scales = None if isinstance(prior, PaperPrior) else prior.stated(data).identity
    key = (prior, scales, data.link, data.covariates, data.categories, data.floor > SMALL_FLOOR)
    if key not in _compiled:
        _compiled[key] = nuts.compile_model(build(data, prior))
    # The compiler drops inputs that a model without covariates has no use for.
    kept = {variable.name for variable in _compiled[key].shared_var_keys}
    swapped = {name: value for name, value in inputs(data, prior).items() if name in kept}
    trace = nuts.run(_compiled[key], rng, swapped, **run_options)
    return nuts.posterior(trace, "terms", finite_moments(data, prior), watched)


def _default_prior(prior: DefaultPrior, data: Responses, given: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    noise = NOISE_SD[data.link]
    slopes = given["per_sd"] @ pymc_slopes.standardized(prior.stated(data))
    shares = pm.Dirichlet("shares", np.ones(data.categories))
    # The cuts divide the whole latent distribution, which the covariates widen, into those shares.
    widening = pt.sqrt(1 + slopes @ given["correlation"] @ slopes / noise**2)
    return slopes, widening * QUANTILE[data.link](shares.cumsum()[:-1])


def _paper_prior(prior: PaperPrior, data: Responses) -> tuple[Tensor, Tensor]:
    categories, (low, high) = data.categories, prior.anchors
    sd = prior.normal_sd(categories)

    # One scale is shared by all the slopes, and so is the Student-t's weight of tail.
    scale = sd if prior.family == "normal" else pm.Uniform("hyper", *prior.hyper_range, initval=1.0)
    if prior.family == "laplace" and prior.laplace == "rate":
        scale = 1 / scale
    df = 1 + pm.Exponential("extra_df", 1 / priors.MEAN_EXTRA_DF) if prior.family == "student_t" else 1
    slopes = pt.zeros(0)
    if data.covariates:
        slopes = pm.modelcontext(None).register_rv(
            pymc_slopes.centred(prior.family, scale, df, shape=data.covariates), "slopes"
        )

    # Chains start with no effects and the answers spread between the anchors.
    intercept = pm.Normal("intercept", prior.intercept_mean(categories), sd, initval=(low + high) / 2)
    smallest, largest = prior.sigma_range(categories)
    start = np.clip(high - low, 2 * smallest, largest / 2)
    sigma = pm.Uniform("sigma", smallest, largest, initval=start)

    inner = pt.zeros(0)
    if categories > 3:
        # Flat gaps keep the inner cuts in order between the anchors; the potential is their normal prior.
        gaps = pm.Dirichlet("gaps", np.ones(categories - 2))
        inner = low + (high - low) * gaps.cumsum()[:-1]
        pm.Potential("inner_cuts", pm.logp(pm.Normal.dist(prior.inner_cut_means(categories), sd), inner))
    cuts = pt.concatenate([[low], inner, [high]])
    return slopes / sigma, (cuts - intercept) / sigma


def _log_chance(distances: Tensor, chances: Tensor, link: str) -> Tensor:
    """The log of: the sum over categories of P(truth) P(answer | truth), with its terms gathered by cut."""
    at_or_below = CDF[link](distances)
    return pt.log(chances[-1] + ((chances[:-1] - chances[1:]) * at_or_below).sum(axis=0))


def _log_chance_in_tails(distances: Tensor, chances: Tensor, link: str) -> Tensor:
    """The same sum in logs, for devices under which an answer can be all but impossible."""

    def log_cdf(z: Tensor) -> Tensor:
        return pm.logcdf(LATENT_ERROR[link].dist(0, 1), z)

    # The error is symmetric, so each middle category is mirrored into the lower tail, where F is precise.
    lower = pt.minimum(distances[:-1], -distances[1:])
    upper = pt.minimum(distances[1:], -distances[:-1])
    middle = log_cdf(upper) + pt.log1mexp(log_cdf(lower) - log_cdf(upper))
    log_truths = pt.concatenate([log_cdf(distances[:1]), middle, log_cdf(-distances[-1:])])
    return pt.logsumexp(log_truths + pt.log(chances), axis=0)


def _reported(slopes: Tensor, cuts: Tensor, anchors: Anchors | None) -> Tensor:
    if anchors is None:
        return pt.concatenate([slopes, cuts])
    low, high = anchors
    sigma = (high - low) / (cuts[-1] - cuts[0])
    intercept = low - sigma * cuts[0]
    inner = intercept + sigma * cuts[1:-1]
    return pt.concatenate([[intercept], sigma * slopes, [low], inner, [high], [sigma]])
