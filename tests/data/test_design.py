import numpy as np
import pandas as pd
import pytest

from rrbayes.data.design import build_design


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {"y": rng.integers(2, size=40), "x": rng.normal(size=40), "k": rng.integers(1, 4, 40)}
    return pd.DataFrame(columns | {"g": ["north", "south"] * 20})


def test_factors_interactions_and_transforms(table):
    design = build_design("y ~ x * g + log(k)", table)
    south = table["g"] == "south"
    assert design.names == ["x", "g[T.south]", "log(k)", "x:g[T.south]"]
    np.testing.assert_allclose(design.x.T, [table.x, south, np.log(table.k), table.x * south])
    assert build_design("y ~ 1", table).x.shape == (40, 0)
    assert build_design("y ~ .", table).names == ["x", "k", "g[T.south]"]


@pytest.mark.parametrize("name", ["cov.age", "age in years", "âge", "scale", "2019 income", "np.x"])
def test_awkward_names_need_no_quoting(table, name):
    design = build_design(f"y ~ {name} + I({name} ** 2)", table.rename(columns={"x": name}))
    np.testing.assert_allclose(design.x.T, [table.x, table.x**2])


def test_a_column_named_like_a_number_does_not_capture_it(table):
    assert build_design("y ~ 1", table.rename(columns={"x": "1"})).names == []


def test_names_and_cells_are_not_evaluated(table):
    table = table.assign(g=["{1/0}", "`+int('x')"] * 20).rename(columns={"x": "I(1/0)"})
    assert build_design("y ~ .", table).x.shape == (40, 3)


def test_only_used_columns_drop_rows(table):
    table.loc[0, "y"], table.loc[1, "x"], table.loc[2, "g"], table.loc[3, "k"] = np.nan, np.nan, " ", np.nan
    design = build_design("y ~ x + g", table)
    assert np.flatnonzero(~design.kept).tolist() == [0, 1, 2]
    assert "1 in 'y', 1 in 'x', 1 in 'g'" in design.notes[0]


def test_one_cell_of_text_is_named_unless_the_column_is_a_factor(table):
    table["k"] = table["k"].astype(str)
    assert build_design("y ~ k", table).names == ["k"]
    table.loc[5, "k"] = "many"
    with pytest.raises(ValueError, match="'k' has 'many' in row 5"):
        build_design("y ~ k", table)
    assert len(build_design("y ~ C(k)", table).names) == 3


def test_case_and_padding_are_merged(table):
    tidy = build_design("y ~ g", table)
    table.loc[1, "g"] = " South"
    design = build_design("y ~ g", table)
    assert design.names == tidy.names and (design.x == tidy.x).all() and "merged" in design.notes[0]


def test_small_integers_and_booleans_do_arithmetic(table):
    table = table.assign(k=(40 * table.k).astype("int8"), a=table.x > 0, b=table.x > 1)
    design = build_design("I(a + b) ~ I(k ** 2)", table)
    assert design.x.max() == 120**2 and design.outcome.max() == 2


def test_new_rows_get_the_fitted_encoding(table):
    design = build_design("y ~ scale(x) + g + C(k)", table)
    np.testing.assert_allclose(design.of_new(table.iloc[[3]].assign(g="SOUTH"))[0], design.x[[3]])
    for change in ({"g": "west"}, {"k": 9}):
        with pytest.raises(ValueError, match="never saw"):
            design.of_new(table.assign(**change))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ X", "no column 'X'. Did you mean 'x'"),
        ("y ~ x +", "Cannot read the formula"),
        ("x + g", "outcome ~ covariates"),
        ("y ~ x | g", "outcome ~ covariates"),
        ("y + k ~ x", "one outcome"),
        ("y ~ x + y", "not among the covariates"),
        ("y ~ x + x^2", "not a power"),
        ("y ~ log(x)", r"'log\(x\)' is nan in row"),
        ("y ~ nothing(x)", "Cannot evaluate"),
        ("y ~ x + same", "'same' is constant"),
        ("y ~ x + word", "'word' is constant"),
        ("y ~ x + k + I(2 * x + 1)", "collinear with 'x',"),
        ("y ~ endless", "too large"),
        ("y ~ empty", "None of the 40 rows"),
        ("y ~ day", "dates"),
        ("y ~ C(x):C(k):C(other)", "limits are 200 terms"),
        ("y ~ " + "*".join(f"I(x > {i})" for i in range(8)), "255 terms, over the limit"),
        ("y ~ lists", "one value per cell"),
        ("y ~ C(g, levels=['north', 'east'])", "do not match its levels"),
    ],
)
def test_refusals(table, formula, message):
    extras = {"same": 0.1, "word": "a", "endless": np.inf, "empty": np.nan, "other": range(40)}
    with pytest.raises(ValueError, match=message):
        build_design(formula, table.assign(**extras, lists=[[1]] * 40, day=pd.Timestamp("2024-01-01")))


def test_a_repeated_name_is_refused(table):
    with pytest.raises(ValueError, match="2 columns named 'x'"):
        build_design("y ~ x", table.rename(columns={"k": "x"}))


def test_a_factor_of_identifiers_is_refused():
    with pytest.raises(ValueError, match="150 levels are over the limit"):
        build_design("y ~ C(2 * x)", pd.DataFrame({"y": 1, "x": range(150)}))


def test_arrow_columns_and_python_of_all_kinds(table):
    table = table.convert_dtypes(dtype_backend="pyarrow")
    design = build_design("y ~ Q('k') + I(x.map(lambda v: v * v)) + g", table)
    np.testing.assert_allclose(design.x[:, 1], table.x.to_numpy(float) ** 2)


@pytest.mark.parametrize("formula", ["y ~ x * f + z", "y ~ 0 + f + x:z + I(x ** 2):f", "y ~ z + scale(x):f"])
@pytest.mark.parametrize("name", ["x", "f"])
def test_changing_a_column_gives_the_terms_of_a_changed_table(formula, name):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(40, 3)), columns=["x", "y", "z"]).assign(f=rng.choice([*"abc"], 40))
    design, moved = build_design(formula, data), data[name].to_numpy()[::-1]
    terms, part, rows = design.with_column(name, moved)
    whole = design.of_new(data.assign(**{name: moved}))[0]
    assert rows.all()
    assert sorted(terms) == np.flatnonzero((whole != design.x).any(axis=0)).tolist()
    assert part == pytest.approx(whole[:, terms])
