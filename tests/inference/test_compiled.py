import numpy as np
import pytest

from rrbayes.inference.compiled import exp32, exp64, log32


def test_exp_and_log_are_accurate_over_their_range():
    for x in np.linspace(-79, 79, 2001, dtype=np.float32):
        assert exp32(x) == pytest.approx(np.exp(float(x)), rel=1e-5, abs=0)
        assert log32(np.exp(x)) == pytest.approx(x, rel=1e-6, abs=1e-6)


def test_the_double_precision_exp_is_accurate():
    for x in np.linspace(-600, 600, 1201):
        assert exp64(x) == pytest.approx(np.exp(x), rel=1e-11, abs=0)
