import numpy as np
import pandas as pd
import pytest
from scipy import special

from rrbayes.study import mixed, ordinal, performance


def test_ordinal_answers_follow_the_device():
    scenario = ordinal.Scenario(n=200_000, g=0.6, q=[0.5, 0.3, 0.2])
    data = scenario.dataset(0)
    observed = pd.crosstab(data.truth, data.y, normalize="index").to_numpy()
    assert observed == pytest.approx(0.6 * np.eye(3) + 0.4 * np.array([0.5, 0.3, 0.2]), abs=0.01)
    assert (data.latent - (10 * data.x1 - 10)).std() == pytest.approx(0.5, abs=0.005)
    assert data.latent[data.truth == 2].between(3.7, 6.2).all()


def test_one_covariate_sample_can_be_kept():
    kept, redrawn = ordinal.Scenario(covariate_sample=1), ordinal.Scenario()
    assert kept.dataset(0).x1.equals(kept.dataset(1).x1)
    assert not kept.dataset(0).y.equals(kept.dataset(1).y)
    assert not redrawn.dataset(0).x1.equals(redrawn.dataset(1).x1)


@pytest.mark.parametrize(
    ("effects", "mean"), [("normal", 0), ("exponential", 0), ("uncentred_exponential", 2)]
)
def test_group_effects(effects, mean):
    data = mixed.Scenario(groups=50_000, size=2, sigma=2, effects=effects).dataset(0)
    assert (data.effect.mean(), data.effect.std()) == pytest.approx((mean, 2), abs=0.05)
    assert data.y.mean() == pytest.approx(special.expit(1 + 0.8 * data.x + data.effect).mean(), abs=0.005)


@pytest.mark.parametrize(
    ("settings", "slope"),
    [
        ({}, 10),
        ({"method": "ml"}, 10),
        ({"anchors": "printed"}, 10 * 2 / 4.1),
        ({"anchors": "rescaled"}, 10),
        ({"method": "ml", "mistake": "unit_sigma"}, 10 / 0.5),
    ],
)
def test_large_samples_recover_the_slope_on_each_scale(settings, slope):
    scenario = ordinal.Scenario(n=8000, thresholds=[2.6, 5, 6.7], replicates=3)
    assert ordinal.fit(scenario, ordinal.Estimator(**settings)).estimate.mean() == pytest.approx(
        slope, rel=0.06
    )


def test_ignoring_the_device_shrinks_the_slope():
    estimator = ordinal.Estimator(method="ml", mistake="ignore_device")
    assert (
        ordinal.fit(ordinal.Scenario(n=8000, thresholds=[2.6, 5, 6.7], replicates=2), estimator).upper.max()
        < 9
    )


def test_separated_data_sets_have_no_ml_estimate_and_keep_their_posterior():
    scenario = mixed.Scenario(intercept=2.5, replicates=30)
    separated = mixed.generate(scenario).set_index("replicate").separated
    ml, bayes = (mixed.fit(scenario, estimator) for estimator in mixed.Comparison().estimators)
    assert 0 < separated.sum() <= performance.counts(ml)["failed"] < 30
    assert ml[ml.replicate.map(separated)].estimate.isna().all()
    assert bayes.estimate.notna().all()


def test_nuts_and_the_fast_engine_meet_the_same_data():
    scenario = ordinal.Scenario(n=375, replicates=2)
    fast, nuts = (ordinal.fit(scenario, ordinal.Estimator(method=method)) for method in ("bayes", "nuts"))
    assert "r_hat" in nuts
    assert ((fast["median"] - nuts["median"]).abs() < 0.2 * nuts.sd).all()


def test_estimators_of_one_name_each_get_a_row():
    true, printed = ordinal.Estimator(), ordinal.Estimator(anchors="printed")
    measured = ordinal.measure(
        ordinal.Scenario(replicates=2), [true, printed, true, true.but(prior="laplace")]
    )
    means = measured["value"].xs("mean", level="measure")
    assert list(means.index) == ["normal, anchors=true", "normal, anchors=printed", "laplace"]
    assert means.iloc[1] < means.iloc[0] / 2
    both = mixed.measure(
        mixed.Scenario(replicates=2), [mixed.Estimator(), mixed.Estimator(prior="half_normal")]
    )
    assert list(both.index.unique("estimator")) == ["bayes, prior=uniform", "bayes, prior=half_normal"]
