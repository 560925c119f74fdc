import numpy as np
import pandas as pd
import pytest

from rrbayes import Device


@pytest.mark.parametrize(
    ("device", "matrix"),
    [
        (Device.forced(2 / 3, 2), [[5 / 6, 1 / 6], [1 / 6, 5 / 6]]),
        (Device.forced(0.5, shares=[0.2, 0.8]), [[0.6, 0.4], [0.1, 0.9]]),
        (Device.direct(2), [[1, 0], [0, 1]]),
        (Device.warner(0.7), [[0.7, 0.3], [0.3, 0.7]]),
        (Device.crosswise(0.25), [[0.25, 0.75], [0.75, 0.25]]),
        (Device.unrelated(0.8, 0.25), [[0.95, 0.05], [0.15, 0.85]]),
    ],
)
def test_matrices(device, matrix):
    np.testing.assert_allclose(device.matrix, matrix)
    np.testing.assert_allclose(device.chances([1, 0]), np.transpose(matrix)[::-1])


def test_epsilon_is_the_worst_likelihood_ratio():
    assert Device.forced(0.5, shares=[0.2, 0.8]).epsilon == pytest.approx(np.log(6))
    assert Device.warner([0.6, 0.75]).epsilon == pytest.approx(np.log(3))
    assert Device.direct().epsilon == Device.forced(0.5, shares=[0, 1]).epsilon == np.inf


@pytest.mark.parametrize("categories", [2, 3, 6])
def test_answers_follow_the_matrix(categories):
    rng = np.random.default_rng(categories)
    device = Device.from_matrix(rng.dirichlet(np.ones(categories), categories))
    truths = np.repeat(np.arange(categories), 20_000)
    shares = pd.crosstab(truths, device.respond(truths, rng), normalize="index")
    np.testing.assert_allclose(shares, device.matrix, atol=0.015)


def test_a_device_by_row_equals_one_device_for_each_row():
    rng = np.random.default_rng(0)
    g, shares = rng.choice([0.5, 0.7, 0.9], 30), rng.dirichlet(np.ones(3), 30)
    each = np.array([Device.forced(a, shares=b).matrix for a, b in zip(g, shares, strict=True)])
    np.testing.assert_allclose(Device.forced(g, shares=shares).matrix, each)
    np.testing.assert_allclose(Device.from_matrix(each).chances(np.full(30, 2)), each[:, :, 2])


def test_labels_pick_devices_built_from_all_rows_or_their_own():
    table = pd.DataFrame({"arm": ["a", "b", None, "b"], "p": [0.9, 0.6, 0.9, 0.8]}, index=[7, 5, 3, 1])
    for p in (table["p"], table["p"][table["arm"] == "b"]):
        device = Device.by_label(table["arm"], {"a": Device.direct(), "b": Device.warner(p)})
        np.testing.assert_allclose(device.matrix[:, 0, 0], [1, 0.6, np.nan, 0.8])


def test_rows_are_matched_by_label_after_sorting():
    device = Device.warner(pd.Series([0.6, 0.7, 0.8]))
    np.testing.assert_allclose(device.aligned(pd.Index([2, 0])).matrix[:, 0, 0], [0.8, 0.6])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Device.forced(0, 3), "no information"),
        (lambda: Device.warner(0.5), "no information"),
        (lambda: Device.from_matrix([[1, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]]), "no information"),
        (lambda: Device.forced(67, 3), "truthful is 67"),
        (lambda: Device.forced(np.nan, 3), "missing"),
        (lambda: Device.forced("most", 3), "truthful must hold numbers"),
        (lambda: Device.forced(0.5), "needs categories"),
        (lambda: Device.forced(0.5, 10**9), "from 2 to 50"),
        (lambda: Device.forced(2 / 3, shares=[1 / 6, 1 / 6]), "among the forced answers"),
        (lambda: Device.forced(0.5, 3, [0.5, 0.5]), "2 values but categories is 3"),
        (lambda: Device.from_matrix([[0.9, 0.3], [0.1, 0.7]]), "transpose"),
        (lambda: Device.from_matrix([[0.5, 0.25, 0.25]]), "one row and one column"),
        (lambda: Device.by_label(["a", "b"], {"a": Device.direct(2)}), r"no entry .*'b'"),
        (lambda: Device.warner([0.7, 0.8]).aligned(pd.RangeIndex(3)), "2 rows but the data have 3"),
        (lambda: Device.warner(0.7).chances([1, 2]), "from 0 to 1"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
