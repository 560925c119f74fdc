import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from rrbayes import Device, fit_mixed_logit, fit_ordinal

FORMULA = "y ~ x + C(region) + I(x ** 2)"


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(3), 900
    x, region = rng.normal(size=n), rng.choice(["East", "North", "South"], n)
    latent = 0.6 * x + 0.5 * (region == "North") + rng.logistic(size=n)
    more = {"sex": rng.choice(["f", "m"], n), "school": np.arange(n) % 12}
    return pd.DataFrame(
        {"y": 1 * (latent > 0.7), "grade": np.digitize(latent, [-1, 0.7]), "x": x, "region": region} | more
    )


def fit(data, formula=FORMULA, **options):
    return fit_ordinal(
        formula, data, Device.direct(), **{"method": "ml", "link": "logit", "seed": 1} | options
    )


def test_a_direct_logit_answers_as_statsmodels_does(data):
    ours, theirs = fit(data), smf.logit(FORMULA, data).fit(disp=False)
    order = ["Intercept", "x", "C(region)[T.North]", "C(region)[T.South]", "I(x ** 2)"]
    table = ours.table()
    assert table.index.tolist() == ["Intercept", "x", "region: North vs East", "region: South vs East", "x²"]
    assert ours.summary().index.tolist() == [*order[1:], "cut1"]
    expected = pd.concat([theirs.params, theirs.bse, theirs.conf_int(), theirs.pvalues], axis=1).loc[order]
    np.testing.assert_allclose(table, expected, atol=1e-5)
    np.testing.assert_allclose(
        ours.odds_ratios()[["lower", "upper"]], np.exp(theirs.conf_int().loc[order[1:]]), rtol=1e-4
    )
    slopes = order[1:]
    np.testing.assert_allclose(
        ours.covariance().loc[slopes, slopes], theirs.cov_params().loc[slopes, slopes], atol=1e-6
    )
    joint = theirs.wald_test_terms(scalar=True).table.loc["C(region)"]
    assert ours.test("region").tolist() == pytest.approx([joint.statistic, 2, joint.pvalue], rel=1e-4)
    contrast = theirs.t_test("C(region)[T.North] - C(region)[T.South] + Intercept").summary_frame().iloc[0]
    for written in (
        "region: North vs East - C(region)[T.South] + Intercept",
        {order[2]: 1, order[3]: -1, "cut1": -1},
    ):
        assert ours.contrast(written)[["estimate", "sd", "p_value"]].tolist() == pytest.approx(
            contrast.iloc[[0, 1, 3]].tolist(), abs=1e-5
        )
    assert ours.likelihood_ratio(fit(data, "y ~ 1")).tolist() == pytest.approx(
        [theirs.llr, 4, theirs.llr_pvalue]
    )


def test_bayes_gives_signs_and_tests_that_match_in_a_large_sample(data):
    bayes, ml = fit(data, method="bayes", prior_scale=10), fit(data)
    maximum = ml.table()
    np.testing.assert_allclose(
        bayes.table().p_positive, stats.norm.cdf(maximum.estimate / maximum.sd), atol=0.03
    )
    assert bayes.test("region").statistic == pytest.approx(ml.test("region").statistic, rel=0.15)
    assert bayes.contrast("2 * x").estimate == pytest.approx(2 * bayes.summary().estimate["x"], rel=1e-3)
    np.testing.assert_allclose(bayes.covariance(), ml.covariance(), atol=0.004)


def test_prevalence_by_a_column_that_the_model_lacks_is_its_own(data):
    data = data.assign(sex=data.sex.mask(data.index < 30).mask(data.index > 800, " " + data.sex))
    found = fit(data).prevalence(by="sex")
    assert found.index.names == ["sex", "category"] and found.columns.tolist() == [
        "estimate",
        "sd",
        "lower",
        "upper",
    ]
    expected = data.groupby(data.sex.str.strip()).y.mean()
    np.testing.assert_allclose(found.estimate.xs(1, level="category"), expected, atol=1e-6)
    assert fit(data).differences("sex", base="M").estimate["f vs m", 1] == pytest.approx(
        expected["f"] - expected["m"]
    )


def test_prevalence_by_the_models_own_groups(data):
    grouped = fit_mixed_logit("y ~ x + (1 | school)", data, seed=1)
    pd.testing.assert_frame_equal(grouped.prevalence(by="school").loc[3], grouped.prevalence(group=3))
    assert len(grouped.differences("region")) == 4


def test_a_slope_for_each_cut_is_a_saturated_table(data):
    counts = pd.crosstab(data.sex, data.grade).to_numpy()
    saturated = (counts * np.log(counts / counts.sum(axis=1, keepdims=True))).sum()
    ordinal = fit(data, "grade ~ sex")
    assert ordinal.test_parallel_slopes().statistic == pytest.approx(
        2 * (saturated - ordinal.log_likelihood), abs=1e-4
    )
    assert ordinal.table("tests").index.tolist() == ["sex", "one slope for all cuts"]


def test_a_separated_level_is_tested_by_likelihood_ratio(data):
    data = data.assign(y=data.y.mask(data.region == "South", 0))
    found = fit(data).test("region")
    assert found.name == "likelihood ratio"
    assert found.statistic == pytest.approx(
        fit(data).likelihood_ratio(fit(data, "y ~ x + I(x ** 2)")).statistic, rel=1e-4
    )


def test_the_page_shows_one_category_and_no_cut_among_the_slopes(data):
    binary, ordinal = fit(data), fit(data, "grade ~ x")
    assert binary.table("effects").index.tolist() == ["x", "region: East to North", "region: East to South"]
    assert binary.table("prevalence").index.tolist() == [1] and "cut1" not in str(binary)
    for kind, labels in (("coefficients", ["x"]), ("cuts", ["cut1", "cut2"])):
        assert [label.get_text() for label in ordinal.plot(kind).get_yticklabels()] == labels


def test_exports_keep_labels_as_text_and_record_the_model(data, tmp_path):
    data = data.assign(region=data.region.replace({"North": "[50%] <b> & $x_1$", "South": r"\input{x}"}))
    found = fit_ordinal("y ~ region", data, Device.kuk(0.95, 0.1), seed=1)
    found.export(tmp_path / "a.csv", "prevalence", by="region")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "a.csv", index_col=0), found.table("prevalence", by="region")
    )
    found.export(tmp_path / "a.tex")
    tex = (tmp_path / "a.tex").read_text("utf-8")
    assert r"{[}50\%] $<$b$>$ \& \$x\_1\$" in tex and r"\input{x}" not in tex
    assert "p1 0.95, p2 0.1" in tex and "Pareto(2.15)" in tex
    with pytest.raises(ValueError, match=r"ends in \.csv or \.tex"):
        found.export(tmp_path / "a.docx")
    assert not (tmp_path / "a.docx").exists()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda d: fit(d).test("regoin"), "no term 'regoin'"),
        (lambda d: fit(d).test(), "one or more terms"),
        (lambda d: fit(d).contrast("x - z"), "Cannot read the contrast"),
        (lambda d: fit(d, link="probit").odds_ratios(), "link='logit'"),
        (lambda d: fit(d).likelihood_ratio(fit(d[1:], "y ~ x")), "different answers"),
        (lambda d: fit(d).likelihood_ratio(fit(d, "y ~ sex")), "Neither model"),
        (lambda d: fit(d).likelihood_ratio(fit(d, "y ~ x", method="bayes")), "needs method='ml'"),
        (lambda d: fit(d).test_parallel_slopes(), "three categories"),
        (lambda d: fit(d).prevalence(by="x"), "from 2 to 100"),
        (lambda d: fit(d).prevalence(by="y"), "is the outcome"),
        (lambda d: fit(d).differences("sex", "other"), "base is 'other'"),
    ],
)
def test_refusals(data, attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt(data)
