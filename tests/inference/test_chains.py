import numpy as np
import pytest
from scipy import stats

from rrbayes.inference import annealing, chains
from rrbayes.inference.importance import Goal
from rrbayes.inference.mixture import Mixture


def run(log_density, starts, jump=None):
    def target(points):
        return log_density(points), points.copy()

    goal = Goal(np.ones(len(starts), bool))
    return chains.sample(target, starts, np.eye(len(starts)), np.random.default_rng(0), goal, jump)


def two_modes(points):
    return stats.norm.logpdf(np.abs(points[0]), 30, 0.01) + np.log(np.where(points[0] > 0, 0.8, 0.2))


def test_chains_find_a_skewed_target_from_a_poor_start():
    drawn = run(lambda points: (2 * np.log(points) - points).sum(axis=0), np.full((8, chains.CHAINS), 9.0))
    assert not drawn.diagnostics["failed"]
    for name, level in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
        assert drawn.statistics[name] == pytest.approx(stats.gamma.ppf(level, 3), rel=0.08)


def test_chains_stuck_in_two_modes_fail_until_they_can_jump(monkeypatch):
    monkeypatch.setattr(chains, "BLOCKS", chains.BLOCKS[:6])
    starts = np.tile([30.0, -30.0], (1, chains.CHAINS // 2))
    assert run(two_modes, starts).diagnostics["failed"]
    drawn = run(two_modes, starts, lambda points, rng: (-points, np.zeros(points.shape[1])))
    assert (drawn.values > 0).mean() == pytest.approx(0.8, abs=0.02)


def test_annealing_weighs_a_narrow_peak_far_from_its_start():
    start = Mixture(np.ones(1), np.zeros((1, 6)), np.eye(6)[None])

    def log_density(points):
        return stats.norm.logpdf(points, 2, 0.2).sum(axis=0) + 7

    total, points = annealing.log_mass(log_density, start, -50, np.random.default_rng(0))
    # `densities` leaves out the Student-t's constant.
    unit = stats.multivariate_t(np.zeros(6), df=8).logpdf(np.zeros(6))
    assert total - unit == pytest.approx(7, abs=1)
    assert points.mean() == pytest.approx(2, abs=0.1)
