import numpy as np
import pandas as pd
import pytest

from rrbayes import Device, fit_ordinal
from rrbayes.ordinal.simulate import simulate

DEVICE = Device.forced(0.75, 3)
WORDS = ["never", "once", "often"]


def survey(n=400, device=DEVICE, cuts=(-0.3, 0.7), seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 2))
    people = simulate(x, 0, np.array([0.8, -0.4]), np.array(cuts), 1, device, rng)
    return pd.DataFrame({"y": people.answers, "a": x[:, 0], "b": x[:, 1]})


def fit(data, device=DEVICE, formula="y ~ a + b", method="ml", **options):
    return fit_ordinal(formula, data, device, method=method, **{"seed": 0} | options)


def assert_same(first, second):
    np.testing.assert_allclose(first.summary(), second.summary(), atol=1e-5)


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_recovers_the_truth_without_a_note(method):
    found = fit(survey(5000), method=method)
    table = found.summary()
    assert table.index.tolist() == ["a", "b", "cut1", "cut2"] and found.notes == []
    assert ((table["estimate"] - [0.8, -0.4, -0.3, 0.7]).abs() < 3 * table["sd"]).all()


def test_a_seed_repeats_the_fit():
    first, again, other = (fit(survey(), method="bayes", seed=seed) for seed in (1, 1, 2))
    assert first.summary().equals(again.summary()) and first.prevalence().equals(again.prevalence())
    assert not first.summary().equals(other.summary())


def test_anchors_only_rescale():
    usual, anchored = fit(survey()), fit(survey(), anchors=(1, 5))
    estimates = anchored.summary()["estimate"]
    assert anchored.terms == ["Intercept", "a", "b", "cut1", "cut2", "sigma"]
    assert estimates["a"] / estimates["sigma"] == pytest.approx(usual.summary().loc["a", "estimate"])
    np.testing.assert_allclose(anchored.marginal_effects(), usual.marginal_effects(), atol=1e-6)


@pytest.mark.parametrize(
    ("recode", "levels"),
    [
        (lambda y: y + 1, None),
        (lambda y: y - 1.0, None),
        (lambda y: y.astype(str), None),
        (lambda y: y.astype("Int8"), None),
        (lambda y: pd.Categorical.from_codes(y, WORDS, ordered=True), None),
        (lambda y: np.take(WORDS, y), WORDS),
        (lambda y: np.where(y.index % 7, np.take(WORDS, y), np.take(["NEVER", " Once", "often "], y)), WORDS),
        (lambda y: 30 - 10 * y, [30, 20, 10]),
    ],
)
def test_codings_give_one_fit(recode, levels):
    data = survey()
    assert_same(fit(data.assign(y=recode(data.y)), levels=levels), fit(data))


def test_seven_points_and_booleans():
    data = survey(device=Device.direct(7), cuts=np.linspace(-1.5, 1.5, 6))
    assert fit(data.assign(y=data.y - 3), Device.direct()).levels == [-3, -2, -1, 0, 1, 2, 3]
    assert fit(data.assign(y=data.y > 2), Device.direct()).levels == [False, True]


@pytest.mark.parametrize(
    ("recode", "options", "message"),
    [
        (lambda y: np.take(WORDS, y), {}, "words, whose order is unknown"),
        (lambda y: pd.Categorical.from_codes(y, WORDS), {}, "words, whose order is unknown"),
        (lambda y: y.mask(y.index == 9, 99), {}, "0, 1, 2, 99"),
        (lambda y: y.replace(2, 99), {}, "0, 1, 99"),
        (lambda y: y.mask(y.index == 9, 99), {"device": Device.direct()}, "not consecutive"),
        (lambda y: y.mask(y.index == 9, 99), {"levels": [0, 1, 2]}, "has 99 in row 9"),
        (lambda y: y.astype(str).mask(y.index == 9, "refused"), {}, "'refused' in row 9"),
        (lambda y: y.clip(0, 1), {}, "unclear which nobody chose"),
        (lambda y: y, {"device": Device.warner(0.7)}, "the device's 2 categories"),
        (lambda y: y, {"levels": [0, 1, 2, 3]}, "4 levels"),
        (lambda y: y, {"levels": {0, 1, 2}}, "a list in order"),
        (lambda y: y, {"levels": [0, 1, 1]}, "repeats"),
        (lambda y: y * 0, {"device": Device.direct()}, "needs 2 to 50 levels"),
        (lambda y: y.index, {}, "400 different values"),
        (lambda y: y, {"device": None}, "how the answers were randomized"),
        (lambda y: y, {"method": "mle"}, "method is 'mle'"),
        (lambda y: y, {"prior": "flat"}, "prior is 'flat'"),
        (lambda y: y, {"link": "cloglog"}, "link is 'cloglog'"),
        (lambda y: y, {"anchors": (2, 1)}, "low below high"),
        (lambda y: y > 0, {"anchors": (1, 2), "device": Device.direct()}, "binary outcome"),
        (lambda y: y, {"paper_priors": True}, "give anchors"),
        (lambda y: y, {"weights": "a"}, "counts of respondents"),
        (lambda y: y, {"seed": -1}, "seed is -1"),
        (lambda y: y, {"formula": "y ~ 0 + a"}, "intercept"),
    ],
)
def test_refusals(recode, options, message):
    data = survey()
    with pytest.raises(ValueError, match=message):
        fit(data.assign(y=recode(data.y)), **options)


def test_weights_equal_repeated_rows():
    data = survey().assign(w=np.arange(400) % 3)
    weighted, repeated = fit(data, weights="w"), fit(data.loc[data.index.repeat(data.w)])
    assert_same(weighted, repeated)
    for question in ("prevalence", "marginal_effects", "check"):
        np.testing.assert_allclose(getattr(weighted, question)(), getattr(repeated, question)(), atol=1e-3)


def test_missing_rows_are_dropped_with_their_devices():
    data = survey().assign(g=np.linspace(0.6, 0.9, 400))
    data.loc[0, "y"] = data.loc[1, "a"] = data.loc[2, "g"] = np.nan
    found = fit(data.sample(frac=1, random_state=0), Device.forced(data.g, 3))
    assert_same(found, fit(data[3:], Device.forced(data.g[3:].to_numpy(), 3)))
    assert "397 used, 3 dropped" in str(found)


@pytest.mark.parametrize(
    ("empty", "note"), [(0, "No finite estimate exists for cut1"), (1, "Two cuts are tied")]
)
def test_a_category_that_nobody_chose(empty, note):
    data = survey(device=Device.direct(3)).query(f"y != {empty}")
    found, binary = (
        fit(data, Device.direct(), levels=[0, 1, 2]),
        fit(data.assign(y=data.y == 2), Device.direct()),
    )
    np.testing.assert_allclose(found.summary().loc[["a", "b"]], binary.summary().loc[["a", "b"]], atol=1e-4)
    assert f"Nobody answered {empty}" in found.notes[0] and note in found.notes[1]
    bayes = fit(data, Device.direct(), levels=[0, 1, 2], method="bayes")
    assert bayes.prevalence().loc[empty, "upper"] < 0.03


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_too_few_answers_for_the_device(method):
    data = survey(device=Device.direct(3), cuts=(0, 3))
    found = fit(data, Device.forced(0.5, 3), method=method)
    assert "beyond chance" in found.notes[0] and found.check().loc[("all", 2), "residual"] < -4
    shares = found.prevalence().fillna(0)
    assert ((shares >= 0) & (shares <= 1)).all(axis=None)


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_units_do_not_matter(method):
    data = survey()
    usual, huge = fit(data, method=method), fit(data.assign(a=3e6 * data.a + 5e7), method=method)
    np.testing.assert_allclose(3e6 * huge.summary().loc["a"][:-1], usual.summary().loc["a"][:-1], rtol=1e-3)
    np.testing.assert_allclose(
        3e6 * huge.marginal_effects().loc["a"], usual.marginal_effects().loc["a"], atol=1e-3
    )


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_a_far_outlier_under_direct_questioning(method):
    data = survey(device=Device.direct(3))
    wild = pd.concat([data, pd.DataFrame({"y": [2], "a": [9999.0], "b": [0.0]})], ignore_index=True)
    found, clean = fit(wild, Device.direct(), method=method), fit(data, Device.direct(), method=method)
    np.testing.assert_allclose(found.summary(), clean.summary(), atol=0.02)
    assert "far outliers in a." in found.notes[0]


def test_separation():
    data = survey(60).assign(y=lambda rows: rows.a > 0)
    found = fit(data, Device.direct(), "y ~ a")
    slope = found.summary().loc["a"]
    assert np.isnan(slope.estimate) and 0 < slope.lower < slope.upper == np.inf and "FAILED" in str(found)
    assert found.marginal_effects().estimate.isna().all()
    assert "The prior, not the data" in str(fit(data, Device.direct(), "y ~ a", "bayes"))
