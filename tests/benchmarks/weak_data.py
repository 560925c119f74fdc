"""Passed fits against a dense grid, on weak surveys with one covariate."""

import joblib
import numpy as np
import pandas as pd
from benchmarks.measuring import accuracy
from ordinal.examples import errors, weak_binary, worst
from ordinal.grid import binary_posteriors

from rrbayes.ordinal import posterior
from rrbayes.ordinal.priors import DefaultPrior

PRIORS = {None: DefaultPrior(), 5.0: DefaultPrior(scale=5.0, adapts=False)}


def run(quick):
    results = joblib.Parallel(-1)(map(joblib.delayed(_errors), range(4 if quick else 400)))
    rows = []
    for scale in PRIORS:
        passed = [result[scale] for result in results if result[scale] is not None]
        broken = sum(each["centre"] > 0.15 or each["end"] > 0.5 for each in map(worst, passed))
        name = "default" if scale is None else f"`prior_scale={scale:g}`"
        counts = {"Passed": f"{len(passed)} of {len(results)}", "Passed but outside the standard": broken}
        rows.append({"Prior": name, **counts, **accuracy(passed)})
    return {"weak_data": pd.DataFrame(rows)}


def _errors(seed):
    data, found = weak_binary(seed), {}
    for scale, exact in binary_posteriors(data).items():
        drawn = posterior.sample(data, PRIORS[scale], np.random.default_rng(seed))
        found[scale] = None if drawn.diagnostics["failed"] else errors(drawn, exact)
    return found
