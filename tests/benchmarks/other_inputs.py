"""Inputs that the papers do not use, under the default priors: speed beside nutpie, and error."""

import numpy as np
import pandas as pd
from benchmarks.measuring import accuracy, failures, speeds, time_sampler
from ordinal.examples import errors, long_run, simulated

from rrbayes.ordinal import posterior, pymc_model
from rrbayes.ordinal.priors import DefaultPrior, MixedPrior
from rrbayes.study import mixed

DESIGNS = {
    "n = 40": {"n": 40},
    "n = 5,000": {"n": 5000},
    "Zero slope": {"slopes": (0,)},
    "g = 0.3": {"g": 0.3},
    "7 categories": {"cuts": np.linspace(-2, 2, 6)},
    "6 covariates": {"slopes": (1, -0.5, 0.5, 0.3, 0, 0)},
}


def run(quick):
    count, rows = 2 if quick else 20, []
    for name, design in DESIGNS.items():
        datasets = [simulated(seed, **{"n": 300, **design}) for seed in range(count)]
        rows.append(_compare(name, posterior.sample, pymc_model.sample, datasets, DefaultPrior()))
    datasets = [mixed.Scenario(groups=300).responses(index) for index in range(count)]
    rows.append(_compare("300 groups", posterior.sample, pymc_model.sample, datasets, MixedPrior()))
    return {"other_inputs": pd.DataFrame(rows)}


def _compare(name, fast, nuts, datasets, prior):
    ours, posteriors = time_sampler(fast, datasets, prior)
    theirs = time_sampler(nuts, datasets[:1], prior)[0]
    tables = [
        errors(drawn, long_run(fast, data, prior)) for drawn, data in zip(posteriors, datasets, strict=True)
    ]
    return {"Input": name, **speeds(ours, theirs), "bayes failed": failures(posteriors), **accuracy(tables)}
