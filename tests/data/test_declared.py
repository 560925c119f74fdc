"""What SPSS, Stata and Parquet files declare, from the file to the fit."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rrbayes import Device, fit_ordinal, read_survey
from rrbayes.data.design import build_design

SCALE = {1: "never", 2: "once", 3: "sometimes", 4: "often"}


@pytest.fixture(params=["sav", "dta"])
def saved(request, tmp_path):
    def save(labels, **columns):
        path = tmp_path / f"a.{request.param}"
        getattr(pyreadstat, f"write_{request.param}")(
            pd.DataFrame(columns), path, variable_value_labels=labels
        )
        return path

    return save


def fit(data, formula="y ~ 1", device=None, **options):
    return fit_ordinal(formula, data, device or Device.direct(), method="ml", **options)


@pytest.mark.parametrize(
    ("code", "label"), [(9, "Don't know"), (5, "Don't know"), (9, "Nie wiem"), (-1, "Refused")]
)
def test_no_answer_is_no_category(saved, code, label):
    path = saved({"y": SCALE | {code: label}}, y=[1, 2, 3, 4, code] * 10)
    for missing in (code, label.upper()):
        found = fit(read_survey(path, missing=[missing]))
        assert found.levels == list(SCALE.values()) and found.rows_dropped == 10
    with pytest.raises(ValueError, match=r"no answer.* missing"):
        fit(read_survey(path))


@pytest.mark.parametrize("label", ["Refused", "Odmowa"])
def test_a_labelled_code_among_measurements(saved, label):
    path = saved({"age": {99: label}}, y=[0, 1] * 20, age=[*range(20, 59), 99])
    for missing in (99, label):
        assert read_survey(path, missing=[missing])["age"].max() == 58
    with pytest.raises(ValueError, match=f"'{label}' in row 40.*missing"):
        fit(read_survey(path), "y ~ age")


def test_an_asymmetric_device_must_be_told_which_answer_is_yes(saved):
    device, answers = Device.forced(3 / 4, shares=[1 / 3, 2 / 3]), [1] * 380 + [2] * 820
    for labels, levels in (({"y": {1: "Yes", 2: "No"}}, ["No", "Yes"]), ({}, [2, 1])):
        data = read_survey(saved(labels, y=answers))
        with pytest.raises(ValueError, match="Give levels, with no first"):
            fit(data, device=device)
        assert fit(data, device=device, levels=levels).prevalence()["estimate"].iloc[1] == pytest.approx(0.2)
    evident = read_survey(saved({"y": {1: "No", 2: "Yes"}}, y=[3 - answer for answer in answers]))
    assert fit(evident, device=device).prevalence().loc["Yes", "estimate"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ({1: "north", 2: "other", 3: "other"}, ["other (2)", "other (3)"]),
        ({1: "north", 2: "south"}, ["south", "3"]),
        ({}, ["2", "3"]),
    ],
)
def test_a_nominal_column_is_a_factor(tmp_path, labels, names):
    table = pd.DataFrame({"y": [0, 1] * 6, "g": [1, 2, 3] * 4})
    options = {
        "variable_value_labels": {"g": labels} if labels else None,
        "variable_measure": {"g": "nominal"},
    }
    pyreadstat.write_sav(table, tmp_path / "a.sav", **options)
    assert build_design("y ~ g", read_survey(tmp_path / "a.sav")).names == [f"g[T.{name}]" for name in names]


def test_parquet_keeps_categories_of_numbers_and_long_identifiers(tmp_path):
    ids = pd.array([*range(10**17, 10**17 + 11), None], "Int64")
    pd.DataFrame({"y": 1, "g": pd.Categorical([1, 2, 3, 4] * 3), "id": ids}).to_parquet(tmp_path / "a.pq")
    data = read_survey(tmp_path / "a.pq")
    assert build_design("y ~ g", data).names == ["g[T.2]", "g[T.3]", "g[T.4]"] and data["id"].nunique() == 11
    for term in ("number(g)", "I(g + 0)", "I(g * (g > 0))"):
        assert build_design(f"y ~ {term}", data).x.ravel().tolist() == [1, 2, 3, 4] * 3


def test_the_encoding_is_used(saved):
    path = saved({}, town=["@@@@", "x"])
    path.write_bytes(path.read_bytes().replace(b"@@@@", "Łódź".encode("cp1250")))
    assert read_survey(path, encoding="cp1250")["town"].tolist() == ["Łódź", "x"]


@pytest.mark.parametrize("label", ["Total", "North total", "Insgesamt"])
def test_totals_in_a_frequency_table(label):
    table = pd.DataFrame(
        {"y": [0, 1] * 3, "sex": np.repeat(["f", "m", label], 2), "n": [60, 40, 70, 30, 130, 70]}
    )
    for formula in ("y ~ 1", "y ~ sex"):
        with pytest.raises(ValueError, match=f"'{label}' in row 4.*count twice"):
            fit(table, formula, weights="n")
    assert fit(table.assign(n=[60, 40, 70, 30, 9, 8]), weights="n").rows_used == 6
