"""Could one sample of covariates, kept for every replicate, have given a scenario's published figures?

Many samples are screened cheaply, and a short list more closely. The one whose intervals come nearest the
published lengths is then run under every prior, on replicates that had no part in choosing it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from rrbayes.papers import ordinal as paper
from rrbayes.papers import verdicts
from rrbayes.study import ordinal as study

SAMPLES, SHORT_LIST = 50, 8
SCREENING, CHOOSING, CONFIRMING = 20, 80, 280
"""Replicates, or all that the build has if that is fewer. The last are fresh."""


class Search(NamedTuple):
    lengths: pd.DataFrame
    """Each sample's average interval length when screened, under the normal prior, and its error."""
    chosen: int


@cache
def search(scenario: study.Scenario) -> Search:
    def lengths(sample: int, most: int) -> pd.DataFrame:
        kept = scenario.but(covariate_sample=sample, replicates=min(scenario.replicates, most))
        rows = study.fit(kept, study.Estimator())
        return pd.DataFrame((rows["upper"] - rows["lower"]).to_numpy().reshape(-1, len(scenario.slopes)))

    def distance(by_term: pd.DataFrame) -> float:
        means = by_term.mean().to_numpy()
        return float((np.log((means if len(target) > 1 else means.mean()) / target) ** 2).sum())

    target = _published_lengths(scenario)
    screened = {sample: lengths(sample, SCREENING) for sample in range(1, SAMPLES + 1)}
    listed = sorted(screened, key=lambda sample: distance(screened[sample]))[:SHORT_LIST]
    chosen = min(listed, key=lambda sample: distance(lengths(sample, CHOOSING)))
    table = {sample: each.mean(axis=1).agg(["mean", "sem"]) for sample, each in screened.items()}
    return Search(pd.DataFrame(table).T, chosen)


@cache
def fits(scenario: study.Scenario) -> dict[str, pd.DataFrame]:
    """The chosen sample's fresh replicates, by prior."""
    used, fresh = (min(scenario.replicates, most) for most in (CHOOSING, CONFIRMING))
    kept = scenario.but(covariate_sample=search(scenario).chosen, replicates=used + fresh)
    every = study.fit_each_prior(kept, study.Readings())
    return {prior: rows[rows["replicate"] >= used] for prior, rows in every.items()}


def _published_lengths(scenario: study.Scenario) -> np.ndarray:
    """Under the normal prior: each slope's where Table 6 gives them, and otherwise their average."""
    if paper.design(scenario) == paper.TABLE6_DESIGN:
        return verdicts.published("ordinal-table6").query("estimator == 'normal'")["length"].to_numpy()
    return np.array([paper.published_length(scenario)])
