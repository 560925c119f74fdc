"""A row's encoding is its own, and a formula means what its writer would expect."""

import arviz as az
import numpy as np
import pandas as pd
import pytest

from rrbayes import Device, fit_mixed_logit, fit_ordinal
from rrbayes.data.design import build_design


@pytest.fixture
def table():
    rng, n = np.random.default_rng(1), 400
    age = rng.integers(18, 80, n)
    table = pd.DataFrame(
        {"y": (age / 30 + rng.normal(size=n) > 1.5) * 1, "age": age, "x": rng.normal(size=n)}
    )
    words = {name: rng.choice(["No", "Yes"], n) for name in ("q1", "q2")}
    return table.assign(
        **words, arm=rng.choice(["CW", "DQ", "UQ"], n), w=1 + age // 20 * rng.integers(4, size=n)
    )


def fit(formula, data, device=None, **options):
    return fit_ordinal(formula, data, device or Device.direct(), **{"method": "ml"} | options)


@pytest.mark.parametrize(
    ("term", "plain"),
    [
        ("I((age - age.mean()) / age.std())", "age"),
        ("I(age / np.max(age) - np.quantile(age, [0.1, 0.9])[0])", "age"),
        ("I(age / len(age) - age.iloc[0])", "age"),
        ("age + I(center(age) * center(age))", "age + I(age**2)"),
        ("poly(scale(age), 2)", "age + I(age**2)"),
    ],
)
def test_statistics_are_those_of_the_fitted_rows(table, term, plain):
    found, expected, new = (
        fit(f"y ~ {term}", table),
        fit(f"y ~ {plain}", table),
        pd.DataFrame({"age": [25, 30]}),
    )
    np.testing.assert_allclose(found.predict(new), expected.predict(new), atol=1e-5)
    np.testing.assert_allclose(found.marginal_effects(), expected.marginal_effects(), atol=1e-5)


@pytest.mark.parametrize(
    "term",
    ["I(age.rank())", "I(age.rank() > 390)", "np.cumsum(x)", "I(x - x.groupby(arm).transform('mean'))"],
)
def test_a_value_that_depends_on_other_rows_is_refused(table, term):
    with pytest.raises(ValueError, match="Compute it as a column"):
        build_design(f"y ~ {term}", table)


@pytest.mark.parametrize("term", ["scale(age)", "bs(age, df=5)", "poly(age, 2)", "I(age > age.median())"])
def test_statistics_count_frequency_weights(table, term):
    weighted, expanded = (
        fit(f"y ~ {term}", table, weights="w"),
        fit(f"y ~ {term}", table.loc[table.index.repeat(table.w)]),
    )
    np.testing.assert_allclose(weighted.summary(), expanded.summary(), rtol=1e-5)


def test_a_dot_leaves_out_weights_groups_and_trials(table):
    assert fit("y ~ .", table[["y", "x", "w"]], weights="w").terms == ["x", "cut1"]
    mixed = fit_mixed_logit("y ~ .", table[["y", "x", "w", "age"]], "age", trials="w", method="ml")
    assert mixed.terms == ["Intercept", "x", "sigma"]


def test_truth_values_add_up_and_negate(table):
    one, two = table.q1 == "Yes", table.q2 == "Yes"
    design = build_design(
        "I((q1 == 'Yes') + (q2 == 'yes')) ~ I(~b) + I((x > 0) - (age > 50))", table.assign(b=one)
    )
    assert design.outcome.tolist() == (1 * one + two).tolist()
    np.testing.assert_array_equal(design.x.T, [~one, 1 * (table.x > 0) - (table.age > 50)])


def test_rows_that_a_recoding_leaves_out_are_dropped(table):
    found = fit("y ~ C(arm.map({'CW': 'hidden', 'DQ': 'open'}))", table)
    np.testing.assert_allclose(found.summary(), fit("y ~ arm", table[table.arm != "UQ"]).summary())
    assert found.rows_dropped == (table.arm == "UQ").sum() and "were dropped" in found.notes[0]
    assert fit("I(arm.map({'CW': 0, 'DQ': 1})) ~ x", table).rows_dropped == found.rows_dropped


def test_names_that_differ_only_in_punctuation(table):
    table = table.rename(columns={"age": "a-b", "x": "a+b", "w": "q.10", "arm": "class"}).assign(
        **{"q.1": table.x**2}
    )
    design = build_design("y ~ scale(`a-b`) + scale(`a+b`) + I(q.10 - q.1) + C(`class`)", table)
    assert design.names[:4] == ["scale(a-b)", "scale(a+b)", "I(q.10 - q.1)", "C(class)[T.DQ]"]
    np.testing.assert_allclose(design.x[:, :2].mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(design.x[:, 2], table["q.10"] - table["q.1"])


@pytest.mark.parametrize("term", ["C(arm, contr.treatment('DQ'))", "C(arm, levels=['DQ', 'CW', 'UQ'])"])
def test_effects_are_changes_from_the_base(table, term):
    effects, shares = fit(f"y ~ {term}", table).marginal_effects()["estimate"], table.groupby("arm").y.mean()
    assert effects.index.unique("change").tolist() == ["arm: DQ to CW", "arm: DQ to UQ"]
    assert effects["arm: DQ to UQ", 1] == pytest.approx(shares["UQ"] - shares["DQ"], abs=1e-6)


def test_effects_of_a_binned_number(table):
    effects, shares = (
        fit("y ~ C(age // 10)", table).marginal_effects()["estimate"],
        table.y.groupby(table.age // 10).mean(),
    )
    assert effects["age // 10: 1 to 7", 1] == pytest.approx(shares[7] - shares[1], abs=1e-5)
    assert fit("y ~ age + C(age // 10)", table).marginal_effects().loc[("age: + 1", 1), "estimate"] > 0


@pytest.mark.parametrize(
    ("term", "advice"),
    [
        ("factor(arm)", r"Write C\(x\)"),
        ("as.factor(arm)", r"C\(x\)"),
        ("I(age^2)", r"Write I\(x \*\* 2\)"),
        ("x + offset(age)", "Offsets are not supported"),
        ("sqrt(age)", "Write np.sqrt"),
        ("I(30 < age < 50)", "& .* for 'and'"),
        ("I(age > 30 & x > 0)", "in brackets"),
        ("I(q1 == 'Y')", "no row of 'q1' has 'Y'"),
        ("I(q1 + q2)", "holds labels"),
        ("log(q.2)", "no column 'q"),
    ],
)
def test_a_formula_that_cannot_work_says_what_to_write(table, term, advice):
    with pytest.raises(ValueError, match=advice):
        build_design(f"y ~ {term}", table)


def test_a_sum_of_items_needs_its_own_device():
    rng, single = np.random.default_rng(2), Device.forced(2 / 3, 2)
    x = rng.normal(size=40_000)
    truths = np.searchsorted([-0.7, 0, 0.7], 0.8 * x + rng.normal(size=len(x)))
    data = pd.DataFrame({name: single.respond(truths > k, rng) for k, name in enumerate("abc")}).assign(x=x)
    found = fit("I(a + b + c) ~ x", data, Device.sum_of(single, items=3)).summary()
    assert ((found["estimate"] - [0.8, -0.7, 0, 0.7]).abs() < 3 * found["sd"]).all()
    for outcome, categories in (("I(a + b + c)", 4), ("I(a | b)", 2)):
        with pytest.raises(ValueError, match=r"Device\.sum_of"):
            fit(f"{outcome} ~ x", data, Device.forced(2 / 3, categories))
    assert fit("np.where(x > 0, a, b) ~ x", data, single).levels == [0, 1]


def test_the_matrix_of_a_sum():
    published = [[125, 75, 15, 1], [25, 135, 51, 5], [5, 51, 135, 25], [1, 15, 75, 125]]
    np.testing.assert_allclose(216 * Device.sum_of(Device.forced(2 / 3, 2), 3).matrix, published)
    by_row = Device.sum_of(Device.unrelated([0.5, 1], 0.2), 2).matrix
    np.testing.assert_allclose(by_row[:, 1], [[0.9 * 0.4, 0.9 * 0.6 + 0.1 * 0.4, 0.1 * 0.6], [0, 1, 0]])


def test_fits_to_different_respondents_cannot_be_compared(table):
    table.loc[0, "age"] = table.loc[399, "x"] = np.nan

    def compare(data):
        return az.compare(
            {term: fit(f"y ~ {term}", data, method="bayes", seed=1).loo() for term in ("x", "age")}
        )

    with pytest.raises(ValueError, match="fit every model to the same rows"):
        compare(table)
    assert compare(table.dropna()).index[0] == "age"
