"""What users ask of a Bayesian fit with a factor of 30 levels, at two sizes."""

import time

import numpy as np
import pandas as pd
from benchmarks.measuring import figure

import rrbayes as rb
from rrbayes.inference import progress

DEVICE = rb.Device.forced(0.75, 3)
ASKED = {
    "`marginal_effects()`": lambda fit: fit.marginal_effects(),
    "`prevalence(by=)`": lambda fit: fit.prevalence(by="f"),
    "`loo()`": lambda fit: fit.loo(),
    "`to_html()`": lambda fit: fit.to_html(),
}


def run(quick):
    with progress.hidden():
        _seconds(600, 1)  # compiles
        rows = [
            _seconds(*size)
            for size in ([(600, 1)] if quick else [(2000, 1), (20_000, 1), (2000, 10), (20_000, 10)])
        ]
    return {"questions": pd.DataFrame(rows)}


def _seconds(n, numbers):
    rng = np.random.default_rng(0)
    data, level = pd.DataFrame(rng.normal(size=(n, numbers))).add_prefix("x"), rng.integers(30, size=n)
    truths = np.digitize(0.4 * data.x0 + 0.3 * np.sin(level) + rng.normal(size=n), [0, 1])
    data = data.assign(f=[f"L{each}" for each in level], y=DEVICE.respond(truths, rng))
    start = time.process_time()
    fit = rb.fit_ordinal("y ~ .", data, DEVICE, seed=0)
    times = {"Fit": figure(time.process_time() - start)}
    for name, ask in ASKED.items():  # not `timed`, whose untimed call would fill the fit's caches
        start = time.process_time()
        ask(fit)
        times[name] = figure(time.process_time() - start)
    return {"Rows": f"{n:,}", "Parameters": len(fit.terms)} | times
