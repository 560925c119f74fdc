"""The float64 likelihood of groups against brute force, and the float32 kernel against it."""

from dataclasses import replace

import numpy as np
import pytest
from ordinal.examples import binomial
from scipy import special, stats

from rrbayes.inference import newton
from rrbayes.ordinal import group_kernel
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LINKS, LOGIT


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


def kernel(data, points, **options):
    guide = group_kernel.Guide.near(data.split(points[:, points.shape[1] // 3]), data)
    return group_kernel.log_likelihoods(data, data.split(points), guide, **options)


def assert_kernel_matches_float64(data, points):
    exact = np.array([data.log_likelihood(data.split(point))[0] for point in points.T])
    plausible, fast = exact > exact.max() - 60, kernel(data, points)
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
    found = kernel(data, np.array([[0], [100.0]]))
    assert found == pytest.approx(stats.norm.logsf(25 / 12 / 100), abs=1e-3)


def random_case(seed):
    """Any link, device, number of categories, group size and sd, and a point near the truth."""
    rng = np.random.default_rng(seed)
    link, categories, p = LINKS[rng.choice(list(LINKS))], rng.integers(2, 6), rng.integers(3)
    matrix = rng.dirichlet(np.full(categories, 0.5), categories) * (
        rng.random(categories) < 0.9
    ) + 1e-3 * np.eye(categories)
    devices = [Device.direct(categories), Device.forced(rng.uniform(0.3, 0.97), categories)]
    device = [*devices, Device.from_matrix(matrix / matrix.sum(axis=1, keepdims=True))][seed % 3]
    groups = np.arange(5).repeat(rng.integers(1, rng.choice([3, 8, 60]), 5))
    x, sd = rng.normal(size=(len(groups), p)), link.noise_sd * rng.choice([0.05, 0.5, 1, 3, 10])
    slopes, cuts = rng.normal(0, link.noise_sd, p), np.sort(rng.normal(rng.normal(0, 2), 1.5, categories - 1))
    latent = x @ slopes + sd * rng.standard_t(3, 5)[groups] + link.quantile(rng.random(len(x)))
    chances = device.chances(device.respond(np.searchsorted(cuts, latent), rng))
    weights = rng.integers(1, 4, len(x)) if seed % 2 else np.ones(len(x))
    data = Responses(x, chances, weights.astype(float), link, groups)
    return data, data.rewhitened(data.split(np.r_[slopes, cuts, sd])).stacked()


@pytest.mark.parametrize("seed", range(24))
def test_any_model_has_the_integral_its_derivatives_and_an_equal_kernel(seed):
    data, point = random_case(seed)
    by_group = brute_force(data, point)
    assert data.log_likelihood(data.split(point))[0] == pytest.approx(by_group.sum(), abs=1e-6)
    assert_derivatives_match_differences(data, point * data.layout.filled(1, group_sd=(-1) ** seed))
    rng, spread = np.random.default_rng(seed), 1 / np.sqrt(len(data.x))
    slopes, cuts, sd, _ = data.split(point[:, None])
    points = np.vstack(
        [
            slopes + rng.normal(0, spread, (len(slopes), 150)),
            cuts + rng.normal(0, 0.5, 150),
            sd * rng.lognormal(0, 0.7, 150),
        ]
    )
    points[:, 0] = point
    assert_kernel_matches_float64(data, points)
    assert kernel(data, points, by_group=True)[data.packed.kinds, 0] == pytest.approx(by_group, abs=0.005)


@pytest.mark.parametrize(("yeses", "eta", "sd"), [(4, -6, 2), (12, -12, 2), (400, -38, 1)])
def test_both_modes_of_a_device_are_found(yeses, eta, sd):
    """One where the yeses were all forced, and one where they are true."""
    chances = Device.forced(2 / 3, 2).chances([1])
    data = Responses(np.empty((1, 0)), chances, np.array([float(yeses)]), LOGIT, np.zeros(1, int))
    z, point = np.linspace(-10, 60, 700_001), np.array([-eta, sd], float)
    logs = yeses * np.log(1 / 6 + 2 / 3 * special.expit(eta + sd * z)) + stats.norm.logpdf(z)
    assert ((logs[1:-1] > logs[:-2]) & (logs[1:-1] > logs[2:])).sum() == 2
    expected, shares = special.logsumexp(logs) + np.log(z[1] - z[0]), special.softmax(logs)
    assert data.log_likelihood(data.split(point))[0] == pytest.approx(expected, abs=1e-7)
    assert kernel(data, point[:, None]) == pytest.approx(expected, abs=0.003)
    levels = np.array([0.025, 0.975])
    given = data.intercepts_given(data.split(point), levels, with_modes=True)
    assert given.mode == pytest.approx(sd * z[logs.argmax()], abs=1e-3)
    assert given.mean == pytest.approx(sd * shares @ z, abs=1e-4)
    assert given.quantiles[0] == pytest.approx(sd * np.interp(levels, shares.cumsum(), z), abs=0.05 * sd)


@pytest.mark.parametrize("seed", range(3))
def test_far_flung_draws_end_and_lose(seed):
    data, point = random_case(seed + 6)
    points = point[:, None] * np.array([data.layout.filled(size, group_sd=1) for size in (1, 1, 1e4, 1e9)]).T
    points[data.layout["slopes"], 2:] *= -1
    found = kernel(data, points)
    assert (found[2:] < found[0]).all()


def test_the_binomial_fast_path_equals_the_general_kernel():
    data, rng = counted(3, trials=5), np.random.default_rng(0)
    points = np.vstack([rng.normal(0.5, 0.3, (3, 200)), rng.lognormal(0, 1, 200)])
    # Halving every chance halves every probability, and is no longer a plain yes or no.
    general = replace(data, chances=np.where(data.chances, 0.5, 1e-30))
    assert kernel(general, points) == pytest.approx(
        kernel(data, points) + data.weights.sum() * np.log(0.5), abs=0.01
    )
