"""Time and peak memory of `rb.fit_ordinal` up to a million rows, each fit in a process of its own."""

import multiprocessing
import resource
import sys
import time

import pandas as pd
from benchmarks.measuring import figure
from benchmarks.surveys import CATEGORIES, FORMULA, survey

import rrbayes as rb

MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10
"""In the unit of `ru_maxrss`."""


def run(quick):
    cases = [
        (method, rows) for method in ("ml", "bayes") for rows in (10**4, 10**5, 10**6)[: 1 if quick else 3]
    ]
    # A process that this one started directly would inherit its record of peak memory.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        return {"scaling": pd.DataFrame(pool.starmap(_measure, cases, chunksize=1))}


def _measure(method, rows):
    device = rb.Device.forced(2 / 3, categories=CATEGORIES)
    table = survey(rows, device)
    rb.fit_ordinal(FORMULA, table.head(2000), device, method=method, seed=0)
    start = time.process_time()
    rb.fit_ordinal(FORMULA, table, device, method=method, seed=0).summary()
    seconds = time.process_time() - start
    return {
        "Method": method,
        "Rows": f"{rows:,}",
        "Time (s)": figure(seconds),
        "Per row (µs)": figure(1e6 * seconds / rows),
        "Peak memory (MB)": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // MEGABYTE,
    }
