"""The public calls on small data sets, warm, with their formula and summary, against nutpie."""

from functools import partial

import pandas as pd
from benchmarks.measuring import speeds, time_sampler, timed

import rrbayes as rb
from rrbayes.ordinal import pymc_model
from rrbayes.ordinal.priors import DefaultPrior, MixedPrior, PaperPrior
from rrbayes.papers import ordinal as paper
from rrbayes.study import mixed
from rrbayes.study.run import Run


def run(quick):
    ordinal, grouped = paper.scenario(2, 4, 175, Run()), mixed.Scenario(groups=30, size=10)
    survey = partial(rb.fit_ordinal, "y ~ x1 + x2", device=ordinal.device)
    papers = partial(survey, anchors=ordinal.anchors, paper_priors=True)
    cases = {
        "`fit_ordinal`, default prior": (survey, ordinal, DefaultPrior()),
        "`fit_ordinal`, the paper's normal prior": (papers, ordinal, PaperPrior("normal", ordinal.anchors)),
        "`fit_mixed_logit`, default prior": (
            partial(rb.fit_mixed_logit, "y ~ x + (1 | group)"),
            grouped,
            MixedPrior(),
        ),
    }
    rows = []
    for name, (fit, scenario, prior) in cases.items():
        tables = map(scenario.dataset, range(5 if quick else 200))
        ours = timed(lambda table, fit=fit: fit(table, seed=0).summary(), tables)[0]
        peer = time_sampler(pymc_model.sample, map(scenario.responses, range(1 if quick else 8)), prior)[0]
        rows.append({"Call": name, **speeds(ours, peer, "rrbayes")})
    return {"interface": pd.DataFrame(rows)}
