"""How a column of text gets its type, and what a fit then makes of it."""

import datetime
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rrbayes import Device, fit_mixed_logit, fit_ordinal, read_survey
from rrbayes.data.columns import numbers
from rrbayes.data.design import build_design


def read(tmp_path, separator=";", decimal=None, **columns):
    pd.DataFrame(columns).to_csv(tmp_path / "a.csv", sep=separator, index=False)
    return read_survey(tmp_path / "a.csv", decimal=decimal)


@pytest.mark.parametrize(
    ("cells", "beside", "options", "expected"),
    [
        (["877", "1.615"], "0,16", {}, [877, 1615]),
        (["877", "1.615"], "0,16", {"decimal": ","}, [877, 1615]),
        (["877", "1.615"], "0,16", {"separator": ","}, [877, 1615]),
        (["877", "1.615"], "1", {"decimal": "."}, [877, 1.615]),
        (["877", "1,615"], "0.16", {}, [877, 1615]),
        (["2.300", "1.615"], "0.16", {}, [2.3, 1.615]),
        (["2.300", "1.615"], "1", {"separator": ","}, [2.3, 1.615]),
        (["1.615", "1.234.567"], "1", {}, [1615, 1234567]),
        (["1.615,5", "−2"], "1", {}, [1615.5, -2]),
        (["1\u202f615,5", "12'000"], "1", {}, [1615.5, 12000]),
        (["1,72", "1,85"], "1", {}, [1.72, 1.85]),
        (["1", "1,5"], "1", {"decimal": ","}, [1, 1.5]),
        (["3", "3.0", "-0.0", "0"], "1", {}, [3, 3, 0, 0]),
        ([" 1e3", ".5 "], "1", {}, [1000, 0.5]),
    ],
)
def test_numbers_with_one_reading(tmp_path, cells, beside, options, expected):
    assert read(tmp_path, x=cells, other=beside, **options)["x"].tolist() == expected


@pytest.mark.parametrize(
    ("cells", "beside", "separator", "message"),
    [
        (["877", "1.615"], "1", ";", "'1.615' in row 3, which could be a decimal or thousands"),
        (["877", "1.615"], "1", ",", "set decimal"),
        (["877", "1.615"], "1.1", ";", "set decimal"),
        (["1,250", "2,500"], "1", ";", "set decimal"),
        (["1", "2", "1,2"], "1", "\t", "'1,2' in row 4, which could be a decimal or a list of ticked boxes"),
        (["1", "2", "1,2"], "0,16", ";", r"write C\(x\)"),
        (["1", "2", "1,2,3"], "1", "\t", "'1,2,3' in row 4"),
        (["0.5", "0,5"], "1", ";", "no one decimal mark"),
        (["12%", "3%"], "1", ";", "'12%' in row 2.*not a number"),
    ],
)
def test_other_text_stays_text_and_is_refused_as_a_number(tmp_path, cells, beside, separator, message):
    data = read(tmp_path, separator, x=cells, y=beside)
    assert data["x"].tolist() == cells
    with pytest.raises(ValueError, match=message):
        build_design("y ~ x", data)
    assert len(build_design("y ~ C(x)", data).names) == len(cells) - 1


@pytest.mark.parametrize(
    "ids",
    [
        [f"{school}.{room}" for school in range(1, 7) for room in range(1, 11)],
        [str(12345678901234500 + k) for k in range(60)],
        [f"{k:0{width}}" for width in (2, 3) for k in range(30)],
    ],
)
def test_identifiers_keep_their_groups(tmp_path, ids):
    y = np.random.default_rng(0).integers(2, size=241)
    data = read(tmp_path, ",", y=y, id=[*ids * 4, ""])
    assert data["id"].dropna().tolist() == ids * 4
    assert fit_mixed_logit("y ~ 1", data, "id", method="ml").groups == 60
    assert len(build_design("y ~ C(id)", data).names) == 59


def test_numbers_kept_as_text_still_serve_as_numbers(tmp_path):
    data = read(tmp_path, y=["01", "02", "01", "02"], x=["2.5", "2.50", "07", "1"])
    assert build_design("y ~ x", data).x.ravel().tolist() == [2.5, 2.5, 7, 1]
    assert fit_ordinal("y ~ 1", data, Device.direct(), method="ml").levels == [1, 2]


DAYS = [datetime.date(2024, 2, 3) + datetime.timedelta(k % 9) for k in range(40)]


@pytest.mark.parametrize(
    "form",
    ["parquet", "sav", "dta", "xlsx", "%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%b %d, %Y", "%Y/%m/%d 10:30"],
)
def test_dates_are_refused_with_advice_that_works(tmp_path, form):
    table, path = pd.DataFrame({"y": np.arange(40) % 2, "day": DAYS}), tmp_path / f"a.{form}"
    if "%" in form:
        data = read(tmp_path, y=table["y"], day=[day.strftime(form) for day in DAYS])
    else:
        writers = {"parquet": pd.DataFrame.to_parquet, "xlsx": pd.DataFrame.to_excel}
        (writers | {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta})[form](table, path)
        data = read_survey(path)
    with pytest.raises(ValueError, match="holds dates") as refusal:
        build_design("y ~ day", data)
    advice = re.findall(r"days\(.*?\)", str(refusal.value))
    designs = [build_design(f"y ~ {term}", data) for term in advice]
    assert len(advice) == 1 + form.startswith("%d")
    assert any(np.allclose(design.x.ravel() - design.x[0], np.arange(40) % 9) for design in designs)
    np.testing.assert_allclose(designs[0].of_new(data[2:3])[0], designs[0].x[2:3])
    assert len(build_design("y ~ C(day)", data).names) == 8


def spelt(value, digits, decimal, thousands):
    text = "" if np.isnan(value) else f"{value:,.{digits}f}"
    return text.translate(str.maketrans({".": decimal, ",": thousands}))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "sav", "dta"])
def test_random_tables_come_back_the_same_or_are_refused(tmp_path, ending):
    rng, path, refused, total = np.random.default_rng(9), tmp_path / f"a.{ending}", 0, 0
    for _ in range(400 if ending == "csv" else 40):
        rows, digits = rng.integers(12, 40), rng.integers(5, size=3)
        table = pd.DataFrame(
            {f"x{k}": rng.uniform(-rng.integers(2), 1, rows) * 10.0 ** rng.integers(8) for k in range(3)}
        ).round(dict(zip(["x0", "x1", "x2"], digits.tolist(), strict=True)))
        table = table.mask(rng.random(table.shape) < 0.1)
        labels = rng.choice(["None", "Süd", "a, b", "x;y", '5" tall', "l|m"], rows).tolist()
        decimal, thousands = rng.choice(
            [[".", ""], [".", ","], [".", "'"], [",", ""], [",", "."], [",", " "]]
        )
        text = {
            name: [spelt(v, d, decimal, thousands) for v in table[name]]
            for name, d in zip(table, digits, strict=True)
        }
        saved = table.assign(**text if ending == "csv" or rng.random() < 0.5 else {}, label=labels)
        options = {"decimal": str(decimal)} if rng.random() < 0.3 else {}
        if ending == "csv":
            options["encoding"] = str(rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
            style = {"sep": rng.choice([*",;\t|"]), "lineterminator": rng.choice(["\n", "\r\n"])}
            saved.to_csv(path, index=False, encoding=options["encoding"], **style)
        else:
            writers = {"parquet": pd.DataFrame.to_parquet, "xlsx": pd.DataFrame.to_excel}
            (writers | {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta})[ending](saved, path)
        found = read_survey(path, **options)
        assert found["label"].tolist() == labels
        for name in table:
            total += 1
            try:
                values = numbers(found[name])
            except ValueError as error:
                assert "could be a decimal" in str(error)
                assert "decimal" not in options or ending not in ("csv", "xlsx")
                refused += 1
            else:
                np.testing.assert_allclose(values, table[name], rtol=1e-14)
    assert refused < 0.1 * total
