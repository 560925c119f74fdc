"""The ordinal posterior against nutpie over the paper's 8 scenarios, and both against the reference."""

import numpy as np
import pandas as pd
from benchmarks.measuring import accuracy, failures, speeds, time_sampler
from ordinal.examples import errors, reference_cases, relative_error, slopes_of

from rrbayes.ordinal import posterior, pymc_model
from rrbayes.ordinal.priors import PaperPrior
from rrbayes.papers import ordinal as paper
from rrbayes.study.run import Run

ENGINES = {"bayes": posterior.sample_for_study, "nutpie": pymc_model.sample}
# Each pair of prior and design costs a compilation, so each prior gets one small and one large scenario.
FAMILIES = ("cauchy", "normal", "laplace", "student_t", "student_t", "laplace", "normal", "cauchy")


def run(quick):
    counts = {"bayes": 20 if quick else 500, "nutpie": 1 if quick else 4}
    scenarios = paper.scenarios(Run())[: 1 if quick else None]
    rows, seconds, priors = [], [], set()
    for scenario, family in zip(scenarios, FAMILIES, strict=False):
        prior, times, failed = PaperPrior(family, scenario.anchors), [], {}
        for engine, sample in ENGINES.items():
            datasets = [scenario.responses(index) for index in range(counts[engine])]
            time, posteriors = time_sampler(sample, datasets, prior, slopes_of(datasets[0]))
            times.append(time)
            failed[f"{engine} failed"] = failures(posteriors)
        rows.append({"Scenario": paper.label(scenario), "Prior": family, **speeds(*times), **failed})
        seconds.append(times)
        priors.add(prior)
    rows.append({"Scenario": "Mean", **speeds(*np.mean(seconds, axis=0))})
    return {"ordinal": pd.DataFrame(rows).fillna(""), "ordinal_errors": _against_reference(priors)}


def _against_reference(priors):
    cases = [case for case in reference_cases() if case[1] in priors]
    rng, rows = np.random.default_rng(0), []
    for engine, sample in ENGINES.items():
        usual, tail = [], []
        for data, prior, exact in cases:
            drawn = sample(data, prior, rng, slopes_of(data))
            if "tail" in exact.file.iloc[0]:
                tail.append(relative_error(drawn, exact))
            else:
                usual.append(errors(drawn, exact))
        rows.append(
            {"Engine": engine, "Fits": len(cases), **accuracy(usual), "Far tails": f"{max(tail):.1%}"}
        )
    return pd.DataFrame(rows)
