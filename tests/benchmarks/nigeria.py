"""The Nigeria survey's logit (2,423 rows, 6 covariates): `rb.fit_ordinal` against nutpie."""

import pandas as pd
from benchmarks.measuring import SHARED_DATA, Skipped, speeds, timed

import rrbayes as rb

FILE = SHARED_DATA / "rr_nigeria.csv"
FORMULA = "rr_q1 ~ cov_asset_index + cov_married + I(cov_age / 10) + I((cov_age / 10) ** 2)"
FORMULA += " + cov_education + cov_female"


def run(quick):
    if not FILE.exists():
        raise Skipped("../shared/data/rr_nigeria.csv, the data of R's rr package, is absent.")
    table = pd.read_csv(FILE).rename(columns=lambda name: name.replace(".", "_"))

    def fit(method, seed):
        device = rb.Device.forced(2 / 3, categories=2)
        return rb.fit_ordinal(FORMULA, table, device, method=method, link="logit", seed=seed).summary()

    ours, (fast, *_) = timed(lambda seed: fit("bayes", seed), range(1 if quick else 20))
    theirs, (slow,) = timed(lambda seed: fit("nuts", seed), [0])
    difference = ((fast.estimate - slow.estimate) / slow.sd).abs().max()
    row = {**speeds(ours, theirs), "Largest difference of medians (SD)": f"{difference:.3f}"}
    return {"nigeria": pd.DataFrame([row])}
