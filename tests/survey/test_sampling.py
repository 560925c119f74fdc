import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rrbayes import Device, Sampling, fit_ordinal

DIRECT, FORCED = Device.direct(2), Device.forced(0.7, 2)
DESIGN = Sampling(weights="w", strata="stratum", clusters="village")


@pytest.fixture
def data():
    rng, n = np.random.default_rng(0), 1200
    village, x = np.arange(n) % 24, rng.normal(size=n)
    truth = 1 * (0.4 * x + 0.6 * rng.normal(size=24)[village] + rng.normal(size=n) > 0.5)
    place = {"stratum": village // 6, "village": village % 6, "w": rng.lognormal(6, 0.5, n)}
    return pd.DataFrame(
        {"truth": truth, "y": FORCED.respond(truth, rng), "x": x, "sex": rng.choice(["f", "m"], n), **place}
    )


def ml(formula, data, device=DIRECT, **options):
    return fit_ordinal(formula, data, device, **{"method": "ml", "sampling": DESIGN} | options)


def textbook(data, values, members):
    """A weighted mean, and each cluster's part in its error."""
    weights = data.w * members / (data.w * members).sum()
    mean = weights @ values
    totals = (weights * (values - mean)).groupby([data.stratum, data.village]).sum()
    return mean, (totals - totals.groupby("stratum").transform("mean")) * np.sqrt(6 / 5)


def test_prevalence_and_differences_are_the_textbook_ratio_estimates(data):
    fit, unbiased = ml("y ~ 1", data, FORCED), (data.y - 0.15) / 0.7
    (whole, parts), (women, of_women), (men, of_men) = (
        textbook(data, unbiased, members) for members in (1, data.sex == "f", data.sex == "m")
    )
    assert fit.prevalence().loc[1][:2].tolist() == pytest.approx([whole, np.linalg.norm(parts)], rel=1e-4)
    found, error = fit.differences("sex").loc["m vs f", 1], np.linalg.norm(of_men - of_women)
    assert found[:2].tolist() == pytest.approx([men - women, error], rel=1e-4)
    assert found.upper - found.estimate == pytest.approx(stats.t.ppf(0.975, 20) * error, rel=1e-4)
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(men - women) / error, 20), rel=1e-3)


def test_with_covariates_the_prevalence_keeps_the_designs_variance(data):
    data["x"] += data.village  # a cluster's mean now matters
    mean, parts = textbook(data, data.truth, 1)
    found = ml("truth ~ x", data, link="logit").prevalence().loc[1]
    assert found[:2].tolist() == pytest.approx([mean, np.linalg.norm(parts)], rel=1e-4)


def test_a_subset_keeps_the_clusters_that_it_empties(data):
    members = (data.village > 0) & (data.sex == "f")
    fit = ml("truth ~ 1", data, subset="village > 0 and sex == 'f'")
    assert fit.prevalence().sd[1] == pytest.approx(
        np.linalg.norm(textbook(data, data.truth, members)[1]), rel=1e-4
    )
    assert (fit.rows_used, fit.rows_dropped) == (members.sum(), 0)
    assert ml("truth ~ 1", data, subset=members).summary().equals(fit.summary())


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_the_weights_scale_changes_nothing(data, method):
    fits = (
        ml("y ~ x", data.assign(w=data.w * scale), FORCED, method=method, seed=1) for scale in (1, 2.0**-20)
    )
    pd.testing.assert_frame_equal(*(fit.summary() for fit in fits))


def test_a_census_keeps_the_devices_variance_alone(data):
    census = {"sampling": Sampling(population=len(data))}
    assert ml("truth ~ 1", data, **census).prevalence().sd[1] == pytest.approx(0, abs=1e-9)
    noise = np.sqrt(0.15 * 0.85 / len(data)) / 0.7
    assert ml("y ~ 1", data, FORCED, **census).prevalence().sd[1] == pytest.approx(noise, rel=1e-4)


@pytest.mark.parametrize("method", ["bayes", pytest.param("nuts", marks=pytest.mark.slow)])
def test_the_pseudo_posterior_has_the_designs_spread(data, method):
    fit, maximum = ml("truth ~ x", data, method=method, seed=1), ml("truth ~ x", data)
    for ours, theirs in ((fit.summary(), maximum.summary()), (fit.prevalence(), maximum.prevalence())):
        np.testing.assert_allclose(ours.upper - ours.lower, theirs.upper - theirs.lower, rtol=0.12)
    assert ml("truth ~ x", data, sampling=None).prevalence().sd[1] < 0.6 * fit.prevalence().sd[1]
    assert "pseudo-posterior" in str(fit) and "24 clusters, 4 strata, 20 degrees" in str(fit)


def test_rounded_sampling_weights_must_be_confirmed(data):
    data["w"] = data.w.round()
    for formula in ("truth ~ x", "truth ~ 1", "truth ~ sex"):
        with pytest.raises(ValueError, match="look like sampling weights"):
            ml(formula, data, sampling=None, weights="w")
    assert "respondents" in str(ml("truth ~ x", data, sampling=None, weights="w", weights_are_counts=True))
    table = data.groupby(["stratum", "village", "truth"], as_index=False).w.sum()
    assert ml("truth ~ 1", table, sampling=None, weights="w").rows_used == len(table)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (
            lambda d: ml("y ~ x", d[(d.stratum != 2) | (d.village == 0)]),
            "Stratum 2 of 'stratum' has only one cluster",
        ),
        (lambda d: ml("y ~ x", d.assign(w=-d.w)), "cannot be negative"),
        (lambda d: ml("y ~ x", d, sampling=Sampling(clusters="village", population=3)), "has 6 clusters"),
        (lambda d: ml("y ~ x", d, sampling=Sampling(clusters="vilage")), "Did you mean 'village'"),
        (lambda d: ml("y ~ x", d, sampling="w"), "sampling is 'w'"),
        (lambda d: ml("y ~ x + (1 | village)", d), "sampling and group cannot be combined"),
        (lambda d: ml("y ~ x", d, weights="w"), "sampling and weights cannot be combined"),
        (lambda d: ml("y ~ x", d).aic, "aic and sampling cannot be combined"),
        (lambda d: ml("y ~ x", d).likelihood_ratio(ml("y ~ 1", d)), "and sampling cannot be combined"),
        (lambda d: ml("y ~ x", d, method="bayes").loo(), "and sampling cannot be combined"),
        (lambda d: ml("y ~ x", d, subset="x > 99"), "subset leaves none"),
        (lambda d: Sampling(), "at least one"),
    ],
)
def test_refusals(data, attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt(data)
