import numpy as np
import pandas as pd
import pytest
from ordinal import examples, grid
from scipy import special, stats

import rrbayes as rb
from rrbayes.ordinal import posterior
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


@pytest.mark.slow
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


@pytest.mark.parametrize(
    ("errors", "distribution"),
    [
        ("logistic", stats.logistic(0, 3**0.5 / np.pi)),
        ("student_t", stats.t(3, 0, 3**-0.5)),
        ("skewed", stats.expon(-1)),
        ("left_skewed", stats.weibull_max(1, 1)),
    ],
)
def test_errors_take_their_shape_from_the_same_random_numbers(errors, distribution):
    usual, shaped = (ordinal.Scenario(errors=each).dataset(0) for each in ("normal", errors))
    normal, other = ((data.latent - 10 * data.x1 + 10).to_numpy() / 0.5 for data in (usual, shaped))
    assert other == pytest.approx(distribution.ppf(special.ndtr(normal)))
    assert distribution.stats() == pytest.approx((0, 1))


def test_evasive_respondents_give_the_lowest_answer():
    scenario = ordinal.Scenario(n=50_000, evasion=0.2, replicates=2)
    obeyed, evaded = scenario.but(evasion=0).dataset(0).y, scenario.dataset(0).y
    assert set(evaded[evaded != obeyed]) == {1}
    assert (evaded[obeyed > 1] == 1).mean() == pytest.approx(0.2, abs=0.01)
    counts = ordinal.generate(scenario)
    assert counts.estimate.to_numpy() == pytest.approx(counts.truth.to_numpy(), abs=0.01)


@pytest.mark.parametrize(
    "settings",
    [
        {"prior_scale": 0.4},
        {"prior": "laplace", "prior_scale": 0.1, "sigma_prior": "log_uniform"},
        {"prior": "student_t", "prior_scale": 0.3, "sigma_prior": "half_normal"},
    ],
)
@pytest.mark.slow
def test_changed_priors_move_the_posterior_and_both_engines_alike(settings):
    scenario = ordinal.Scenario(n=375, replicates=2)
    estimators = [ordinal.Estimator(**settings, method=method) for method in ("bayes", "nuts")]
    fast, nuts, usual = (ordinal.fit(scenario, each) for each in (*estimators, ordinal.Estimator()))
    assert ((fast["median"] - nuts["median"]).abs() < 0.05 * (nuts.upper - nuts.lower)).all()
    assert (fast["median"] < usual["median"] - 0.02 * (nuts.upper - nuts.lower)).all()


def test_the_default_priors_are_those_of_fit_ordinal():
    scenario = ordinal.Scenario(n=200, replicates=2, thresholds=[2.6, 5, 6.7])
    row = ordinal.fit(scenario, ordinal.Estimator(paper_priors=False, prior_scale=1)).iloc[0]
    fit = rb.fit_ordinal(
        "y ~ x1", scenario.dataset(0), scenario.device, anchors=(2.6, 6.7), prior_scale=1, seed=0
    )
    theirs = fit.summary().loc["x1", ["estimate", "lower", "upper"]].tolist()
    assert [row["median"], row.lower, row.upper] == pytest.approx(theirs, abs=0.15)
    with pytest.raises(ValueError, match=r"sigma_prior.*no effect"):
        ordinal.Estimator(paper_priors=False, sigma_prior="log_uniform")


@pytest.mark.slow
def test_a_uniform_prior_on_sigma_stops_at_its_scale():
    scenario = mixed.Scenario(groups=30, size=10, sigma=2, replicates=2)
    fast, nuts = (mixed.fit(scenario, mixed.Estimator(prior_scale=1.2, method=m)) for m in ("bayes", "nuts"))
    assert not fast.failed.any() and fast[fast.term == "variance"].upper.between(1.4, 1.44).all()
    assert fast["median"].to_numpy() == pytest.approx(nuts["median"].to_numpy(), abs=0.04)


def test_a_log_uniform_sigma_meets_the_standard_against_a_grid():
    scenario, tables = ordinal.Scenario(replicates=4), []
    for index in range(scenario.replicates):
        data = scenario.responses(index)
        exact = grid.slope_posteriors(data, scenario.anchors, (300, 300, 24), log_sigma=True)["normal"]
        prior = ordinal.Estimator(sigma_prior="log_uniform").stated(scenario)
        drawn = posterior.sample_for_study(data, prior, np.random.default_rng(0), examples.slopes_of(data))
        tables.append(examples.errors(drawn, [exact]))
    examples.assert_meets_standard(tables)
