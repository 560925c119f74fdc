import numpy as np
import pandas as pd
import pytest

from rrbayes.study import performance
from rrbayes.study.performance import Estimate


def fits_of(estimates, half_width=1.5):
    estimates = np.asarray(estimates, dtype=float)
    columns = {"estimate": estimates, "median": estimates, "failed": np.isnan(estimates)}
    ends = {"lower": estimates - half_width, "upper": estimates + half_width}
    return pd.DataFrame({"replicate": range(len(estimates)), "term": "x", "truth": 10.0, **columns, **ends})


def test_measures_by_hand():
    found = performance.estimates(fits_of([9, 10, 11, 12]))
    assert found["bias"] == pytest.approx((0.5, np.sqrt(5 / 3) / 2))
    assert [found[name].value for name in ("mse", "length", "coverage", "median")] == [1.5, 3, 0.75, 10.5]


def test_a_fit_with_no_estimate_is_counted_and_not_averaged():
    fits = fits_of([10, np.nan, 11])
    assert performance.estimates(fits)["coverage"].value == 1
    assert performance.counts(fits).to_dict() == {"fits": 3, "failed": 1}


def test_standard_errors_match_the_spread_of_repeated_studies():
    rng = np.random.default_rng(0)
    studies = []
    for _ in range(150):
        errors = rng.standard_normal(300)
        first, second = fits_of(10 + errors), fits_of(10 + 0.8 * errors + 0.3 * rng.standard_normal(300))
        found = performance.estimates(first)
        independent = performance.average(pd.Series(rng.exponential(size=300)))
        paired = performance.paired(first, second, "mse")
        studies.append(
            [found["rmse"], found["median"], found["coverage"], found["mse"].over(independent), *paired]
        )
    values, errors = np.transpose(studies)
    assert values.std(axis=1) == pytest.approx(errors.mean(axis=1), rel=0.2)


def test_a_sign_needs_three_standard_errors():
    assert [Estimate(value, 1).sign for value in (3.1, 2.9, -3.1, np.nan)] == [1, 0, -1, 0]
