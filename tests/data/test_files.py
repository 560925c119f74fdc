import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from rrbayes import Device, fit_ordinal, read_survey
from rrbayes.report.survey_settings import SurveySettings

TABLE = pd.DataFrame({"y": [1.0, 2.0, np.nan], "x": [0.5, -1.25, 3.0], "g": ["None", "Süd", "a, b"]})
TEXT = TABLE.to_csv(index=False, lineterminator="\n")


def assert_is_table(found):
    pd.testing.assert_frame_equal(found.reset_index(drop=True), TABLE, check_dtype=False)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xlsx", lambda path: TABLE.to_excel(path, index=False, startrow=2)),
        ("a.parquet", TABLE.to_parquet),
        ("a.sav", lambda path: pyreadstat.write_sav(TABLE, path)),
        ("a.dta", lambda path: pyreadstat.write_dta(TABLE, path)),
    ],
)
def test_formats(tmp_path, name, write):
    write(tmp_path / name)
    assert_is_table(read_survey(tmp_path / name))
    (tmp_path / name).write_bytes(b"damaged")
    with pytest.raises(ValueError, match="Cannot read"):
        read_survey(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TEXT.encode("utf-8-sig"), {}),
        (("\n" + TEXT + " \n\n").replace("\n", "\r\n").encode(), {}),
        (TEXT.encode("cp1252"), {"encoding": "cp1252"}),
        (TABLE.to_csv(index=False, sep="\t").encode("utf-16"), {"encoding": "utf-16"}),
        (TABLE.to_csv(index=False, sep=";", decimal=",").encode(), {"decimal": ","}),
        (TABLE.to_csv(index=False, sep=";", decimal=",").encode(), {}),
        (f'Wave 2\n"Staff, 2024",,\n\n{TEXT}'.encode(), {}),
        (TEXT.replace("y,x,g", "A title\n y , x ,g").encode(), {"skip_rows": 1}),
        (TABLE.fillna(-99).to_csv(index=False).encode(), {"missing": ["-99"]}),
    ],
)
def test_text_as_people_save_it(tmp_path, content, options):
    (tmp_path / "a.CSV").write_bytes(content)
    assert_is_table(read_survey(tmp_path / "a.CSV", **options))


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    (tmp_path / "a.csv").write_text("title\ny,x\n1,2\n\n3,4\n")
    assert read_survey(tmp_path / "a.csv", skip_rows=1).loc[5, "x"] == 4


def test_value_labels_keep_the_order_of_their_codes(tmp_path):
    labels = {"y": {1: "never", 2: "once", 3: "often", 9: "refused"}, "scale": {1: "least", 5: "most"}}
    table = pd.DataFrame({"y": [3, 1, 9], "scale": [1, 2, 5]})
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges={"y": [9]})
    found = read_survey(tmp_path / "a.sav")
    assert found["y"].cat.categories.tolist() == ["never", "once", "often"]
    assert found["y"].cat.codes.tolist() == [2, 0, -1] and found["scale"].tolist() == [1, 2, 5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"y,x\n1,2\n1,2,3\n", "row 3 has 3 cells"),
        ("a.csv", b"y,x,z\n1,2\n", "row 2 has 2 cells"),
        ("a.csv", b"Staff, 2024\ny,x,z\n1,2,3\n", "skip_rows"),
        ("a.csv", TEXT.encode("cp1252"), "give its encoding"),
        ("a.csv", b"y,x\n", "no rows"),
        ("a.csv", b"", "no rows"),
        ("a.rds", b"", "Cannot tell the format"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_survey(tmp_path / name)


def test_a_header_in_capitals_and_empty_rows_give_the_clean_files_fit(tmp_path):
    rows = [f"{k % 3},{k % 7}" for k in range(40)]
    (tmp_path / "clean.csv").write_text("\n".join(["y,x", *rows]))
    (tmp_path / "saved.csv").write_text("\n".join(["Y,X", *rows[:9], "", " ", *rows[9:], ",", ""]))
    printed = []
    for name in ("clean.csv", "saved.csv"):
        settings = SurveySettings(file=tmp_path / name, formula="y ~ I(x / 2)", device="direct", method="ml")
        printed.append(repr(settings.fit(settings.read())))
    assert printed[0] == printed[1]


def read_text(tmp_path, lines, name="a.csv", **options):
    (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
    return read_survey(tmp_path / name, **options)


def test_rows_with_no_value_at_all_are_counted_as_dropped(tmp_path):
    rows = [f"{k % 2},{k % 7}" for k in range(40)]
    data = read_text(tmp_path, ["y,x", *rows[:9], ",", "NA,NA", "", *rows[9:], "1,"])
    assert "40 used, 3 dropped" in str(fit_ordinal("y ~ x", data, Device.direct(), method="ml"))


@pytest.mark.parametrize("second", [None, '"no idea', 'about 5"'])
@pytest.mark.parametrize("last", [True, False])
def test_a_stray_quotation_mark_names_its_row(tmp_path, last, second):
    comments = ["fine"] * 600
    comments[98], comments[300] = '"not sure', second or "fine"
    rows = [f"1,2,{comment}" if last else f"1,{comment},2" for comment in comments]
    with pytest.raises(ValueError, match="row 100 opens a quotation mark"):
        read_text(tmp_path, ["y,a,b", *rows])


def test_comments_may_hold_quotes_commas_and_lines(tmp_path):
    comments = ['said "no", twice\r\nthen, well, left', '5" tall', "a\nb"]
    pd.DataFrame({"y": [1, 2, 3], "two\nlines": comments}).to_csv(tmp_path / "a.csv", index=False)
    assert read_survey(tmp_path / "a.csv")["two lines"].tolist() == comments


@pytest.mark.parametrize("options", [{}, {"separator": ";"}])
def test_semicolons_under_a_header_full_of_commas(tmp_path, options):
    found = read_text(tmp_path, ["y;age, in years, today, please", "1;20,5", "2;30,75"], **options)
    assert found.to_numpy().tolist() == [[1, 20.5], [2, 30.75]]


def test_any_separator_can_be_given(tmp_path):
    assert read_text(tmp_path, ["y:x", "1:2"], separator=":").to_numpy().tolist() == [[1, 2]]
    with pytest.raises(ValueError, match="one character"):
        read_text(tmp_path, ["y::x", "1::2"], separator="::")


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_qualtrics_header(tmp_path, ending):
    top = [["Have you ever?", "Your age,\nin years"], ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']]
    table = pd.DataFrame(top + [[k % 2, 20 + k % 7] for k in range(40)], columns=["y", "age"])
    path = tmp_path / f"a.{ending}"
    (table.to_csv if ending == "csv" else table.to_excel)(path, index=False)
    for formula in ("y ~ age", "y ~ C(age)"):
        with pytest.raises(ValueError, match=r"set header_rows to 3 when reading the file\.$"):
            fit_ordinal(formula, read_survey(path), Device.direct())
    found = read_survey(path, header_rows=3)
    assert found.index[0] == 4 and found["age"].tolist() == table["age"][2:].tolist()


def test_a_region_called_na(tmp_path):
    lines = ["region,age", "NA,1", "EU, NULL ", "EU,Refused"]
    assert read_text(tmp_path, lines)["region"].isna().tolist() == [True, False, False]
    kept = read_text(tmp_path, lines, not_missing=["NA"], missing=["refused"])
    assert kept["region"].tolist() == ["NA", "EU", "EU"] and kept["age"].fillna(0).tolist() == [1, 0, 0]


@pytest.mark.parametrize("first", ["hidden", "chart", "cover"])
def test_the_first_visible_table_of_a_workbook(tmp_path, first):
    book = openpyxl.Workbook()
    for row in (["y", "x"], [1, 2.5], [2, 1.615]):
        book.active.append(row)
    if first == "chart":
        chart = openpyxl.chart.BarChart()
        chart.add_data(openpyxl.chart.Reference(book.active, 1, 1, 1, 3))
        book.create_chartsheet("other", 0).add_chart(chart)
    else:
        other = book.create_sheet("other", 0)
        for row in (["y", "x"], [9, 9]) if first == "hidden" else (["Wave 2"],):
            other.append(row)
        other.sheet_state = "hidden" if first == "hidden" else "visible"
    book.active = 1
    book.save(tmp_path / "a.xlsx")
    assert read_survey(tmp_path / "a.xlsx").to_numpy().tolist() == [[1, 2.5], [2, 1.615]]
