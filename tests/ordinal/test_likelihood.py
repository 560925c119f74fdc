from dataclasses import replace

import numpy as np
import pytest
from ordinal.examples import simulated
from scipy import special, stats

from rrbayes.inference.lanes import WIDTH
from rrbayes.ordinal import kernel, search
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LINKS


def random_case(seed, link, zeros, evasive=False):
    """Any device, weights and shape. With `zeros`, some answers rule some categories out."""
    rng = np.random.default_rng(seed)
    p, categories, n = rng.integers(4), rng.integers(2, 7), rng.integers(20, 200)
    chances = rng.uniform(0.05, 1, (n, categories))
    if zeros:
        chances *= rng.random((n, categories)) < 0.4
        chances[np.arange(n), rng.integers(categories, size=n)] = 0.7
    weights = rng.integers(1, 5, n) if seed % 2 else np.ones(n)
    data = Responses(rng.normal(3, 10, (n, p)), chances, weights.astype(float), LINKS[link])
    point = np.r_[rng.normal(0, 0.6, p), np.cumsum(rng.uniform(0.2, 1, categories - 1)) - 1.5]
    if evasive:
        evaded = np.tile(rng.random((n, 1)) < 0.4, categories) * 1.0
        evaded[:, 0] = chances[:, 0] if seed % 2 else evaded[:, 0]
        return replace(data, evaded=evaded), np.append(point, rng.uniform(0.05, 0.9))
    return data, point


@pytest.mark.parametrize("evasive", [False, True])
@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize("link", LINKS)
def test_float64_and_float32_equal_the_textbook_formula(link, zeros, evasive):
    for seed in range(20):
        data, point = random_case(seed, link, zeros, evasive)
        slopes, cuts, _, evasion = data.split(point)
        truths = data.link.probabilities(data.whitened @ slopes, cuts)
        chances = (1 - evasion) * data.chances + evasion * data.evaded if evasive else data.chances
        expected = data.weights @ np.log((truths * chances).sum(axis=1))
        assert data.log_likelihood(data.split(point))[0] == pytest.approx(expected, rel=1e-9)
        fast = kernel.log_likelihoods(data, data.split(point[:, None]))
        by_row = kernel.log_chances(data, data.split(point[:, None]), slice(None))
        assert [*fast, *data.weights @ by_row] == pytest.approx([expected] * 2, abs=2e-5 * data.weights.sum())


@pytest.mark.parametrize("evasive", [False, True])
@pytest.mark.parametrize("penalty", [{}, {"slopes": 0.5, "cuts": 0.2}])
@pytest.mark.parametrize("link", LINKS)
def test_derivatives_equal_differences(link, penalty, evasive):
    for seed in range(20):
        data, point = random_case(seed, link, seed % 3 == 0, evasive)
        objective, (slopes, cuts, _, evasion) = search.objective(data, **penalty), data.split(point)
        point = np.r_[slopes, cuts[data.middle_cut], np.sqrt(np.diff(cuts)), evasion]
        assert search.unpack(point, data)[1] == pytest.approx(cuts)
        _, gradient, hessian = objective(point)
        for i, step in enumerate(1e-5 * np.eye(len(point))):
            ahead, behind = objective(point + step), objective(point - step)
            assert gradient[i] == pytest.approx((ahead[0] - behind[0]) / 2e-5, rel=1e-5, abs=1e-5)
            assert hessian[i] == pytest.approx((ahead[1] - behind[1]) / 2e-5, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(
    ("link", "log_cdf"), [("probit", special.log_ndtr), ("logit", stats.logistic.logcdf)]
)
@pytest.mark.parametrize("cut", [-8.0, -30.0, -900.0])
def test_a_direct_answer_far_in_the_tail_keeps_its_probability(link, log_cdf, cut):
    data = Responses(np.empty((1, 0)), np.array([[1.0, 0.0]]), np.ones(1), LINKS[link])
    assert data.log_likelihood(data.split(np.array([cut])))[0] == pytest.approx(log_cdf(cut), rel=1e-9)
    fast = kernel.log_likelihoods(data, data.split(np.array([[cut]])))
    assert fast[0] == pytest.approx(log_cdf(cut), rel=1e-4)


def test_the_kernel_handles_more_rows_and_draws_than_one_block():
    data, rng = simulated(0, n=kernel.ROWS_PER_CALL + 77), np.random.default_rng(0)
    draws = WIDTH + 3
    points = data.split(rng.normal([[1], [-0.5], [0.7]], 0.02, (3, draws)))
    fast = kernel.log_likelihoods(data, points)[-5:]
    exact = np.array([data.log_likelihood(points.columns(i))[0] for i in range(-5, 0)])
    assert fast - fast[0] == pytest.approx(exact - exact[0], abs=0.02)


def test_weights_stand_for_repeated_rows():
    data, point = random_case(5, "probit", zeros=False)
    rows = np.repeat(np.arange(len(data.x)), data.weights.astype(int))
    repeated = Responses(data.x[rows], data.chances[rows], np.ones(len(rows)))
    assert repeated.log_likelihood(data.split(point))[0] == pytest.approx(
        data.log_likelihood(data.split(point))[0]
    )
