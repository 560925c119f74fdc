"""An ordinal regression under NHANES's sampling design, against survey::svyolr."""

import numpy as np
import pandas as pd
from benchmarks.measuring import SHARED_DATA, Skipped, has_r_package, run_r, speeds, timed

import rrbayes as rb

FORMULA = "age ~ C(race) + HI_CHOL + RIAGENDR"
"""Its only outcome with more than two categories is the age group."""


def run(quick):
    if not (SHARED_DATA.is_dir() and has_r_package("survey")):
        raise Skipped("it needs ../shared/data and R's survey.")
    table = pd.read_csv(SHARED_DATA / "survey_nhanes.csv").dropna()
    table["age"] = pd.factorize(table.agecat, sort=True)[0]
    theirs, rows = run_r("svyolr.R", table), []
    for method in ("ml", "bayes"):

        def fit(seed, method=method):
            sampling = rb.Sampling(weights="WTMEC2YR", strata="SDMVSTRA", clusters="SDMVPSU")
            options = {"link": "logit", "sampling": sampling, "method": method, "seed": seed}
            return rb.fit_ordinal(FORMULA, table, rb.Device.direct(), **options).summary()

        seconds, (ours, *_) = timed(fit, range(1 if quick else 10))
        ours = ours[: len(theirs)].reset_index()
        gaps = {
            "Slopes differ by": np.abs(ours.estimate - theirs.slope).max(),
            "Their sds, by a share of": np.abs(ours.sd / theirs.sd - 1).max(),
        }
        rows.append(
            {"Method": method}
            | speeds(seconds, theirs.seconds[0], "rrbayes", "svyolr")
            | {name: f"{gap:.4f}" for name, gap in gaps.items()}
        )
    return {"nhanes": pd.DataFrame(rows)}
