"""The same model under other priors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rrbayes.inference import weighted
from rrbayes.inference.estimates import Posterior
from rrbayes.inference.progress import hidden, track
from rrbayes.inference.slope_prior import FAMILIES
from rrbayes.ordinal import posterior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior, Prior
from rrbayes.survey import probabilities
from rrbayes.survey.uncertainty import Uncertainty

RESCALING = 2.5


def table(
    own: Posterior, names: list[str], data: Responses, prior: Prior, rng: np.random.Generator
) -> pd.DataFrame:
    """`names` are those of the terms, and then of the prevalences."""
    family = prior.family if isinstance(prior.family, str) else None
    priors = {f"{family or 'given'} (this fit)": prior} | _others(prior, family)
    found = weighted.describe(own.draws, own.weights)
    tables: dict[str, pd.DataFrame] = {}
    for name in track(list(priors), "Refitting"):
        with hidden():
            fit = posterior.sample(data, priors[name], rng) if tables else own
            shares = probabilities.prevalence(Uncertainty.of(fit, data, prior.anchors), rng)
        terms = np.transpose([fit.summary()[column] for column in ("estimate", "lower", "upper")])
        rows = pd.DataFrame(np.vstack([terms, shares[:, [0, 2, 3]]]), names, ["estimate", "lower", "upper"])
        if not tables:
            centre, spread = rows["estimate"], np.r_[found["spread"], shares[:, 1]]
        shift = weighted.in_spreads((rows["estimate"] - centre).to_numpy(), spread)
        tables[name] = rows.assign(shift=shift, failed=bool(fit.diagnostics["failed"]))
    return pd.concat(tables, names=["prior", "term"])


def _others(prior: Prior, family: str | None) -> dict[str, Prior]:
    """`family` is the prior's, or None for a SciPy distribution."""
    others: dict[str, Prior] = {}
    if family:
        others = {other: replace(prior, family=other) for other in FAMILIES if other != family}
    if isinstance(prior, DefaultPrior):
        others["narrower"] = replace(prior, scale=prior.scale / RESCALING)
        others["wider"] = replace(prior, scale=prior.scale * RESCALING)
    if isinstance(prior, PaperPrior) or not prior.adapts:
        others["default"] = DefaultPrior(family or "normal", anchors=prior.anchors)
    return others
