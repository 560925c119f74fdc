import numpy as np
import pandas as pd
import pytest

from rrbayes import Device, Sampling, fit_ordinal, plan_survey
from rrbayes.ordinal.simulate import simulate
from rrbayes.study.planning import PlanSettings


def test_two_groups_give_the_textbook_variance_of_a_log_odds_ratio():
    plan = plan_survey(Device.direct(), [0.7, 0.3], np.log(8 / 3), covariate="binary", link="logit")
    variance = 2 / (0.2 * 0.8) + 2 / (0.4 * 0.6)
    assert plan.interval_length(100) == pytest.approx(2 * 1.959964 * np.sqrt(variance / 100))


def test_warners_variance():
    plan = plan_survey(Device.warner(0.7), [0.8, 0.2], 0.3)
    variance = 0.2 * 0.8 + 0.7 * 0.3 / 0.4**2
    assert plan.prevalence_length(500) == pytest.approx(2 * 1.959964 * np.sqrt(variance / 500))


def test_the_planned_sample_has_the_planned_power():
    rng, device = np.random.default_rng(0), Device.forced(2 / 3, shares=[0.5, 0.2, 0.3])
    plan = plan_survey(device, [0.5, 0.3, 0.2], 0.3)
    n, rows = plan.n_needed, []
    assert plan.power(n - 1) < 0.8 <= plan.power(n)
    for _ in range(250):
        x = rng.normal(size=(n, 1))
        data = pd.DataFrame({"x": x[:, 0], "y": simulate(x, 0, [0.3], plan.cuts, 1, device, rng).answers})
        rows.append(fit_ordinal("y ~ x", data, device, method="ml").summary().loc["x"])
    found = pd.DataFrame(rows)
    assert (found["lower"] > 0).mean() == pytest.approx(0.8, abs=0.07)
    assert (found["upper"] - found["lower"]).median() == pytest.approx(plan.interval_length(n), rel=0.04)


def test_privacy_costs_respondents():
    plan = PlanSettings(truthful="3/4", shares="1/2,1/4,1/4").plan()
    table = plan.table([500], truthful=[0.3, 0.75, 1])
    assert table["n_needed"].is_monotonic_decreasing and table["epsilon"].is_monotonic_increasing
    assert table["n_needed"].iloc[1] == plan.n_needed and f"{plan.n_needed:,} for 80% power" in str(plan)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"expected": [0.5, 0.4]}, "summing to 1"),
        ({"effect": 0}, "effect is 0"),
        ({"power": 80}, "power is 80"),
        ({"device": "warner", "p": 0.7}, "2 categories"),
        ({"truthful": "most"}, "truthful is 'most'"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(ValueError, match=message):
        PlanSettings(**changes).plan()


def test_clusters_give_kishs_design_effect():
    plan = plan_survey(Device.direct(), [0.5, 0.5], 0.001, cluster_size=11, icc=0.3)
    kish = 1 + 10 * 2 / np.pi * np.arcsin(0.3)  # the correlation of two signs
    simple = plan_survey(Device.direct(), [0.5, 0.5], 0.001)
    for length in ("prevalence_length", "interval_length"):
        assert getattr(plan, length)(100) == pytest.approx(
            np.sqrt(kish) * getattr(simple, length)(100), rel=1e-4
        )
    assert plan.n_needed % 11 == 0 and f"design effect {kish:.2f}" in str(plan)


@pytest.mark.parametrize("shared", [True, False])
def test_a_plan_with_clusters_and_evasion_has_the_length_that_a_fit_finds(shared):
    rng, device, clusters = np.random.default_rng(0), Device.forced(0.75, 3), np.arange(80_000) // 8
    field = {"evasion": 0.2, "evaders": "carriers", "cluster_size": 8, "icc": 0.4, "shared_covariate": shared}
    plan, x = plan_survey(device, [0.5, 0.3, 0.2], 0.4, **field), rng.normal(size=len(clusters))
    x = x[clusters] if shared else x
    latent = 0.4 * x + 0.4**0.5 * rng.normal(size=len(x))[clusters] + 0.6**0.5 * rng.normal(size=len(x))
    evaded = device.with_evasion(0.2, "carriers")
    data = pd.DataFrame({"x": x, "c": clusters, "y": evaded.respond(np.digitize(latent, plan.cuts), rng)})
    slope = (
        fit_ordinal("y ~ x", data, evaded, method="ml", sampling=Sampling(clusters="c")).summary().loc["x"]
    )
    assert slope.upper - slope.lower == pytest.approx(plan.interval_length(len(x)), rel=0.04)
    ignored = fit_ordinal("y ~ 1", data, device, method="ml").prevalence().estimate
    np.testing.assert_allclose(ignored, plan.apparent, atol=0.015)
