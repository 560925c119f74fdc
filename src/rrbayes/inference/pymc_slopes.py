"""The slopes' prior in PyMC, for either model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import special

from rrbayes.inference import slope_prior
from rrbayes.inference.slope_prior import StatedPrior

type Tensor = Any

NORMAL_SCORES = np.linspace(-6, 6, 2401)


def standardized(stated: StatedPrior) -> Tensor:
    prior, count = stated.prior, len(stated.to_standardized)
    if count == 0:
        return pt.zeros(0)
    if not prior.is_named:
        # PyMC cannot call SciPy, so standard normals go through a table of the distribution's quantiles.
        quantiles = prior.quantiles(special.ndtr(NORMAL_SCORES))
        return pt.interp(pm.Normal("scores", 0, 1, shape=count), NORMAL_SCORES, quantiles)
    growth = 1
    if prior.adapts:
        growth = pm.Uniform("growth", 1, slope_prior.MAX_GROWTH, initval=1.5)
        pm.Potential("pareto", pm.logp(pm.Pareto.dist(slope_prior.growth_tail(count), 1), growth))
    df = slope_prior.DF.get(prior.family)
    slopes = pm.Flat("slopes", shape=count)
    parts = [
        np.log(chance) + pm.logp(centred(prior.family, growth * scale, df), slopes)
        for scale, chance in zip(np.array(stated.scales)[stated.kinds].T, stated.chances, strict=True)
    ]
    pm.Potential("slope_prior", pt.logsumexp(pt.stack(parts), axis=0))
    return slopes


def centred(family: slope_prior.Family, scale: Tensor, df: Tensor, **options: Any) -> Tensor:
    """A distribution of the family, about zero."""
    if family == "normal":
        return pm.Normal.dist(0, scale, **options)
    if family == "laplace":
        return pm.Laplace.dist(0, scale, **options)
    if family == "cauchy":
        return pm.Cauchy.dist(0, scale, **options)
    return pm.StudentT.dist(nu=df, mu=0, sigma=scale, **options)
