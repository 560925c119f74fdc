"""The priors in PyMC. Each gives the slopes of the standardized covariates, and the other parameters."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from rrbayes.inference import pymc_slopes
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import DefaultPrior, MixedPrior, PaperPrior, mixed, paper
from rrbayes.ordinal.target import Prior

type Tensor = Any


def parameters(prior: Any, data: Responses, given: dict[str, Tensor]) -> Blocks:
    forms: dict[type, Any] = {DefaultPrior: _default, PaperPrior: _paper, MixedPrior: _mixed}
    slopes, cuts, group_sd = forms[type(prior)](prior, data, given)
    evasion: Tensor = pt.zeros(0) if data.evaded is None else pm.Beta("evasion", 1, prior.obedience, shape=1)
    return Blocks(slopes, cuts, group_sd, evasion)


def inputs(prior: Prior, data: Responses) -> dict[str, np.ndarray]:
    """How the prior standardizes the covariates, and all else that it takes from a data set."""
    if not isinstance(prior, DefaultPrior | MixedPrior):
        return {"centre": data.moments[0], "scale": np.sqrt(data.moments[1].diagonal())}
    scale = data.basis.scale
    root = np.linalg.inv(data.basis.to_slopes) / scale
    return {
        "centre": data.basis.centre,
        "scale": scale,
        "correlation": root.T @ root,
        "from_whitened": scale[:, None] * data.basis.to_slopes,
        "per_sd": scale[:, None] * np.linalg.inv(prior.stated(data).to_standardized),
    }


def _default(prior: DefaultPrior, data: Responses, given: dict[str, Tensor]) -> tuple[Tensor, ...]:
    slopes = given["per_sd"] @ pymc_slopes.standardized(prior.stated(data))
    shares = pm.Dirichlet("shares", np.ones(data.categories))
    group_sd = pt.zeros(0) if data.groups is None else _group_sd(prior.group_sd, data)
    # The cuts divide the whole latent distribution, which covariates and groups widen, into those shares.
    variance = slopes @ given["correlation"] @ slopes + (group_sd**2).sum()
    widening = pt.sqrt(1 + variance / data.link.noise_sd**2)
    quantile = pm.math.logit if data.link.is_logit else pm.math.probit
    return slopes, widening * quantile(shares.cumsum()[:-1]), group_sd


def _mixed(prior: MixedPrior, data: Responses, given: dict[str, Tensor]) -> tuple[Tensor, ...]:
    cuts = pt.zeros(0) if data.through_origin else pm.Flat("cuts", shape=1)
    if prior.paper:
        # NUTS moves the coefficients of the whitened covariates, which are nearly uncorrelated.
        whitened = pm.Flat("whitened", shape=data.covariates) if data.covariates else pt.zeros(0)
        slopes = given["from_whitened"] @ whitened
        raw = slopes / given["scale"]
        normals = pt.concatenate([raw, cuts + given["centre"] @ raw]) / mixed.PAPER_SD
    else:
        slopes = given["per_sd"] @ pymc_slopes.standardized(prior.stated(data))
        normals = cuts / mixed.INTERCEPT_SD
    pm.Potential("normals", pm.logp(pm.Normal.dist(0, 1), normals))
    return slopes, cuts, _group_sd(prior.group_sd, data)


def _group_sd(prior: GroupSdPrior, data: Responses) -> Tensor:
    scale = prior.scale * data.link.noise_sd
    if prior.family == "half_normal":
        return pm.HalfNormal("group_sd", scale, shape=1)  # its mass beyond the bound is negligible
    largest = prior.largest * data.link.noise_sd
    sd = pm.Uniform("group_sd", 0, largest, shape=1, initval=[min(1.0, largest / 2)])
    if prior.family == "half_cauchy":
        pm.Potential("half_cauchy", pm.logp(pm.HalfCauchy.dist(scale), sd))
    return sd


def _paper(prior: PaperPrior, data: Responses, given: dict[str, Tensor]) -> tuple[Tensor, ...]:
    categories, (low, high) = data.categories, prior.anchors
    sd = prior.normal_sd(categories)

    # One scale is shared by all the slopes, and so is the Student-t's weight of tail.
    scale = prior.scale or sd
    if prior.family != "normal" and not prior.scale:
        scale = pm.Uniform("hyper", *prior.hyper_range, initval=1.0)
        scale = 1 / scale if prior.family == "laplace" and prior.laplace == "rate" else scale
    df = 1 + pm.Exponential("extra_df", 1 / paper.MEAN_EXTRA_DF) if prior.family == "student_t" else 1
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
    if prior.sigma_prior == "log_uniform":
        pm.Potential("sigma_prior", -pt.log(sigma))
    elif prior.sigma_prior != "uniform":
        half = pm.HalfCauchy if prior.sigma_prior == "half_cauchy" else pm.HalfNormal
        pm.Potential("sigma_prior", pm.logp(half.dist(prior.sigma_scale(categories)), sigma))

    inner = pt.zeros(0)
    if categories > 3:
        # Flat gaps keep the inner cuts in order between the anchors; the potential is their normal prior.
        gaps = pm.Dirichlet("gaps", np.ones(categories - 2))
        inner = low + (high - low) * gaps.cumsum()[:-1]
        pm.Potential("inner_cuts", pm.logp(pm.Normal.dist(prior.inner_cut_means(categories), sd), inner))
    cuts = pt.concatenate([[low], inner, [high]])
    return slopes / sigma, (cuts - intercept) / sigma, pt.zeros(0)
