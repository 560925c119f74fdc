"""The mixed logit by maximum likelihood and importance sampling, against the reference answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ordinal.examples import binomial
from scipy import special

from rrbayes.ordinal import ml, posterior
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.priors import MixedPrior
from rrbayes.ordinal.scales import WITH_INTERCEPT

FOLDER = Path(__file__).parents[1] / "reference"
REFERENCE = pd.read_csv(FOLDER / "mixed.csv")
FILES = REFERENCE.file.unique().tolist()
PAPER = MixedPrior(True, GroupSdPrior("uniform"))


def binary(x, y, group):
    return binomial(x, y, 1, group)


def load(file):
    table = pd.read_csv(FOLDER / "mixed" / file)
    return binary(table.x, table.y, table.group)


@pytest.mark.parametrize("seed", range(3))
def test_posterior_meets_the_accuracy_standard(seed):
    rng = np.random.default_rng(seed)
    summaries = [posterior.sample_for_study(load(file), PAPER, rng, slice(1, None)) for file in FILES]
    assert not any(summary.diagnostics["failed"] for summary in summaries)
    found = pd.concat([pd.DataFrame(summary.summary()) for summary in summaries], ignore_index=True)
    found["median"] = found.estimate
    columns = ["median", "mean", "lower", "upper"]
    errors = (found[columns] - REFERENCE[columns]).div(REFERENCE.spread, axis=0).abs().to_numpy()
    assert errors[:, :2].max() <= 0.15
    assert errors[:, 2:].max() <= 0.5
    assert np.sqrt((errors[:, 2:] ** 2).mean()) <= 0.10
    assert abs(((found.upper - found.lower) / (REFERENCE.upper - REFERENCE.lower)).mean() - 1) <= 0.015


@pytest.mark.parametrize("file", FILES)
def test_maximum_matches_lme4(file):
    expected = REFERENCE.ml[REFERENCE.file == file].to_numpy()
    found = ml.maximum(load(file), WITH_INTERCEPT, slice(1, None))
    summary = found.summary()
    assert found.diagnostics["failed"] == np.isnan(expected).any()
    assert found.diagnostics["zero_variance"] == (expected[1] == 0) == (summary["estimate"][1] == 0)
    if found.diagnostics["failed"]:
        assert np.isnan(summary["estimate"][0])
    else:
        np.testing.assert_allclose(summary["estimate"], expected, atol=0.002)
        assert 0 <= summary["lower"][1] < summary["upper"][1]


X, GROUP = np.tile([0, 0, 1, 1], 8), np.repeat(np.arange(8), 4)


@pytest.mark.parametrize(
    "y",
    [np.ones(32), np.zeros(32), X, GROUP % 2, np.where(GROUP < 3, X, GROUP % 2)],
    ids=["all ones", "all zeros", "separated by x", "separated by group", "separated by both"],
)
def test_no_finite_maximum_is_never_a_number(y):
    found = ml.maximum(binary(X, y, GROUP))
    assert found.diagnostics["failed"] and not found.diagnostics["zero_variance"]
    assert np.isnan(found.summary()["estimate"]).all()


def test_zero_variance_gives_the_two_by_two_table():
    x, group = np.tile(np.repeat([0, 1], 3), 5), np.repeat(np.arange(5), 6)
    summary = ml.maximum(binary(x, np.tile([1, 0, 0, 1, 1, 0], 5), group), WITH_INTERCEPT).summary()
    np.testing.assert_allclose(summary["estimate"], [-np.log(2), np.log(4), 0], atol=1e-5)
    assert summary["sd"][1] == pytest.approx(np.sqrt(2 / 5 + 2 / 10), abs=1e-5)


def test_a_large_finite_sigma_is_found():
    # With pairs and no covariates, the chance of a discordant pair is close to 2 / (sigma sqrt(2 pi)).
    successes = np.repeat([0, 1, 2], [490, 20, 490])
    found = ml.maximum(binomial(np.ones((1000, 0)), successes, np.full(1000, 2), np.arange(1000)))
    assert found.summary()["estimate"][1] == pytest.approx(2 / (0.02 * np.sqrt(2 * np.pi)), rel=0.005)


@pytest.mark.parametrize("trials", [10**6, 10**9])
def test_huge_counts_give_the_normal_model(trials):
    effects = np.random.default_rng(3).normal(-1, 0.7, 12)
    successes = np.rint(trials * special.expit(effects))
    data = binomial(np.ones((12, 0)), successes, np.full(12, trials), np.arange(12))
    summary, sd = ml.maximum(data, WITH_INTERCEPT).summary(), effects.std()
    np.testing.assert_allclose(summary["estimate"], [effects.mean(), sd], atol=1e-4)
    np.testing.assert_allclose(summary["sd"], sd / np.sqrt([12, 24]), rtol=0.01)
    # Under flat priors, the sum of squares over sigma squared is chi-squared on 12 - 2 degrees of freedom.
    sampled = posterior.sample(data, PAPER, np.random.default_rng(4)).summary()
    exact = np.sqrt(12 * sd**2 / special.chdtri(10, [0.025, 0.5, 0.975]))
    np.testing.assert_allclose([sampled[key][1] for key in ("lower", "estimate", "upper")], exact, rtol=0.03)
