import numpy as np
import pytest

from rrbayes.papers import claims, mixed, ordinal, verdicts
from rrbayes.study import mixed as mixed_study
from rrbayes.study import ordinal as ordinal_study
from rrbayes.study.performance import Estimate
from rrbayes.study.run import Run


@pytest.mark.parametrize(
    ("ours", "reconstructed", "verdict"),
    [
        (Estimate(10.42, 0.1), False, "reproduced"),  # the tolerance is 0.3 × sqrt(2) + 0.005 = 0.429
        (Estimate(10.44, 0.1), False, "differs"),
        (Estimate(12, 2), False, "inconclusive"),
        (Estimate(30, 2), False, "differs"),
        (Estimate(np.nan, np.nan), False, "inconclusive"),
        (Estimate(10, 0.1), True, "reconstructed"),
    ],
)
def test_the_rule(ours, reconstructed, verdict):
    assert verdicts.cell("mse", 10, ours, 1000, 0.005, reconstructed)["verdict"] == verdict


def test_coverage_takes_its_error_from_the_published_proportion():
    cell = verdicts.cell("coverage", 0.95, Estimate(1, 0), 20, 0.005)
    assert cell["tolerance"] == pytest.approx(3 * np.sqrt(0.95 * 0.05 / 20 * 1.02) + 0.005)


@pytest.mark.parametrize("number", [3, 4, 5])
def test_the_published_gains_follow_from_the_published_table_2(number):
    keys = ["p", "J", "n", "prior"]
    table2 = verdicts.published("ordinal-table2").melt(keys, list(ordinal.MEASURES), "measure", "published")
    table2 = table2.assign(replicated=table2.published, mcse=0.0, tolerance=0.0, verdict="reproduced")
    gains = ordinal.gains(number, table2, 1000)
    assert len(gains) == 48
    assert set(gains.verdict) == {"reproduced"}
    assert (gains.replicated - gains.published).abs().median() < 0.5


def test_only_the_papers_parameters_get_a_verdict():
    scenario, normal = ordinal.scenarios(Run(replicates=3, seed=5))[0], ordinal_study.Estimator()
    assert len(ordinal.table2_rows(scenario, [normal])) == 3
    assert ordinal.table2_rows(scenario.but(g=0.7), [normal]).empty
    assert ordinal.table2_rows(scenario, [normal.but(anchors="printed")]).empty
    assert mixed.table_rows(mixed_study.Scenario(sigma=2), mixed.estimators(Run())).empty


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([4, 5], "supported"),
        ([4, -4], "supported in part"),
        ([1, -4], "not supported"),
        ([1, -1], "unresolved"),
    ],
)
def test_directional_claims(values, verdict):
    assert claims.directional(Estimate(value, 1) for value in values) == verdict


@pytest.mark.parametrize(("value", "verdict"), [(1, "supported"), (-9, "unresolved"), (-14, "not supported")])
def test_claims_of_no_difference(value, verdict):
    assert claims.negligible(Estimate(value, 1), margin=10) == verdict
