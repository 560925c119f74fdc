"""`rb.fit_ordinal` with groups: beside clmm and nutpie, against long NUTS runs, and on large surveys."""

import numpy as np
import pandas as pd
from benchmarks.measuring import SHARED_DATA, accuracy, failures, figure, has_r_package, run_r, speeds, timed
from ordinal import grouped
from ordinal.examples import errors

import rrbayes as rb
from rrbayes.inference import progress, weighted
from rrbayes.ordinal import pymc_model

TEN_TERMS = {"sd": 0.7, "slopes": np.linspace(-0.4, 0.4, 10), "truthful": (0.6, 0.9)}
LARGE = {
    "20,000 rows, 4,000 groups, yes or no": {"rows": 20_000, "groups": 4000},
    "20,000 rows, 4,000 groups, 4 categories": {"rows": 20_000, "groups": 4000, "cuts": (-0.5, 0.3, 1)},
    "20,000 rows, 10 groups, 4 categories": {"rows": 20_000, "groups": 10, "cuts": (-0.5, 0.3, 1)},
    "200,000 rows, 40,000 groups, yes or no": {"rows": 200_000, "groups": 40_000},
}
LONG_RUN = {"chains": 4, "tune": 1000, "target_accept": 0.9, "cores": None}
LONG_DRAWS, LONG_WORK = (3000, 20_000), 1.2e7
"""Each chain's draws, within these limits, are that work over the number of rows."""


def run(quick):
    cases = grouped.public(SHARED_DATA) if SHARED_DATA.is_dir() else {}
    if not cases:
        print("Skipped: the R packages' data sets in ../shared/data are absent.")
    tables = {"groups_ml": _against_clmm(cases["Soup"])} if cases and has_r_package("ordinal") else {}
    cases |= {name: grouped.simulated(**design) for name, design in grouped.HARD.items()}
    large = {
        name: grouped.simulated(**TEN_TERMS | design)
        for name, design in list(LARGE.items())[: 1 if quick else None]
    }
    with progress.hidden():
        tables["groups_large"] = pd.DataFrame(
            {"Input": name, **_seconds(case)} for name, case in large.items()
        )
        tables["groups"] = pd.DataFrame(
            {"Data": name, **_against_nuts(case, quick)}
            for name, case in list(cases.items())[: 1 if quick else None]
        )
    return tables


def _timed_fits(case, method, count):
    def fit(seed):
        fitted = rb.fit_ordinal(**case, method=method, seed=seed)
        fitted.summary()
        return fitted

    return timed(fit, range(count))


def _against_clmm(case):
    (ours, fits), theirs = _timed_fits(case, "ml", 20), run_r("clmm.R", case["data"])
    difference = np.abs(fits[0].summary().estimate.to_numpy() - theirs.estimate).max()
    return pd.DataFrame(
        [{**speeds(ours, theirs.seconds[0], "ml", "clmm"), "Largest difference": f"{difference:.5f}"}]
    )


def _seconds(case):
    return {f"{method} (s)": figure(_timed_fits(case, method, 1)[0]) for method in ("ml", "bayes")}


def _against_nuts(case, quick):
    ours, fits = _timed_fits(case, "bayes", 2 if quick else 10)
    data, prior, rng = fits[0].answers.responses, fits[0].prior, np.random.default_rng(0)
    theirs, _ = timed(lambda _: pymc_model.sample(data, prior, rng).summary(), [0])
    settings = LONG_RUN | {"draws": int(np.clip(LONG_WORK / len(data.x), *LONG_DRAWS))}
    long = pymc_model.sample(data, prior, rng, **{} if quick else settings)
    exact, posteriors = weighted.describe(long.draws, long.weights), [fit.estimates for fit in fits]
    return {
        **speeds(ours, theirs),
        "bayes failed": failures(posteriors),
        **accuracy([errors(each, exact) for each in posteriors]),
        "NUTS size": f"{long.diagnostics['ess']:,.0f}",
    }
