import numba
import numpy as np
import pytest

from rrbayes.inference.elementary import exp32, exp64, log32, log64


@pytest.mark.parametrize(
    ("exp", "log", "kind", "reach", "error"),
    [(exp32, log32, np.float32, 79, 1e-5), (exp64, log64, np.float64, 600, 1e-11)],
)
def test_exp_and_log_are_accurate_over_their_range(exp, log, kind, reach, error):
    both = numba.njit(lambda x, y: (exp(x), log(y)))
    for x in np.linspace(-reach, reach, 2001, dtype=kind):
        power, logarithm = both(x, np.exp(x))
        assert power == pytest.approx(np.exp(float(x)), rel=error, abs=0)
        assert logarithm == pytest.approx(x, rel=error / 10, abs=error / 10)
