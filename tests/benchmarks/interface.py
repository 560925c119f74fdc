"""`rb.fit_ordinal` on one small data set, warm, with its formula and summary, against nutpie."""

import pandas as pd
from benchmarks.measuring import speeds, time_sampler, timed

import rrbayes as rb
from rrbayes.ordinal import pymc_model
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior
from rrbayes.study.ordinal import Scenario


def run(quick):
    scenario, rows = Scenario(), []
    tables = [scenario.dataset(index) for index in range(5 if quick else 200)]
    datasets = [scenario.responses(index) for index in range(1 if quick else 8)]
    cases = {
        "The paper's normal": (PaperPrior("normal", scenario.anchors), True),
        "Default": (DefaultPrior(), False),
    }
    for name, (prior, paper) in cases.items():
        options = {"anchors": prior.anchors, "paper_priors": paper, "seed": 0}

        def fit(table, options=options):
            return rb.fit_ordinal("y ~ x1", table, scenario.device, **options).summary()

        peer = time_sampler(pymc_model.sample, datasets, prior)[0]
        rows.append({"Prior": name, **speeds(timed(fit, tables)[0], peer, "fit_ordinal")})
    return {"interface": pd.DataFrame(rows)}
