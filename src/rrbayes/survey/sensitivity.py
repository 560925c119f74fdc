"""The same model under other priors."""

import numpy as np
import pandas as pd

from rrbayes.inference import weighted
from rrbayes.inference.estimates import Posterior
from rrbayes.inference.progress import hidden, track
from rrbayes.ordinal import posterior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.target import Prior
from rrbayes.survey import probabilities
from rrbayes.survey.uncertainty import Uncertainty


def table(
    own: Posterior, names: list[str], data: Responses, prior: Prior, rng: np.random.Generator
) -> pd.DataFrame:
    """`names` are those of the terms, and then of the prevalences."""
    priors = prior.alternatives(data)
    found = weighted.describe(own.draws, own.weights)
    tables: dict[str, pd.DataFrame] = {}
    for name in track(list(priors), "Refitting"):
        with hidden():
            fit = posterior.sample(data, priors[name], rng) if tables else own
            shares = probabilities.prevalence(Uncertainty.of(fit, data), rng)
        terms = np.transpose([fit.summary()[column] for column in ("estimate", "lower", "upper")])
        rows = pd.DataFrame(np.vstack([terms, shares[:, [0, 2, 3]]]), names, ["estimate", "lower", "upper"])
        if not tables:
            centre, spread = rows["estimate"], np.r_[found["spread"], shares[:, 1]]
        shift = weighted.in_spreads((rows["estimate"] - centre).to_numpy(), spread)
        tables[name] = rows.assign(shift=shift, failed=bool(fit.diagnostics["failed"]))
    return pd.concat(tables, names=["prior", "term"])
