import numpy as np
import pytest
from scipy import stats

from rrbayes.inference import weighted


def reweighted(rng, size):
    """Draws from N(0, 2), weighted to stand for N(0.5, 1)."""
    draws = rng.normal(0, 2, size)
    weights = stats.norm.pdf(draws, 0.5) / stats.norm.pdf(draws, 0, 2)
    return draws[None], weights / weights.sum()


def test_weighted_draws_give_their_targets_summaries():
    found = weighted.describe(*reweighted(np.random.default_rng(0), 200_000))
    expected = {"lower": -1.46, "median": 0.5, "upper": 2.46, "spread": 0.994, "mean": 0.5, "sd": 1}
    assert {name: found[name].item() for name in expected} == pytest.approx(expected, abs=0.015)


def test_the_stated_errors_are_the_real_ones():
    rng = np.random.default_rng(0)
    runs = [weighted.describe(*reweighted(rng, 3000)) for _ in range(300)]
    for statistic, error in (
        ("upper", "end_error"),
        ("mean", "mean_error"),
        ("trimmed_mean", "trimmed_error"),
    ):
        real, stated = np.std([run[statistic] for run in runs]), np.mean([run[error] for run in runs])
        assert stated == pytest.approx(real, rel=0.2)


def test_the_trimmed_mean_is_scipys():
    draws = np.random.default_rng(0).standard_cauchy(20_000)
    found = weighted.describe(draws[None], np.full(20_000, 1 / 20_000))
    assert found["trimmed_mean"] == pytest.approx(stats.trim_mean(draws, 0.0005))


@pytest.mark.parametrize("shape", [0.1, 0.5, 0.9])
def test_pareto_k_is_arvizs(shape):
    from arviz_stats.base import array_stats

    weights = stats.genpareto.rvs(shape, size=4096, random_state=0)
    _, expected = array_stats.psislw(-np.log(weights))  # it takes a log likelihood, and inverts it
    assert weighted.pareto_k(weights / weights.sum()) == pytest.approx(float(expected), abs=0.01)


def test_resampling_keeps_the_proportions():
    assert np.bincount(weighted.resample(np.array([0.5, 0, 0.2, 0.3]), 10)).tolist() == [5, 0, 2, 3]
