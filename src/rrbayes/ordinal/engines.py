"""Choosing the engine that fits an ordinal model."""

import sys

import numpy as np

from rrbayes.inference.estimates import Posterior
from rrbayes.ordinal import posterior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import Prior

MAX_IMPORTANCE_PARAMETERS = 40


def sample(
    data: Responses, prior: Prior, method: str, rng: np.random.Generator, rescue: bool = True
) -> tuple[Posterior, str, list[str]]:
    """The posterior, the method that gave it, and a note if that is not the method asked for.

    With `rescue`, NUTS is tried where importance sampling fails.
    """
    if method == "nuts":
        return _nuts(data, prior, rng), method, []
    parameters = data.covariates + data.categories - 1
    if parameters > MAX_IMPORTANCE_PARAMETERS:
        note = f"NUTS was used, as {parameters} parameters are too many for importance sampling."
        return _nuts(data, prior, rng), "nuts", [note]
    fast = posterior.sample(data, prior, rng)
    if rescue and fast.diagnostics["failed"]:
        slow = _nuts(data, prior, rng)
        better = slow.diagnostics["r_hat"] < 1.05 and slow.diagnostics["ess"] > fast.diagnostics["ess"]
        if better or not slow.diagnostics["failed"]:
            return slow, "nuts", ["NUTS was used, as importance sampling failed its diagnostics."]
    return fast, method, []


def _nuts(data: Responses, prior: Prior, rng: np.random.Generator) -> Posterior:
    watched = sys.stderr.isatty()
    if watched:
        print("Compiling the model for NUTS ...", file=sys.stderr)
    from rrbayes.ordinal import pymc_model

    return pymc_model.sample(data, prior, rng, progress_bar=watched)
