"""Random intercepts in `fit_ordinal`, and what every fit with groups can answer."""

from base64 import b64decode

import arviz as az
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import integrate, special, stats

import rrbayes as rb

DEVICE = rb.Device.forced(0.8, 3)
ERRORS = {"probit": stats.norm, "logit": stats.logistic}


def schools(seed=0, groups=30, size=20, sd=0.8, device=DEVICE):
    rng = np.random.default_rng(seed)
    school, effects = rng.integers(groups, size=groups * size), sd * rng.normal(size=groups)
    x, town = rng.normal(size=len(school)), rng.choice(["large", "small"], len(school))
    truths = np.searchsorted([-0.3, 0.9], 0.6 * x + effects[school] + rng.normal(size=len(x)))
    names = [f"S{code:02}" for code in school]
    return pd.DataFrame({"y": device.respond(truths, rng), "x": x, "town": town, "school": names}), effects


DATA, EFFECTS = schools()


def fit(formula="y ~ x + (1 | school)", data=DATA, device=DEVICE, **options):
    return rb.fit_ordinal(formula, data, device, **{"method": "ml", "seed": 1} | options)


@pytest.fixture(scope="module")
def bayes():
    return fit(method="bayes")


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {"group": "school"}),
        ("y~(1|school)+x", {}),
        ("y ~ x + (1 | C(school))", {"group": "school"}),
        ("y ~ . - town + (1 || `school`)", {}),
    ],
)
def test_the_ways_to_name_a_group_agree(formula, options):
    found = fit(formula, **options)
    assert found.terms == ["x", "cut1", "cut2", "group_sd"] and found.groups == 30
    pd.testing.assert_frame_equal(found.summary(), fit().summary())


def test_a_bar_within_a_function_is_no_group():
    assert fit("y ~ I((x > 1) | (x < -1))").groups == 0


@pytest.mark.parametrize(
    ("formula", "change", "options", "message"),
    [
        ("y ~ (x | school)", {}, {}, "Random slopes.*not supported"),
        ("y ~ x + (1 + x | school)", {}, {}, "Random slopes.*not supported"),
        ("y ~ (1 | school) + (1 | town)", {}, {}, "second grouping.*not supported"),
        ("y ~ (1 | town/school)", {}, {}, "second grouping.*not supported"),
        ("y ~ (1 | school)", {}, {"group": "town"}, "second grouping.*not supported"),
        ("y ~ x", {}, {"group": ["school", "town"]}, "second grouping.*not supported"),
        ("y ~ x * (1 | school)", {}, {}, "with a '\\+'"),
        ("y ~ x + 1 | school", {}, {}, r"add \(1 \| group\)"),
        ("y ~ (1 | schol)", {}, {}, "Did you mean 'school'"),
        ("y ~ (1 | I(x > 0))", {}, {}, "must be a column"),
        ("y ~ (1 | y)", {}, {}, "is the outcome"),
        ("y ~ (1 | school)", {"school": "a"}, {}, "one group"),
        ("y ~ (1 | school)", {"school": DATA.index}, {}, "single trial or answer"),
        ("y ~ town + (1 | town)", {}, {}, "own intercept"),
        ("y ~ (1 | school)", {"school": DATA.school.mask(DATA.x > 2, "s01")}, {}, "differ only in case"),
        ("y ~ (1 | school)", {}, {"anchors": (0, 1), "paper_priors": True}, "no prior for groups"),
    ],
)
def test_what_is_not_supported_or_not_identified_is_named(formula, change, options, message):
    with pytest.raises(ValueError, match=message):
        fit(formula, DATA.assign(**change), **options)


def test_order_spacing_gaps_and_frequencies_make_no_difference():
    data = DATA.assign(x=DATA.x.round())
    untidy = data.assign(school=data.school.mask(data.x > 0, " " + data.school)).sample(
        frac=1, random_state=0
    )
    untidy.loc[-1] = {"y": 1, "x": 0.0, "town": "large", "school": " "}
    counted = data.value_counts(["y", "x", "school"]).reset_index()
    expected = fit(data=data)
    for other in (fit(data=untidy), fit(data=counted, weights="count")):
        for table in ("summary", "prevalence", "group_effects", "check"):
            pd.testing.assert_frame_equal(getattr(other, table)(), getattr(expected, table)(), atol=1e-5)


def test_anchors_rescale_the_groups_sd_too():
    usual, anchored = fit(), fit(anchors=(2, 5))
    estimates = anchored.summary().estimate
    assert estimates["group_sd"] / estimates["sigma"] == pytest.approx(usual.summary().estimate["group_sd"])
    pd.testing.assert_series_equal(anchored.intraclass_correlation(), usual.intraclass_correlation())


@pytest.mark.parametrize("link", ERRORS)
def test_predictions_and_effects_are_integrals_over_the_groups(link):
    found, error = fit(link=link), ERRORS[link]
    slope, _, cut, sd = found.summary().estimate

    def averaged(function, x):
        return integrate.quad_vec(lambda z: function(slope * x + sd * z - cut) * stats.norm.pdf(z), -9, 9)[0]

    x, every = np.array([-4.0, 0.0, 1.5]), DATA.x.to_numpy()
    predicted = found.predict(pd.DataFrame({"x": x})).xs(2, level="category").estimate
    assert predicted.to_numpy() == pytest.approx(averaged(error.cdf, x), rel=1e-3)
    assert found.prevalence().estimate[2] == pytest.approx(averaged(error.cdf, every).mean(), abs=1e-6)
    effect = found.marginal_effects().estimate["x", 2]
    assert effect == pytest.approx(slope * averaged(error.pdf, every).mean(), abs=1e-5)
    assert found.intraclass_correlation().estimate == pytest.approx(sd**2 / (sd**2 + error.var()))

    own, members = found.group_effects().estimate["S07"], every[DATA.school == "S07"]
    predicted = found.predict(pd.DataFrame({"x": x}), group="S07").xs(2, level="category").estimate
    assert predicted.to_numpy() == pytest.approx(error.cdf(slope * x + own - cut))
    assert found.prevalence(group="s07").estimate[2] == pytest.approx(
        error.cdf(slope * members + own - cut).mean()
    )
    effect = found.marginal_effects(group="S07").estimate["x", 2]
    assert effect == pytest.approx(slope * error.pdf(slope * members + own - cut).mean(), abs=1e-5)


def test_the_two_methods_agree_on_every_table(bayes):
    def tables(found):
        new = pd.DataFrame({"x": [0.5]})
        return [
            found.prevalence(),
            found.marginal_effects(),
            found.group_effects(),
            found.predict(new, group="S03"),
        ]

    for ours, theirs in zip(tables(bayes), tables(fit()), strict=True):
        assert ((ours.estimate - theirs.estimate) / theirs.sd).abs().max() < 0.5
        assert (ours.sd / theirs.sd).to_numpy() == pytest.approx(1, abs=0.2)
    effects = bayes.group_effects()
    assert (
        effects.index.name == "school" and ((effects.lower < EFFECTS) & (effects.upper > EFFECTS)).sum() >= 26
    )


@pytest.mark.slow
def test_nuts_agrees_on_the_terms_and_on_the_intercepts_that_it_samples(bayes):
    slow = fit(method="nuts")
    assert not slow.diagnostics["failed"]
    assert (slow.summary() - bayes.summary()).div(bayes.summary().sd, axis=0).abs().max(axis=None) < 0.25
    draws = slow.estimates.trace.posterior
    sampled = (draws["standard_effects"] * draws["parameters"][..., -1]).to_numpy().reshape(-1, 30)
    ours = bayes.group_effects()
    theirs = np.column_stack(
        [sampled.mean(axis=0), sampled.std(axis=0), *np.quantile(sampled, [0.025, 0.975], axis=0)]
    )
    assert (ours - theirs).div(ours.sd, axis=0).abs().max(axis=None) < 0.25


def test_a_zero_variance_is_a_result():
    alike = pd.concat([DATA[:60].assign(school=name) for name in "abcde"], ignore_index=True)
    found = fit(data=alike)
    sd, correlation = found.summary().loc["group_sd"], found.intraclass_correlation()
    assert found.diagnostics["zero_variance"] and not found.diagnostics["failed"]
    assert sd.estimate == sd.lower == 0 < sd.upper < 0.5 and "group_sd is 0" in " ".join(found.notes)
    assert correlation.estimate == 0 and correlation.upper == pytest.approx(sd.upper**2 / (1 + sd.upper**2))
    assert found.log_likelihood == pytest.approx(fit("y ~ x", alike).log_likelihood)
    assert (found.group_effects().estimate == 0).all() and found.group_effects().upper.isna().all()


def test_groups_of_one_mind_have_no_finite_sd():
    found = fit("y ~ (1 | school)", DATA.assign(y=DATA.school > "S12")[:150], rb.Device.direct())
    assert found.diagnostics["failed"] and np.isnan(found.summary().estimate["group_sd"])
    assert np.isnan(found.intraclass_correlation().estimate) and "Intraclass" in found.to_html()
    with pytest.raises(ValueError, match="finite estimate of group_sd"):
        found.group_effects()


def test_an_sd_that_a_weak_device_hides_is_called_unidentified():
    device, rng = rb.Device.warner(0.6), np.random.default_rng(3)
    pairs = pd.DataFrame({"y": device.respond(rng.random(200) < 0.4, rng), "school": np.arange(200) // 2})
    assert "group_sd" in " ".join(fit("y ~ (1 | school)", pairs, device).notes)
    assert "much of the answer for Intercept, group_sd" in " ".join(
        fit("y ~ (1 | school)", pairs, device, method="bayes").notes
    )


def test_the_check_passes_the_true_device_and_fails_a_wrong_one(bayes):
    assert bayes.check().residual.abs().max() < 2.5
    skewed = rb.Device.forced(0.4, shares=[0.05, 0.9, 0.05])
    assert fit(device=skewed, method="bayes").check().residual.abs().max() > 4


def test_loo_leaves_out_whole_groups(bayes):
    found, pooled = bayes.loo(), fit("y ~ x", method="bayes")
    assert found.n_data_points == 30
    # By refitting without one school, and averaging the likelihood of its answers over new intercepts.
    rows, rest = DATA[DATA.school == "S00"], fit(data=DATA[DATA.school != "S00"], method="bayes").estimates
    (slope, *cuts, sd), z = rest.draws[:, :, None], stats.norm.ppf((np.arange(100) + 0.5) / 100)
    logs = 0
    for x, y in zip(rows.x, rows.y, strict=True):
        below = special.ndtr(np.array(cuts) - slope * x - sd * z)
        logs += np.log(np.tensordot(DEVICE.matrix[:, y], np.diff(below, axis=0, prepend=0, append=1), 1))
    assert found.elpd_i[0].item() == pytest.approx(np.log(rest.weights @ np.exp(logs).mean(axis=1)), abs=0.05)
    assert az.compare({"grouped": found, "pooled": pooled.loo(groups=DATA.school)}).index[0] == "grouped"
    with pytest.raises(ValueError, match="rows and groups"):
        az.compare({"grouped": found, "pooled": pooled.loo()})
    with pytest.raises(ValueError, match="column of the table"):
        pooled.loo(groups=DATA.school[::-1])


def test_the_caterpillar_is_in_order_and_the_report_names_no_group(bayes, tmp_path):
    ax, effects = bayes.plot("groups", Figure().subplots()), bayes.group_effects().estimate.sort_values()
    assert [label.get_text() for label in ax.get_yticklabels()] == effects.index.tolist()
    assert ax.lines[0].get_xdata() == pytest.approx(effects.to_numpy())
    assert not bayes.plot("groups", Figure().subplots(), names=False).get_yticklabels()
    bayes.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    figures = [b64decode(part.split('"')[0]).decode() for part in page.split("base64,")[1:]]
    assert "Intraclass correlation" in page and "groups less alike" in page
    assert any("30 groups, in order" in each for each in figures)
    assert not any(">S07<" in each for each in [page, *figures])


def test_questions_about_groups_need_groups(bayes):
    with pytest.raises(ValueError, match="needs a model with groups"):
        fit("y ~ x").group_effects()
    with pytest.raises(ValueError, match="not one of the 30 groups"):
        bayes.prevalence(group="S99")


@pytest.mark.parametrize("formula", ["yes ~ town + (1 | school)", "yes ~ 0 + town + (1 | school)"])
def test_the_mixed_logit_is_the_same_model_and_answers_the_same_questions(formula):
    data = DATA.assign(yes=DATA.y > 0, n=1)
    counted = data.groupby(["school", "town"], as_index=False)[["yes", "n"]].sum()
    mixed = rb.fit_mixed_logit(formula, counted, trials="n", method="ml")
    general = fit("yes ~ town + (1 | school)", data, rb.Device.direct(), link="logit")
    assert mixed.summary().estimate["sigma"] == pytest.approx(
        general.summary().estimate["group_sd"], abs=1e-5
    )
    for table in ("prevalence", "marginal_effects", "group_effects", "check"):
        np.testing.assert_allclose(getattr(mixed, table)(), getattr(general, table)(), atol=1e-4)
    bayes = rb.fit_mixed_logit(formula, counted, trials="n", seed=0)
    assert bayes.loo().n_data_points == 30 and "Sensitivity" in bayes.to_html()
    np.testing.assert_allclose(
        bayes.predict(data[:3], group="S01"), mixed.predict(data[:3], group="S01"), atol=0.06
    )
