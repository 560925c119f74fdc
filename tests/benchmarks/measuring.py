"""Clocks, peers and the formatting that the benchmarks share."""

import io
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ordinal.examples import worst

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"


class Skipped(Exception):
    """Something that a benchmark needs is absent."""


def timed(function, inputs):
    """The mean CPU seconds of `function` over `inputs`, and its results. An untimed call warms it up."""
    inputs = list(inputs)
    function(inputs[0])
    start = time.process_time()
    results = [function(each) for each in inputs]
    return (time.process_time() - start) / len(inputs), results


def time_sampler(sample, datasets, prior, *watched):
    """The mean CPU seconds for a posterior with its summary and diagnostics, and the posteriors."""
    rng = np.random.default_rng(0)

    def fit(data):
        posterior = sample(data, prior, rng, *watched)
        posterior.summary()
        return posterior

    return timed(fit, datasets)


def command_seconds(arguments, folder):
    """The wall time of the rrbayes command, free to use every core."""
    ours = ("RRBAYES_JOBS", "RRBAYES_CACHE", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    environment = {name: value for name, value in os.environ.items() if name not in ours}
    command = [Path(sys.executable).with_name("rrbayes"), *shlex.split(arguments)]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def has_r_package(package):
    command = ["Rscript", "-e", f"library({package})"]
    found = shutil.which("Rscript") and subprocess.run(command, capture_output=True).returncode == 0
    if not found:
        print(f"Skipped: R's {package} is not installed (Debian's r-cran-{package}).")
    return bool(found)


def run_r(script, data):
    """Run a script of this folder on a table, and read the table that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        command = ["Rscript", Path(__file__).with_name(script), Path(folder, "data.csv")]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return pd.read_csv(io.StringIO(printed))


def figure(value):
    """Three significant digits, with no exponent."""
    return np.format_float_positional(value, 3, unique=False, fractional=False, trim="-")


def speeds(ours, theirs, engine="bayes", peer="nutpie"):
    return {
        f"{engine} (ms)": figure(1000 * ours),
        f"{peer} (ms)": figure(1000 * theirs),
        "Speed-up": f"{theirs / ours:.0f}×",
    }


def failures(posteriors):
    return f"{sum(posterior.diagnostics['failed'] for posterior in posteriors)} of {len(posteriors)}"


def accuracy(tables):
    """The four figures of the accuracy standard, from tables of errors."""
    figures = worst(pd.concat(tables))
    return {
        "Worst median or mean": f"{figures['centre']:.3f}",
        "Worst interval end": f"{figures['end']:.3f}",
        "RMS of interval ends": f"{figures['rms_end']:.3f}",
        "Mean length error": f"{figures['length']:+.1%}",
    }
