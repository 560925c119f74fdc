import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rrbayes import read_survey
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
    (tmp_path / "saved.csv").write_text("\n".join(["Y,X", *rows[:9], "", ",", *rows[9:]]))
    printed = []
    for name in ("clean.csv", "saved.csv"):
        settings = SurveySettings(file=tmp_path / name, formula="y ~ I(x / 2)", device="direct", method="ml")
        printed.append(repr(settings.fit(settings.read())))
    assert printed[0] == printed[1]
