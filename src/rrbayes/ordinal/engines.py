"""Choosing the engine that fits an ordinal model."""

import sys
from functools import partial

import numpy as np

from rrbayes.inference import handover
from rrbayes.inference.estimates import Posterior
from rrbayes.ordinal import posterior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import Prior

MAX_IMPORTANCE_PARAMETERS = 40


def sample(
    data: Responses, prior: Prior, method: str, rng: np.random.Generator, rescue: bool = True
) -> tuple[Posterior, str, list[str]]:
    """As `handover.sample`."""
    too_wide = data.covariates + data.categories - 1 > MAX_IMPORTANCE_PARAMETERS
    fast, nuts = partial(posterior.sample, data, prior, rng), partial(_nuts, data, prior, rng)
    return handover.sample(method, fast, nuts, too_wide, rescue)


def _nuts(data: Responses, prior: Prior, rng: np.random.Generator) -> Posterior:
    watched = sys.stderr.isatty()
    if watched:
        print("Compiling the model for NUTS ...", file=sys.stderr)
    from rrbayes.ordinal import pymc_model

    return pymc_model.sample(data, prior, rng, progress_bar=watched)
