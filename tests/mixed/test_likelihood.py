"""The float64 likelihood against brute force, and the float32 kernel against it."""

import numpy as np
import pytest
from scipy import special, stats

from rrbayes.inference import newton
from rrbayes.mixed import kernel
from rrbayes.mixed.likelihood import Groups


def rows(seed, groups=6, size=4, trials=1, sigma=1.5, intercept=True):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(groups), rng.integers(1, 2 * size, groups)))
    x = np.column_stack([np.ones(len(codes)), rng.integers(2, size=len(codes)), rng.normal(3, 2, len(codes))])
    chances = special.expit(x @ [-1, 0.8, 0.4] + rng.normal(0, sigma, groups)[codes])
    n = rng.integers(1, trials + 1, len(codes))
    return x[:, 1 - intercept :], rng.binomial(n, chances), n, codes


def brute_force(x, y, n, codes, coefficients, sigma):
    z = np.linspace(-12, 12, 20_001)
    eta = (x @ coefficients)[:, None] + sigma * z
    logs = y[:, None] * special.log_expit(eta) + (n - y)[:, None] * special.log_expit(-eta)
    logs += np.log(special.comb(n, y))[:, None]
    weights = stats.norm.pdf(z) * (z[1] - z[0])
    return sum(special.logsumexp(logs[codes == code].sum(axis=0), b=weights) for code in np.unique(codes))


@pytest.mark.parametrize("sigma", [0, 0.3, -2, 15, 100])
@pytest.mark.parametrize(("trials", "intercept"), [(1, True), (20, False)])
def test_likelihood_is_the_integral(sigma, trials, intercept):
    raw = rows(1, trials=trials, sigma=4, intercept=intercept)
    data = Groups.of(*raw)
    whitened = np.random.default_rng(2).normal(size=data.coefficients)
    expected = brute_force(*raw, data.from_whitened @ whitened, sigma)
    assert data.log_likelihood(np.append(whitened, sigma))[0] + data.constant == pytest.approx(
        expected, abs=1e-5
    )
    if abs(sigma) <= 2:
        hermite = data.log_likelihood(np.append(whitened, sigma), 80)[0]
        assert hermite + data.constant == pytest.approx(expected, abs=1e-6)


def test_equal_rows_and_groups_are_kept_once():
    x = np.column_stack([np.ones(9), [0, 1, 1, 1, 0, 1, 0, 0, 1]])
    raw = x, np.array([1, 0, 1, 1, 1, 0, 0, 0, 1]), np.ones(9), np.repeat([7, 2, 9], 3)
    data = Groups.of(*raw)
    assert data.copies.tolist() == [2, 1]
    assert data.trials.tolist() == [1, 2, 2, 1]
    point = np.array([0.2, -0.4, 1.1])
    expected = brute_force(*raw, data.from_whitened @ point[:2], point[2])
    assert data.log_likelihood(point)[0] + data.constant == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("nodes", [None, 80])
@pytest.mark.parametrize("seed", range(4))
def test_derivatives_match_differences(seed, nodes):
    data = Groups.of(*rows(seed, trials=1 + 10 * seed))
    point = np.random.default_rng(seed).normal(size=4)

    def value_and_gradient(points):
        return np.column_stack([np.append(*data.log_likelihood(p, nodes)[:2]) for p in points.T])

    _, gradient, hessian = data.log_likelihood(point, nodes)
    differences = newton.jacobian(value_and_gradient, point)
    np.testing.assert_allclose(np.vstack([gradient, hessian]), differences, atol=1e-3)


@pytest.mark.parametrize(
    "design", [{}, {"sigma": 30}, {"trials": 200}, {"groups": 2, "size": 300}, {"trials": 10**6}], ids=str
)
def test_kernel_matches_float64(design):
    data = Groups.of(*rows(5, **design))
    rng = np.random.default_rng(6)
    spread = 3 / np.sqrt(data.trials.mean() * design.get("size", 1))
    centre = np.linalg.solve(data.from_whitened, [-1, 0.8, 0.4])
    coefficients, sigma = centre[:, None] + spread * rng.normal(size=(3, 150)), np.geomspace(0.5, 100, 150)
    sigma[::10] = np.geomspace(1e-6, 0.5, 15)
    exact = np.array([data.log_likelihood(point)[0] for point in np.vstack([coefficients, sigma]).T])
    plausible = exact > exact.max() - 60
    fast = kernel.log_likelihoods(data, coefficients, sigma)
    assert plausible.sum() > 50
    np.testing.assert_allclose(fast[plausible], exact[plausible], atol=0.01, rtol=0)
    assert (fast[~plausible] < exact.max() - 50).all()


def test_kernel_gives_a_group_of_all_ones_half_a_chance_at_huge_sigma():
    data = Groups.of(np.ones((1, 1)), np.array([5]), np.array([5]), np.array([0]))
    # The largest of five logistic errors averages 1 + 1/2 + 1/3 + 1/4, and the intercept must pass it.
    expected = stats.norm.logsf(25 / 12 / 100)
    assert kernel.log_likelihoods(data, np.zeros((1, 1)), np.array([100.0])) == pytest.approx(
        expected, abs=1e-3
    )
