"""The slope's posterior on a dense grid, for one covariate with a positive slope and three categories.

It shares only the likelihood and the slope's prior density with the sampler: no coordinates or Jacobians.
"""

import numpy as np
from scipy import stats

from rrbayes.ordinal import kernel
from rrbayes.ordinal.priors import FAMILIES, PaperPrior


def slope_posteriors(data, anchors, sizes=(90, 220, 32)):
    """For each family of the paper's priors, the slope's summaries."""
    stretch = np.linspace(-4, 4, sizes[0])
    intercepts = np.mean(anchors) + 0.4 * np.sinh(stretch)
    # Cells are narrow where the bulk is, and widen towards the far tail.
    edges = 3 * np.exp(0.5 * np.sinh(np.linspace(-2.2, 3.7, sizes[1] + 1)))
    sigma_edges = np.geomspace(0.003 + 0.2, 30 + 0.2, sizes[2] + 1) - 0.2
    slopes, sigmas = (np.sqrt(e[1:] * e[:-1]) for e in (edges, sigma_edges))
    a, b, sigma = (axis.ravel() for axis in np.meshgrid(intercepts, slopes, sigmas, indexing="ij"))

    log_likelihood = kernel.log_likelihoods(data, (b / sigma)[None], (np.c_[list(anchors)] - a) / sigma)
    likelihood = np.exp(log_likelihood - log_likelihood.max()).reshape(sizes)
    intercept_mass = stats.norm.pdf(intercepts, 2, 3) * np.cosh(stretch)
    marginal = np.einsum("abs,a,s->b", likelihood, intercept_mass, np.diff(sigma_edges)) * np.diff(edges)

    unit, results = data.x.std(ddof=1), {}
    for family in FAMILIES:
        mass = marginal * np.exp(PaperPrior(family, anchors).log_slope_density(slopes[None], 3))
        below = np.r_[0, mass.cumsum()] / mass.sum()
        levels = np.r_[0.025, 0.16, 0.5, 0.84, 0.975, 0.0005 + 0.999 * (np.arange(50_000) + 0.5) / 50_000]
        quantiles = np.interp(levels, below, edges) / unit
        results[family] = {
            "lower": quantiles[0],
            "median": quantiles[2],
            "upper": quantiles[4],
            "spread": (quantiles[3] - quantiles[1]) / 2,
            "trimmed_mean": quantiles[5:].mean(),
            "mean": mass @ slopes / mass.sum() / unit,
        }
    return results
