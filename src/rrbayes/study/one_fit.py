"""The parameters of the notebooks that fit one data set by hand, and their check of the fast engine."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from rrbayes import defaults
from rrbayes.inference import weighted
from rrbayes.inference.slope_prior import Family
from rrbayes.ordinal.group_sd import SdFamily
from rrbayes.study import mixed, ordinal
from rrbayes.study.parameters import Numbers, Parameters
from rrbayes.survey.summary import Fit

LEVELS = {"lower": (1 - weighted.LEVEL) / 2, "estimate": 0.5, "upper": (1 + weighted.LEVEL) / 2}


class Chains(Parameters):
    seed: int = Field(defaults.SEED, ge=0)
    draws: int = Field(1000, ge=100, le=100_000)


class Ordinal(Chains, ordinal.Design):
    n: int = Field(450, ge=10, le=100_000)
    thresholds: Numbers = Field((2.6, 5.0, 6.7), max_length=19)
    prior: Family = "laplace"


class Mixed(Chains, mixed.Design):
    groups: int = Field(30, ge=2, le=10_000)
    size: int = Field(10, ge=2, le=10_000)
    prior: SdFamily = "uniform"


def beside(chains: dict[str, Any], fit: Fit) -> pd.DataFrame:
    """Each term's median and 95% interval by both engines, and their gap in Monte Carlo errors.

    `chains` holds NUTS's draws of each term, by chain and step.
    """
    import arviz as az

    fast, rows = fit.summary(), {}
    # The fast engine's error, as that of so many independent draws from a normal posterior.
    unit = (fast["upper"] - fast["lower"]) / (2 * weighted.WALD_MULTIPLE * np.sqrt(fit.diagnostics["ess"]))
    for term, draws in chains.items():
        for name, level in LEVELS.items():
            nuts, own = np.quantile(draws, level), fast.loc[term, name]
            errors = (
                az.mcse(np.asarray(draws), method="quantile", prob=level),
                unit[term] * (1.25 if level == 0.5 else 2.7),
            )
            rows[term, f"{level:.1%}"] = {
                "NUTS": nuts,
                "fast engine": own,
                "gap": (own - nuts) / np.hypot(*errors),
            }
    return pd.DataFrame(rows).T.rename_axis(["term", "quantile"])
