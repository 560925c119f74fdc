"""The random-intercept logit in PyMC: the plainest statement of it, and the one that NUTS samples.

Unlike the fast engine, it samples each group's intercept: its log odds at its own mean covariates. The
centred form samples these directly, which suits groups that are large or far apart. The non-centred form
samples standard normals and multiplies by sigma, which suits the rest.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from rrbayes.inference import nuts, pymc_slopes
from rrbayes.inference.estimates import Posterior
from rrbayes.mixed.likelihood import Groups
from rrbayes.mixed.posterior import finite_moments
from rrbayes.mixed.priors import MAX_SIGMA, SIGMA_SCALE, MixedPrior, SigmaFamily

type Tensor = Any

_compiled: dict[tuple[Any, ...], Any] = {}


def build(data: Groups, prior: MixedPrior, centred: bool = False) -> pm.Model:
    """The model. Its `terms` are the coefficients of the columns of x, then sigma."""
    groups = int(data.copies.sum())
    with pm.Model() as model:
        given = {name: pm.Data(name, value) for name, value in inputs(data, prior).items()}

        if prior.paper:
            # NUTS moves the coefficients of the whitened covariates, which are nearly uncorrelated.
            whitened = pm.Flat("whitened", shape=data.coefficients)
            pm.Potential("prior", pm.logp(pm.Normal.dist(0, 1), given["to_prior"] @ whitened))
        else:
            intercept = (
                [pm.Normal("intercept", 0, 1, shape=1)] if len(data.slopes) < data.coefficients else []
            )
            whitened = given["from_prior"] @ pt.concatenate(
                [*intercept, pymc_slopes.standardized(prior.stated(data))]
            )

        sigma = _sigma(prior.sigma)
        expected = given["group_means"] @ whitened
        if centred:
            intercepts = pm.Normal("intercepts", expected, sigma, shape=groups)
        else:
            intercepts = expected + sigma * pm.Normal("standard_effects", 0, 1, shape=groups)

        # The binomial, less its coefficient. pm.Binomial would work that out again at every step.
        log_odds = intercepts[given["group"]] + given["deviations"] @ whitened
        pm.Potential("outcomes", given["successes"] * log_odds - given["trials"] * pt.softplus(log_odds))

        pm.Deterministic("terms", pt.concatenate([given["from_whitened"] @ whitened, [sigma]]))
    return model


def inputs(data: Groups, prior: MixedPrior) -> dict[str, np.ndarray]:
    """All that the model takes from a data set, so that another can be swapped in."""
    # Groups that look alike still have an intercept each.
    originals = np.repeat(np.arange(len(data.copies)), data.copies.astype(int))
    rows = np.concatenate([np.arange(data.starts[group], data.starts[group + 1]) for group in originals])
    group = np.repeat(np.arange(len(originals), dtype=np.int32), np.diff(data.starts)[originals])
    sums = np.add.reduceat(data.trials[:, None] * data.whitened, data.starts[:-1])
    means = (sums / data.totals[1][:, None])[originals]
    to_prior = prior.to_unit_normal(data) @ data.from_whitened
    if not prior.paper:
        slopes = prior.stated(data).to_standardized @ data.from_whitened[data.slopes]
        to_prior = np.vstack([to_prior, slopes])
    return {
        "group_means": means,
        "deviations": data.whitened[rows] - means[group],
        "successes": data.successes[rows],
        "trials": data.trials[rows],
        "group": group,
        **({"to_prior": to_prior} if prior.paper else {"from_prior": np.linalg.inv(to_prior)}),
        "from_whitened": data.from_whitened,
    }


def sample(
    data: Groups,
    prior: MixedPrior,
    rng: np.random.Generator,
    watched: slice = slice(None),
    centred: bool = False,
    **run_options: Any,
) -> Posterior:
    key = (
        prior,
        prior.stated(data).identity,
        len(data.slopes),
        centred,
        data.coefficients,
        int(data.copies.sum()),
    )
    if key not in _compiled:
        _compiled[key] = nuts.compile_model(build(data, prior, centred))
    trace = nuts.run(_compiled[key], rng, inputs(data, prior), **run_options)
    return nuts.posterior(trace, "terms", finite_moments(data, prior), watched)


def _sigma(family: SigmaFamily) -> Tensor:
    if family == "half_normal":
        return pm.HalfNormal("sigma", SIGMA_SCALE)  # its mass beyond MAX_SIGMA is 1e-243
    sigma = pm.Uniform("sigma", 0, MAX_SIGMA, initval=1.0)
    if family == "half_cauchy":
        pm.Potential("half_cauchy", pm.logp(pm.HalfCauchy.dist(SIGMA_SCALE), sigma))
    return sigma
