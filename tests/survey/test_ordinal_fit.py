"""The questions that a fit answers, against formulas and statsmodels."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from rrbayes import Device, fit_ordinal
from rrbayes.survey import uncertainty

DEVICE = Device.forced(0.7, shares=[0.5, 0.3, 0.2])


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(3)
    x, group = rng.normal(size=600), rng.integers(2, size=600)
    truths = np.searchsorted([0, 1], 1.5 * x + 0.5 * group + rng.normal(size=600))
    return pd.DataFrame({"y": DEVICE.respond(truths, rng), "yes": (truths > 0) * 1, "x": x, "group": group})


@pytest.fixture(scope="module")
def bayes(data):
    return fit_ordinal("y ~ x + group", data, DEVICE, seed=0)


def test_prevalence_without_covariates_has_a_closed_form(data):
    shares = data.y.value_counts(normalize=True).sort_index().to_numpy()
    table = fit_ordinal("y ~ 1", data, DEVICE, method="ml").prevalence()
    np.testing.assert_allclose(table["estimate"], (shares - 0.3 * np.array([0.5, 0.3, 0.2])) / 0.7, atol=1e-6)
    np.testing.assert_allclose(table["sd"], np.sqrt(shares * (1 - shares) / 600) / 0.7, rtol=1e-4)


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_a_strong_covariate_does_not_shrink_a_direct_prevalence_interval(data, method):
    table = fit_ordinal("yes ~ x", data, Device.direct(), method=method, seed=0).prevalence()
    assert table.loc[1, "sd"] == pytest.approx(data.yes.sem(), rel=0.07)


@pytest.mark.parametrize("link", ["probit", "logit"])
def test_effects_predictions_and_aic_match_statsmodels(data, link):
    ours = fit_ordinal("yes ~ x + group", data, Device.direct(), method="ml", link=link)
    theirs = getattr(smf, link)("yes ~ x + group", data).fit(disp=0)
    margins, effects = theirs.get_margeff(dummy=True), ours.marginal_effects().xs(1, level="category")
    np.testing.assert_allclose(
        effects[["estimate", "sd"]].T, [margins.margeff, margins.margeff_se], rtol=1e-4
    )
    predicted = ours.predict(data[:5]).xs(1, level="category")
    np.testing.assert_allclose(predicted["estimate"], theirs.predict(data[:5]), rtol=1e-5)
    assert ours.aic == pytest.approx(theirs.aic)


@pytest.mark.parametrize("terms", ["x * group + I(x ** 2)", "bs(x, df=4)"])
def test_an_effect_runs_through_all_its_terms(data, terms):
    fit = fit_ordinal(f"y ~ {terms}", data, DEVICE, method="ml")
    step = np.where(data.x > 0, -1e-5, 1e-5)
    change = (fit.predict(data.assign(x=data.x + step)) - fit.predict(data))["estimate"].unstack()
    np.testing.assert_allclose(
        fit.marginal_effects().loc["x", "estimate"], change.div(step, axis=0).mean(), atol=1e-4
    )


def test_a_step_has_no_derivative(data):
    fit = fit_ordinal("y ~ I(x >= 0)", data.round(), DEVICE, method="ml")
    assert fit.marginal_effects().index.unique("change").tolist() == ["x: + 1"]


def test_predictions_are_probabilities(data, bayes):
    new = pd.DataFrame({"x": [-50, 0, 50, np.nan], "group": 1}, list("abcd"))
    for fit in (bayes, fit_ordinal("y ~ x + group", data, DEVICE, method="ml")):
        table = fit.predict(new)
        assert table.loc["d"].isna().all(axis=None)
        np.testing.assert_allclose(table["estimate"].unstack()[:3].sum(axis=1), 1)
        assert table.drop("d").eval("0 <= lower <= upper <= 1").all()


def test_bayes_agrees_with_the_delta_method(data, bayes):
    delta = fit_ordinal("y ~ x + group", data, DEVICE, method="ml")
    np.testing.assert_allclose(bayes.marginal_effects(), delta.marginal_effects(), atol=0.015)


def test_chunks_change_nothing(data, bayes, monkeypatch):
    whole = bayes.marginal_effects(), bayes.predict(data), bayes.check()
    monkeypatch.setattr(uncertainty, "CHUNK_CELLS", 200_000)
    for before, after in zip(
        whole, (bayes.marginal_effects(), bayes.predict(data), bayes.check()), strict=True
    ):
        np.testing.assert_allclose(after, before, atol=1e-10)


def test_the_check_catches_a_wrong_device(data, bayes):
    assert bayes.check()["residual"].abs().max() < 2.5
    wrong = fit_ordinal("y ~ x + group", data, Device.forced(0.4, 3), method="ml")
    assert wrong.check()["residual"].abs().max() > 3


def test_loo_matches_exact_leave_one_out_and_counts_frequencies(monkeypatch):
    monkeypatch.setattr(uncertainty, "CHUNK_CELLS", 1)
    counts = np.array([30, 20, 10])
    table = pd.DataFrame({"y": [0, 1, 2], "n": counts})
    fit = fit_ordinal("y ~ 1", table, Device.direct(), weights="n", seed=0)
    # Under a flat Dirichlet, a left-out answer has probability count / (59 + 3).
    assert fit.loo().elpd == pytest.approx(counts @ np.log(counts / 62), abs=0.25)
    assert fit.loo().n_data_points == 60
    assert fit.prevalence().loc[2, "upper"] == pytest.approx(stats.beta(11, 52).ppf(0.975), abs=0.015)


def test_loo_prefers_the_right_model(data):
    fits = {terms: fit_ordinal(f"y ~ {terms}", data[:150], DEVICE, seed=0).loo() for terms in ("1", "x")}
    assert az.compare(fits).index[0] == "x"


def test_loo_survives_answers_that_every_draw_agrees_on(data):
    rng = np.random.default_rng(0)
    sharp = data[:200].assign(
        y=DEVICE.respond(np.searchsorted([-2, 2], 8 * data.x[:200] + rng.normal(size=200)), rng)
    )
    loo = fit_ordinal("y ~ x", sharp, DEVICE, seed=0).loo()
    assert loo.elpd_i.max() == pytest.approx(np.log(DEVICE.matrix.max()), abs=1e-6) and not loo.warning


def test_loo_warns_of_an_influential_answer(data):
    wild = data[:60].assign(x=data.x[:60].mask(data.index[:60] == data.yes.argmin(), 30))
    with pytest.warns(UserWarning, match="1 influential"):
        fit_ordinal("yes ~ x", wild, Device.direct(), seed=0).loo()


def test_sensitivity_tells_weak_data_from_strong(data, bayes):
    weak = fit_ordinal("I(x > 0) ~ I(2 * x)", data[:40], Device.direct(), seed=0)
    assert bayes.sensitivity()["shift"].abs().max() < 0.3 < 1 < weak.sensitivity()["shift"].abs().max()


def test_arviz_gets_the_same_posterior(data):
    fit = fit_ordinal("y ~ I(x / 2)", data, DEVICE, anchors=(0, 1), seed=0)
    draws = fit.to_arviz().posterior
    assert list(draws) == ["Intercept", "I(x ÷ 2)", "sigma"]
    assert float(draws["sigma"].median()) == pytest.approx(fit.summary().loc["sigma", "estimate"], rel=0.01)


def test_questions_for_the_other_method_are_refused(data, bayes):
    ml = fit_ordinal("y ~ x", data, DEVICE, method="ml")
    for ask in (ml.loo, ml.sensitivity, ml.to_arviz, lambda: bayes.aic):
        with pytest.raises(ValueError, match="method"):
            ask()


def test_plots_draw_the_estimates(bayes):
    ax = bayes.plot("prevalence")
    np.testing.assert_allclose(ax.lines[0].get_xdata(), bayes.prevalence()["estimate"])
    plt.close(ax.figure)
