"""Maximum likelihood at 100,000 rows by 10 covariates, against ordinal::clm and statsmodels."""

import time

import numpy as np
import pandas as pd
from benchmarks.measuring import has_r_package, run_r, speeds, timed
from benchmarks.surveys import CATEGORIES, COVARIATES, FORMULA, survey
from statsmodels.miscmodels.ordinal_model import OrderedModel

import rrbayes as rb


def run(quick):
    device = rb.Device.direct(CATEGORIES)  # the peers know no other
    table = survey(2000 if quick else 100_000, device)
    ours, fits = timed(lambda data: rb.fit_ordinal(FORMULA, data, device, method="ml").summary(), [table] * 3)

    start = time.process_time()
    fitted = OrderedModel(table.y, table[COVARIATES]).fit(method="lbfgs", disp=False)
    peers = {"statsmodels OrderedModel": (time.process_time() - start, fitted.params[COVARIATES])}
    if has_r_package("ordinal"):
        clm = run_r("clm.R", table)
        peers["ordinal::clm"] = (clm.seconds[0], clm.slope)

    slopes = fits[0].estimate[COVARIATES].to_numpy()
    rows = [
        {
            "Peer": name,
            **speeds(ours, seconds, "ml", "Peer"),
            "Largest difference": f"{np.abs(slopes - theirs).max():.5f}",
        }
        for name, (seconds, theirs) in peers.items()
    ]
    return {"large_ml": pd.DataFrame(rows)}
