import numpy as np
import pytest
from scipy import stats

from rrbayes.inference.mixture import Mixture, degrees_of_freedom, fit_mixture


def random_mixture(dimension, rng):
    roots = np.tril(rng.normal(0, 0.3, (2, dimension, dimension)), -1) + np.eye(dimension) * [[[1]], [[2]]]
    return Mixture(np.array([0.25, 0.75]), rng.normal(0, 3, (2, dimension)), roots)


@pytest.mark.parametrize("dimension", [1, 2, 3, 8])
def test_densities_are_scipys_up_to_one_constant(dimension):
    rng = np.random.default_rng(dimension)
    mixture, points = random_mixture(dimension, rng), rng.normal(0, 3, (dimension, 300))
    expected = [
        share * stats.multivariate_t(centre, root @ root.T, degrees_of_freedom(dimension)).pdf(points.T)
        for share, centre, root in zip(*mixture, strict=True)
    ]
    ratios = mixture.densities(points) / expected
    assert ratios == pytest.approx(ratios[0, 0])


def test_draws_follow_their_components():
    rng = np.random.default_rng(0)
    mixture = random_mixture(3, rng)
    points, counted = mixture.draw(4096, rng)
    assert counted.shares.tolist() == [1024, 3072]
    for part, centre, root in zip(np.split(points, [1024], axis=1), *mixture[1:], strict=True):
        for standard in np.linalg.solve(root, part - centre[:, None]):
            assert stats.kstest(standard, stats.t(degrees_of_freedom(3)).cdf).statistic < 0.02


def test_em_separates_two_clusters():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2, 2000)) + np.where(np.arange(2000) < 600, -6, 6)
    fitted = fit_mixture(points, 2, rng, steps=30)
    assert np.sort(fitted.centres[:, 0]) == pytest.approx([-6, 6], abs=0.2)
    assert fitted.shares.min() == pytest.approx(600, rel=0.05)


def test_a_sum_of_mixtures_holds_a_shared_component_once():
    rng = np.random.default_rng(0)
    one, other, points = random_mixture(3, rng), random_mixture(3, rng), rng.normal(0, 3, (3, 70))
    both = one.joined(other, 0.1)
    total = one.plus(both)
    assert len(total.shares) == 4
    assert total.density(points) == pytest.approx(one.density(points) + both.densities(points).sum(axis=0))
