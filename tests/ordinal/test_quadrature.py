"""The float64 likelihood of groups against brute force, and the float32 kernel against it."""

import numpy as np
import pytest
from ordinal.examples import binomial
from scipy import special, stats

from rrbayes.inference import newton
from rrbayes.ordinal import group_kernel


def counted(seed, groups=6, size=4, trials=1, sigma=1.5, through_origin=False):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(groups), rng.integers(1, 2 * size, groups)))
    x = np.column_stack([rng.integers(2, size=len(codes)), rng.normal(3, 2, len(codes))])
    chances = special.expit(x @ [0.8, 0.4] - 1 + rng.normal(0, sigma, groups)[codes])
    n = rng.integers(1, trials + 1, len(codes))
    return binomial(x, rng.binomial(n, chances), n, codes, through_origin)


def brute_force(data, point):
    """Each group's log likelihood, from the textbook formula on a dense grid."""
    whitened, z = data.split(point), np.linspace(-14, 14, 40_001)
    eta = (data.whitened @ whitened.slopes)[:, None] + whitened.group_sd * z
    truths = data.link.probabilities(eta, data.every_cut(whitened))
    logs = data.weights[:, None] * np.log(np.einsum("rzk,rk->rz", truths, data.chances).clip(1e-300))
    sums = [logs[data.groups == code].sum(axis=0) for code in range(data.groups.max() + 1)]
    return special.logsumexp(sums + stats.norm.logpdf(z) + np.log(z[1] - z[0]), axis=1)


@pytest.mark.parametrize("sigma", [0, 0.3, -2, 15, 100])
@pytest.mark.parametrize(("trials", "through_origin"), [(1, False), (20, True)])
def test_likelihood_is_the_integral(sigma, trials, through_origin):
    data = counted(1, trials=trials, sigma=4, through_origin=through_origin)
    point = np.append(np.random.default_rng(2).normal(size=data.layout.size - 1), sigma)
    assert data.log_likelihood(data.split(point))[0] == pytest.approx(
        brute_force(data, point).sum(), abs=1e-5
    )


def test_equal_rows_and_groups_are_kept_once():
    data = binomial([0, 1, 1, 1, 0, 1, 0, 0, 1], [1, 0, 1, 1, 1, 0, 0, 0, 1], 1, np.repeat([7, 2, 9], 3))
    assert data.packed.copies.tolist() == [2, 1]
    point = np.array([0.2, -0.4, 1.1])
    assert data.log_likelihood(data.split(point))[0] == pytest.approx(
        brute_force(data, point).sum(), abs=1e-6
    )


def assert_derivatives_match_differences(data, point):
    def value_and_gradient(points):
        return np.column_stack([np.append(*data.log_likelihood(data.split(p), True)[:2]) for p in points.T])

    _, gradient, hessian = data.log_likelihood(data.split(point), derivatives=True)
    np.testing.assert_allclose(
        np.vstack([gradient, hessian]), newton.jacobian(value_and_gradient, point), atol=1e-3
    )


@pytest.mark.parametrize("seed", range(4))
def test_binomial_derivatives_match_differences(seed):
    data = counted(seed, trials=1 + 10 * seed, through_origin=seed == 2)
    assert_derivatives_match_differences(data, np.random.default_rng(seed).normal(size=data.layout.size))


def assert_kernel_matches_float64(data, points):
    exact = np.array([data.log_likelihood(data.split(point))[0] for point in points.T])
    plausible, fast = exact > exact.max() - 60, group_kernel.log_likelihoods(data, data.split(points))
    assert plausible.sum() > len(exact) / 3
    np.testing.assert_allclose(fast[plausible], exact[plausible], atol=0.01, rtol=0)
    assert (fast[~plausible] < exact.max() - 50).all()


@pytest.mark.parametrize(
    "design", [{}, {"sigma": 30}, {"trials": 200}, {"groups": 2, "size": 300}, {"trials": 10**6}], ids=str
)
def test_the_binomial_kernel_matches_float64(design):
    data, sigma = counted(5, **design), np.geomspace(0.5, 100, 150)
    sigma[::10] = np.geomspace(1e-6, 0.5, 15)
    centre = np.linalg.solve(data.to_usual.stacked(), [0.8, 0.4, 1, 0])[:-1, None]
    spread = 3 / np.sqrt(data.weights.mean() * design.get("size", 1) * 2)
    noise = np.random.default_rng(6).normal(size=(3, 150))
    assert_kernel_matches_float64(data, np.vstack([centre + spread * noise, sigma]))


def test_kernel_gives_a_group_of_all_ones_half_a_chance_at_huge_sigma():
    data = binomial(np.ones((1, 0)), [5], [5], [0])
    # The largest of five logistic errors averages 1 + 1/2 + 1/3 + 1/4, and the intercept must pass it.
    found = group_kernel.log_likelihoods(data, data.split(np.array([[0], [100.0]])))
    assert found == pytest.approx(stats.norm.logsf(25 / 12 / 100), abs=1e-3)
