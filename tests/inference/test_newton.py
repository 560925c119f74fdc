import numpy as np
import pytest
from scipy import optimize

from rrbayes.inference import newton


def test_it_climbs_a_curved_non_concave_ridge():
    def objective(point):
        return -optimize.rosen(point), -optimize.rosen_der(point), -optimize.rosen_hess(point)

    peak = newton.maximize(objective, np.array([-1.2, 3.0]))
    root = newton.covariance_root(peak)
    assert peak.converged and peak.point == pytest.approx(1, abs=1e-4)
    assert root @ root.T == pytest.approx(np.linalg.inv(optimize.rosen_hess(peak.point)), rel=2e-3)


def test_a_plateau_is_told_from_a_wide_peak():
    def objective(point):
        rise = np.exp(min(-point[0], 50))
        return -rise - 1e-6 * point[1] ** 2, np.array([rise, -2e-6 * point[1]]), np.diag([-rise, -2e-6])

    peak = newton.maximize(objective, np.ones(2))
    assert newton.unbounded(np.eye(2), peak, newton.flat_axes(objective, peak)).tolist() == [True, False]


def test_an_endless_climb_does_not_converge():
    assert not newton.maximize(
        lambda x: (x[0], np.ones(1), np.zeros((1, 1))), np.zeros(1), reach=100
    ).converged
