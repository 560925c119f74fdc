import numba
import numpy as np
import pytest

from rrbayes.inference import lanes
from rrbayes.inference.elementary import exp32, exp64, log32, log64
from rrbayes.inference.lanes import WIDTH, cast, load, padded, read, store, where

KINDS = (np.float32, np.float64)


def in_lanes(function, *rows):
    """`function` of two values, applied to two rows of numbers."""
    inner = numba.njit(function)

    @numba.njit
    def applied(block, result):
        store(result, 0, inner(load(block, 0), load(block, 1)))

    result = np.empty(WIDTH)
    applied(np.array(rows), result)
    return result


@pytest.mark.parametrize("kind", KINDS)
def test_arithmetic_is_numpys_at_the_lanes_own_precision(kind):
    def formula(x, y):
        z = -x * 0.1 + abs(y) / 3 - (2 - y) / x
        z *= y
        z += 1
        return z

    x, y = np.random.default_rng(0).normal(size=(2, WIDTH)).astype(kind)
    assert in_lanes(formula, x, y).tolist() == formula(x, y).tolist()


def test_two_precisions_give_the_higher():
    x, y = np.float32([[1e8] * WIDTH, [1] * WIDTH])
    assert set(in_lanes(lambda x, y: cast(x, np.float64) + y, x, y)) == {1e8 + 1}
    assert set(in_lanes(lambda x, y: x + y, x, y)) == {1e8}


def test_choices_and_limits_go_lane_by_lane_and_nan_gives_the_limit():
    x, y = np.random.default_rng(1).normal(size=(2, WIDTH))
    x[3] = np.nan
    chosen = in_lanes(lambda x, y: where(x < y, lanes.at_least(y, 0), lanes.at_most(x, 0.5)), x, y)
    assert chosen.tolist() == np.where(x < y, np.fmax(y, 0), np.fmin(x, 0.5)).tolist()


def test_reductions_see_every_lane():
    @numba.njit
    def reduced(row):
        x = load(row, 0)
        return lanes.anywhere(x < 0), lanes.least(x), lanes.total(x)

    assert reduced(np.ones(WIDTH)) == (False, 1, WIDTH)
    for row in 1 - 3 * np.eye(WIDTH):
        assert reduced(row) == (True, -2, WIDTH - 3)


@pytest.mark.parametrize(
    ("exp", "log", "kind", "reach", "error"),
    [(exp32, log32, np.float32, 79, 1e-5), (exp64, log64, np.float64, 600, 1e-11)],
)
def test_exp_and_log_serve_lanes_too(exp, log, kind, reach, error):
    x = np.linspace(-reach, reach, WIDTH, dtype=kind)
    assert in_lanes(lambda x, _: exp(x), x, x) == pytest.approx(np.exp(x.astype(float)), rel=error, abs=0)
    assert in_lanes(lambda x, _: log(x), np.exp(x), x) == pytest.approx(x, rel=error / 10)


def test_the_last_column_pads_a_short_block():
    columns, block = np.arange(2.0 * (WIDTH + 2)).reshape(2, -1), np.empty((2, WIDTH))
    read(block, columns, WIDTH)
    assert block.tolist() == np.pad(columns[:, WIDTH:], [(0, 0), (0, WIDTH - 2)], "edge").tolist()
    assert [padded(size) for size in (0, 1, WIDTH, WIDTH + 1)] == [0, WIDTH, WIDTH, 2 * WIDTH]


def test_an_array_with_gaps_is_refused():
    with pytest.raises(numba.TypingError):
        numba.njit(lambda row: lanes.total(load(row, 0)))(np.ones(2 * WIDTH)[::2])
