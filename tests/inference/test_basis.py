import numpy as np
import pytest

from rrbayes.inference.basis import Basis


def test_whitened_covariates_are_standard_whatever_their_units():
    x = np.random.default_rng(0).uniform(size=(200, 3)).cumsum(axis=1) * [1e-6, 1, 1e9] + [0, 2000, 0]
    whitened = Basis.of(x, np.ones(200)).whiten(x)
    assert whitened.mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert np.cov(whitened.T) == pytest.approx(np.eye(3), abs=1e-9)


def test_one_mistyped_value_does_not_set_the_scale():
    x = np.random.default_rng(0).normal(size=(500, 2))
    x[0, 0], x[:, 1] = 1e6, np.arange(500) < 5
    basis = Basis.of(x, np.ones(500))
    assert basis.scale[0] < 1.5
    assert basis.outlying.tolist() == [True, False]
