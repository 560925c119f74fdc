"""The mixed logit over the paper's 12 scenarios: bayes against nutpie, and ML against lme4."""

import numpy as np
import pandas as pd
from benchmarks.measuring import accuracy, has_r_package, run_r, speeds, time_sampler, timed
from ordinal.examples import REFERENCE, errors

from rrbayes.ordinal import ml, posterior, pymc_model
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LOGIT
from rrbayes.ordinal.priors import MixedPrior
from rrbayes.papers import mixed as paper
from rrbayes.study.run import Run

ENGINES = {"bayes": posterior.sample_for_study, "nutpie": pymc_model.sample}
PRIOR = MixedPrior(True, GroupSdPrior("uniform"))
SLOPE_AND_SIGMA = slice(1, 3)


def run(quick):
    scenarios = paper.scenarios(Run())[: 1 if quick else None]
    counts = {"bayes": 5 if quick else 100, "nutpie": 1 if quick else 3}
    seconds = [
        [
            time_sampler(sample, map(scenario.responses, range(counts[engine])), PRIOR, SLOPE_AND_SIGMA)[0]
            for engine, sample in ENGINES.items()
        ]
        for scenario in scenarios
    ]
    tables = {
        "mixed": _table(scenarios, seconds, "bayes", "nutpie"),
        "mixed_errors": _against_reference(quick),
    }
    if has_r_package("lme4"):
        tables["mixed_ml"] = _against_lme4(scenarios, 2 if quick else 8)
    return tables


def _table(scenarios, seconds, engine, peer):
    labels, seconds = [*map(paper.label, scenarios), "Mean"], [*seconds, np.mean(seconds, axis=0)]
    return pd.DataFrame(
        {"Scenario": label, **speeds(*pair, engine, peer)}
        for label, pair in zip(labels, seconds, strict=True)
    )


def _grouped(table):
    x, chances = table.x.to_numpy(float)[:, None], np.eye(2)[table.y.to_numpy()]
    return Responses(x, chances, np.ones(len(table)), LOGIT, pd.factorize(table.group)[0])


def _against_reference(quick):
    files = list(pd.read_csv(REFERENCE / "mixed.csv").groupby("file"))[: 1 if quick else None]
    cases = [(_grouped(pd.read_csv(REFERENCE / "mixed" / file)), exact) for file, exact in files]
    rng, rows = np.random.default_rng(0), []
    for engine, sample in ENGINES.items():
        tables = [errors(sample(data, PRIOR, rng, SLOPE_AND_SIGMA), exact) for data, exact in cases]
        rows.append({"Engine": engine, "Fits": len(cases), **accuracy(tables)})
    return pd.DataFrame(rows)


def _against_lme4(scenarios, count):
    tables = [scenario.dataset(index) for scenario in scenarios for index in range(count)]
    peer = run_r("glmer.R", pd.concat(table.assign(dataset=number) for number, table in enumerate(tables)))
    seconds, differences = [], []
    for first in range(0, len(tables), count):
        ours, fits = timed(
            lambda table: ml.maximum(_grouped(table), PRIOR.reporting).summary(),
            tables[first : first + count],
        )
        theirs = peer[first : first + count]
        seconds.append((ours, theirs.seconds.mean()))
        # A separated data set has no estimate to compare.
        found = np.array([fit["estimate"][SLOPE_AND_SIGMA] for fit in fits])
        differences.append(np.nanmax(np.abs(found - theirs[["slope", "sigma"]].to_numpy())))
    column = [f"{difference:.5f}" for difference in [*differences, max(differences)]]
    return _table(scenarios, seconds, "ml", "glmer").assign(**{"Largest difference": column})
