"""A fitted random-intercept logit, and what its reader must be told."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.mixed.likelihood import Groups
from rrbayes.mixed.priors import MAX_SIGMA, MixedPrior
from rrbayes.survey.notes import sampling_notes
from rrbayes.survey.summary import Fit


@dataclass(repr=False, eq=False)
class MixedFit(Fit):
    groups: int
    prior: str
    """In words."""

    def facts(self) -> dict[str, str]:
        facts = ({} if self.method == "ml" else {"Prior": self.prior}) | super().facts()
        return facts | {"Rows": f"{facts['Rows']}; {self.groups:,} groups"}

    def geweke(self) -> pd.DataFrame:
        """Geweke's z for each term and chain: the mean of the first 10% of draws against the last 50%."""
        if not isinstance(self.estimates, Posterior) or self.estimates.trace is None:
            raise ValueError(f"geweke() needs chains, but method is {self.method!r}. Fit with method='nuts'.")
        from rrbayes.inference import nuts

        scores = nuts.geweke(self.estimates.trace, "terms").T
        return pd.DataFrame(scores, pd.Index(self.terms, name="term")).rename_axis(columns="chain")


def data_notes(data: Groups, terms: list[str]) -> list[str]:
    notes = []
    if not data.successes.any() or (data.successes == data.trials).all():
        notes.append("The outcome is constant, so the data cannot say what changes it.")
    outlying = [terms[column] for column in data.slopes[data.basis.outlying]]
    if outlying:
        notes.append(f"Far outliers in {', '.join(outlying)} can decide the estimates: check those values.")
    return notes


def maximum_notes(maximum: Maximum, terms: list[str]) -> list[str]:
    notes = []
    if not maximum.finite.all():
        notes.append(
            f"No finite estimate exists for {', '.join(compress(terms, ~maximum.finite))}: the covariates or "
            "the groups separate the outcomes, so the likelihood never peaks. Intervals with no sd are "
            "profile-likelihood ones. Method 'bayes' gives finite estimates."
        )
    if maximum.diagnostics["zero_variance"]:
        notes.append(
            "The estimate of sigma is 0: the groups differ no more than chance would make them. Its "
            "interval is a profile-likelihood one."
        )
    return notes


def posterior_notes(posterior: Posterior, terms: list[str], prior: MixedPrior, data: Groups) -> list[str]:
    notes = sampling_notes(
        terms,
        slice(data.coefficients - len(data.slopes), -1),
        posterior,
        prior.log_density(posterior.draws, data),
    )
    # A bound has no slope, so `sampling_notes` cannot see it at work.
    if np.sum(posterior.weights, where=posterior.draws[-1] > MAX_SIGMA / 2) > 0.025:
        notes.append(f"The prior's bound of {MAX_SIGMA:g}, not the data, decides how large sigma can be.")
    if posterior.diagnostics["failed"] and posterior.trace is not None:
        notes.append("The other value of centred may suit NUTS better.")
    return notes
