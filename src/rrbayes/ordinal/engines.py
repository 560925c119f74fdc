"""Choosing the engine that fits an ordinal model."""

import sys
from functools import partial
from typing import Any

import numpy as np

from rrbayes.inference import handover
from rrbayes.inference.estimates import Posterior
from rrbayes.ordinal import posterior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import Prior


def sample(
    data: Responses, prior: Prior, method: str, draws: int | None, rng: np.random.Generator
) -> tuple[Posterior, str, list[str]]:
    """As `handover.sample`."""
    return handover.sample(
        method, draws, partial(posterior.sample, data, prior, rng), partial(_nuts, data, prior, rng)
    )


def _nuts(data: Responses, prior: Prior, rng: np.random.Generator, **settings: Any) -> Posterior:
    watched = sys.stderr.isatty()
    if watched:
        print("Compiling the model for NUTS ...", file=sys.stderr)
    from rrbayes.ordinal import pymc_model

    return pymc_model.sample(data, prior, rng, progress_bar=watched, **settings)
