"""The choice between maximum likelihood, the fast engine and NUTS."""

import sys
from functools import partial
from typing import Any

import numpy as np

from rrbayes.inference import handover
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.ordinal import design_based, ml, posterior, search
from rrbayes.ordinal.group_kernel import Guide
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.target import Prior

METHODS = {"bayes": "importance sampling", "nuts": "NUTS", "ml": "maximum likelihood"}


def estimate(
    data: Responses,
    prior: Prior,
    method: str,
    rng: np.random.Generator,
    draws: int | None = None,
    centred: bool | None = None,
    watched: slice | None = None,
) -> tuple[Maximum | Posterior, str]:
    """The estimates, and the method that gave them, which need not be the one asked for.

    Maximum likelihood takes only the scale from `prior`. `centred` is for NUTS, with groups.

    A study averages over many fits and has `watched` terms alone described, so each fit is a lighter one:
    no search for other modes, shorter chains, and no second engine.
    """
    if method == "ml":
        return ml.maximum(data, prior.reporting, watched or slice(None)), method
    if watched is None:
        fast, nuts = partial(posterior.sample, data, prior, rng), partial(_nuts, data, prior, rng, centred)
        return handover.sample(method, draws, fast, nuts)
    if method == "bayes":
        return posterior.sample_for_study(data, prior, rng, watched), method
    from rrbayes.ordinal import pymc_model

    return pymc_model.sample(data, prior, rng, watched), method


def _nuts(
    data: Responses, prior: Prior, rng: np.random.Generator, centred: bool | None, **settings: Any
) -> Posterior:
    if data.clusters:
        tempered = partial(_nuts, prior=prior, rng=rng, centred=centred, **settings)
        return design_based.pseudo_posterior(tempered, data, prior.reporting)
    on_terminal = sys.stderr.isatty()
    if on_terminal:
        print("Compiling the model for NUTS ...", file=sys.stderr)
    from rrbayes.inference import nuts
    from rrbayes.ordinal import pymc_model

    if centred is None and data.groups is not None:
        # Centring pays once the data can tell the groups' intercepts apart.
        near = search.unpack(search.penalized_peak(data).point, data)
        centred = abs(near.group_sd[0]) > 3 * Guide.near(near, data).resolution
    drawn = pymc_model.sample(data, prior, rng, centred=bool(centred), progress_bar=on_terminal, **settings)
    drawn.diagnostics["geweke"] = float(np.nanmax(np.abs(nuts.geweke(drawn.by_chain))))
    return drawn
