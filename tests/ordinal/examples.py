"""Data sets and yardsticks shared by the engines' tests and the benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LINKS, LOGIT
from rrbayes.ordinal.priors import PaperPrior

REFERENCE = Path(__file__).parents[1] / "reference"


def simulated(seed, n=125, slopes=(1.0,), cuts=(-0.5, 0.7), g=2 / 3, link="probit"):
    """Standard normal covariates, and parameters on the scale with sigma = 1."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, len(slopes)))
    noise = rng.normal(size=n) if link == "probit" else rng.logistic(size=n)
    device = Device.forced(g, categories=len(cuts) + 1)
    answers = device.respond(np.searchsorted(cuts, x @ np.array(slopes, float) + noise), rng)
    return Responses(x, device.chances(answers), np.ones(n), LINKS[link])


def binomial(x, successes, trials, groups, through_origin=False):
    """The data of a mixed logit."""
    counts = np.column_stack([np.subtract(trials, successes), successes]).astype(float)
    rows, answers = counts.nonzero()
    x, groups = np.column_stack([x]).astype(float), pd.factorize(np.asarray(groups))[0]
    return Responses(x[rows], np.eye(2)[answers], counts[rows, answers], LOGIT, groups[rows], through_origin)


def weak_binary(seed):
    """A small survey with one covariate, whose size, device, prevalence and slope vary with the seed."""
    rng = np.random.default_rng([seed, 1])
    n = rng.choice([50, 100, 300, 600])
    x = [rng.normal(size=n), rng.exponential(size=n), rng.lognormal(size=n), np.arange(n) < 0.08 * n][
        seed % 4
    ]
    devices = [Device.warner(0.6), Device.crosswise(0.25), Device.forced(0.5, 2), Device.unrelated(0.6, 0.2)]
    device, slope = devices[seed // 4 % 4], rng.choice([0, 0.3, 0.6])
    truths = slope * stats.zscore(x * 1.0) + rng.normal(size=n) > rng.choice([0, 0.8, 1.6])
    return Responses(x[:, None] * 1.0, device.chances(device.respond(truths, rng)), np.ones(n))


def reference_cases():
    """For each reference file and prior: the data, the prior, and the exact summaries of the slopes."""
    for (file, family), exact in pd.read_csv(REFERENCE / "ordinal.csv").groupby(["file", "prior"]):
        table, first = pd.read_csv(REFERENCE / "ordinal" / file), exact.iloc[0]
        chances = Device.forced(2 / 3, categories=int(first.levels)).chances(table.pop("y").to_numpy() - 1)
        data = Responses(np.ascontiguousarray(table), chances, np.ones(len(table)))
        yield data, PaperPrior(family, (first.anchor_low, first.anchor_high)), exact


def slopes_of(data):
    """Where the slopes are among the terms of the anchored scale."""
    return slice(1, data.covariates + 1)


def errors(posterior, exact):
    """One row per term. Errors are in units of the exact spread, but `length` is relative."""
    found, exact = posterior.summary(), pd.DataFrame(exact).reset_index(drop=True)
    found["median"] = found["estimate"]
    names = [name for name in ("median", "mean", "trimmed_mean", "lower", "upper") if name in exact]
    table = pd.DataFrame({name: (found[name] - exact[name]) / exact.spread for name in names})
    return table.assign(length=(found["upper"] - found["lower"]) / (exact.upper - exact.lower) - 1)[
        exact.spread > 0
    ]


def relative_error(posterior, exact):
    """The largest error as a share of its figure: the standard for far tails."""
    absolute = errors(posterior, exact).drop(columns="length") * exact.spread.item()
    return (absolute / exact[absolute.columns].to_numpy()).abs().max(axis=None)


def long_run(sample, data, prior):
    """The statistics that a fast engine gives when it may not stop short of a huge effective size."""
    return sample(data, prior, np.random.default_rng(1), 30_000).statistics


def worst(table):
    """The four figures of the accuracy standard, from rows of `errors`."""
    ends = table[["lower", "upper"]].to_numpy()
    return {
        "centre": table.drop(columns=["lower", "upper", "length"]).abs().max().max(),
        "end": np.nanmax(np.abs(ends)),
        "rms_end": np.sqrt(np.nanmean(ends**2)),
        "length": table.length.mean(),
    }


def assert_meets_standard(tables):
    figures = worst(pd.concat(tables))
    assert figures["centre"] <= 0.15, figures
    assert figures["end"] <= 0.5, figures
    assert figures["rms_end"] <= 0.10, figures
    assert abs(figures["length"]) <= 0.015, figures
