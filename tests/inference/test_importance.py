import numpy as np
import pytest
from scipy import stats

from rrbayes.inference import checks, importance
from rrbayes.inference.mixture import Mixture


def sample(log_density, dimension=2, centre=0.0, **options):
    def target(points):
        return log_density(points), points

    rng = np.random.default_rng(0)
    return importance.sample(target, np.full(dimension, centre), np.eye(dimension), rng, **options)


def standard_normal(points):
    return -0.5 * (points**2).sum(axis=0)


def test_an_easy_target_takes_the_usual_effort():
    drawn = sample(standard_normal)
    assert drawn.statistics["upper"] == pytest.approx(1.96, abs=0.1)
    assert not any(drawn.diagnostics[flag] for flag in ("extra_effort", "far_tail", "failed"))


def test_a_skewed_target_is_found_from_a_poor_guess():
    drawn = sample(lambda points: stats.gamma.logpdf(points, 3).sum(axis=0), dimension=3, centre=12.0)
    for name, level in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
        assert drawn.statistics[name] == pytest.approx(stats.gamma.ppf(level, 3), rel=0.05, abs=0.07)
    assert drawn.diagnostics["extra_effort"] and not drawn.diagnostics["failed"]


def test_a_budget_too_small_fails():
    assert sample(standard_normal, centre=12.0, rounds=(1024, 1024)).diagnostics["failed"]


def test_an_interval_end_in_a_gap_between_modes_fails():
    def two_modes(points):
        return np.log(0.975 * stats.norm.pdf(points[0]) + 0.025 * stats.norm.pdf(points[0], 12))

    drawn = sample(two_modes, dimension=1)
    assert drawn.diagnostics["ess"] > importance.MIN_EFFECTIVE_SIZE
    assert drawn.diagnostics["failed"]


def test_pareto_k_counts_only_when_the_largest_weights_matter(monkeypatch):
    monkeypatch.setattr(importance.weighted, "pareto_k", lambda weights: 0.9)
    assert not sample(standard_normal).diagnostics["extra_effort"]
    monkeypatch.setattr(checks, "HARMLESS_WEIGHT", 1e-9)
    assert sample(standard_normal, rounds=(1024, 2048)).diagnostics["failed"]


def test_scouts_find_a_distant_mode_and_its_sway_is_flagged():
    def two_modes(points):
        return np.log(0.995 * stats.norm.pdf(points[0]) + 0.005 * stats.norm.pdf(points[0], 1000))

    scouts = Mixture(np.ones(1), np.array([[1000.0]]), np.array([[[2.0]]]))
    assert sample(two_modes, 1).statistics["mean"] == pytest.approx(0, abs=0.1)
    drawn = sample(two_modes, 1, scouts=scouts)
    assert drawn.statistics["mean"] == pytest.approx(5, rel=0.1)
    assert drawn.diagnostics["far_tail"]


def test_a_first_round_with_no_density_widens_the_search():
    drawn = sample(lambda points: stats.uniform.logpdf(points, 40, 40).sum(axis=0))
    assert drawn.statistics["median"] == pytest.approx(60, abs=1)
    assert not drawn.diagnostics["failed"]


def test_a_target_with_no_density_anywhere_is_refused():
    with pytest.raises(ValueError, match="density is zero at all"):
        sample(lambda points: np.full(points.shape[1], np.nan))
