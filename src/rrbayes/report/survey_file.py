"""Reading a survey's data file. Each format goes through one library's reader."""

import io
import re
import unicodedata
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from rrbayes.inference.columns import label_key

MAX_BYTES = 2_000_000_000
MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
"""Unlike pandas' list this lacks "None", which is an answer in many surveys."""
SEPARATORS = ",;\t|"
FORMATS = {
    "text": (".csv", ".tsv", ".txt", ".tab"),
    "Excel": (".xlsx", ".xlsm", ".xls", ".ods"),
    "Parquet": (".parquet", ".pq"),
    "SPSS": (".sav", ".zsav"),
    "Stata": (".dta",),
}


def read_survey(
    path: str | Path,
    *,
    sheet: str | None = None,
    skip_rows: int = 0,
    decimal: str | None = None,
    encoding: str = "utf-8",
    missing: Iterable[Any] = (),
) -> pd.DataFrame:
    """Read a CSV, Excel, Parquet, SPSS or Stata file. Rows are numbered as its own program shows them.

    Args:
        path: Its ending tells the format.
        sheet: The Excel sheet, if not the first.
        skip_rows: Rows to pass over in a text or Excel file. Titles of one cell need no skipping.
        decimal: The decimal mark of a text file, "." or ",", where its numbers do not show it.
        encoding: The encoding of a text file, such as "cp1252" or "utf-16".
        missing: Codes that mean no answer, in every column, such as [-99, "Refused"].
    """
    path = Path(path)
    kind = _format_of(path)
    if decimal not in (".", ",", None) or skip_rows < 0:
        raise ValueError(
            f"decimal must be '.' or ',' and skip_rows 0 or more, not {decimal!r} and {skip_rows}."
        )
    try:
        if kind == "text":
            table = _read_text(path, skip_rows, decimal, encoding)
        elif kind == "Excel":
            table = _read_excel(path, sheet, skip_rows)
        else:
            table = _read_parquet(path) if kind == "Parquet" else _read_labelled(path, kind)
            table.index = pd.RangeIndex(1, len(table) + 1)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text. Save it as CSV UTF-8, or give its encoding, such as cp1252 or "
            "utf-16."
        ) from None
    except Exception as error:  # each reader has its own errors for a damaged file
        raise ValueError(f"Cannot read {path} as {kind}: {' '.join(str(error).split())}") from error
    table.columns = [unicodedata.normalize("NFC", " ".join(str(name).split())) for name in table.columns]
    table = table.dropna(how="all")  # an empty row is layout, not a respondent
    if table.empty:
        raise ValueError(f"{path} has no rows of data under its column names.")
    codes = {label_key(code) for code in ([missing] if isinstance(missing, str | int | float) else missing)}
    for place in range(table.shape[1] if codes else 0):
        table.isetitem(place, _without(table.iloc[:, place], codes))
    return table


def _format_of(path: Path) -> str:
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(
            f"{path} is over the limit of {MAX_BYTES / 1e9:g} GB: keep only the columns you need."
        )
    for kind, endings in FORMATS.items():
        if path.suffix.lower() in endings:
            return kind
    known = ", ".join(ending for endings in FORMATS.values() for ending in endings)
    raise ValueError(f"Cannot tell the format of {path}: its name must end in one of {known}.")


def _read_text(path: Path, skip_rows: int, decimal: str | None, encoding: str) -> pd.DataFrame:
    # Arrow refuses a row with too few or too many cells, where pandas would shift its values.
    from pyarrow import csv

    text = path.read_text(encoding).removeprefix("\ufeff")
    *above, text = text.split("\n", skip_rows)
    start = _header_start(text)
    first_row, text = len(above) + text.count("\n", 0, start) + 2, text[start:].rstrip("\n") + "\n"
    delimiter = max(SEPARATORS, key=_masked(text).partition("\n")[0].count)
    ragged = []

    def on_ragged(row: Any) -> str:
        if row.text.strip():
            ragged.append(row)
        return "error" if ragged else "skip"

    try:
        table = csv.read_csv(
            io.BytesIO(text.encode()),
            csv.ReadOptions(use_threads=False),
            csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            csv.ConvertOptions(
                null_values=MISSING,
                strings_can_be_null=True,
                decimal_point=decimal or _decimal_mark(text, delimiter),
            ),
        ).to_pandas(date_as_object=False)
    except ValueError:
        if not ragged:
            raise
        raise ValueError(
            f"row {ragged[0].number + first_row - 2} has {ragged[0].actual_columns} cells, but the header "
            f"has {ragged[0].expected_columns}. Mend that row, or set skip_rows if a title lies above the "
            "column names."
        ) from None
    return table.set_axis(pd.RangeIndex(first_row, first_row + len(table)))


def _masked(text: str) -> str:
    """The start of a file, with quoted text blanked so that its separators do not count."""
    return re.sub(r'"[^"]*"', lambda quoted: "_" * len(quoted[0]), text[:100_000])


def _header_start(text: str) -> int:
    """The column names are in the first row that fills a cell beyond its first; above are titles."""
    head = _masked(text)
    found = re.search(rf"[{SEPARATORS}] *[^\s{SEPARATORS}]", head) or re.search(r"\S", head)
    return head.rfind("\n", 0, found.start()) + 1 if found else 0


def _decimal_mark(text: str, delimiter: str) -> str:
    """A comma only where it can be nothing else: 0,25 is a decimal, but 1,250 could be a thousand."""
    cells = rf"(?:^|{re.escape(delimiter)})-?(?:{{}})(?:$|{re.escape(delimiter)})"
    commas = re.search(cells.format(r"0,\d+|\d+,(?:\d\d?|\d{4,})"), _masked(text), re.MULTILINE)
    points = re.search(cells.format(r"\d*\.\d+"), _masked(text), re.MULTILINE)
    return "," if delimiter != "," and commas and not points else "."


def _read_excel(path: Path, sheet: str | None, skip_rows: int) -> pd.DataFrame:
    with pd.ExcelFile(path, engine="calamine") as book, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The default load_merged_cells")  # between pandas and calamine
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"it has no sheet {sheet!r}. Its sheets are {book.sheet_names}.")
        # The header is read as a row, or pandas would quietly rename a repeated column.
        cells = pd.read_excel(
            book, sheet or 0, header=None, dtype=object, keep_default_na=False, na_values=MISSING
        )
        if sheet is None and len(book.sheet_names) > 1 and cells.shape[1] < 2:
            raise ValueError(f"its first sheet holds no table. Set sheet to one of {book.sheet_names}.")
    cells = cells.set_axis(cells.index + 1).iloc[skip_rows:]
    filled = cells.dropna(axis=1, how="all").notna()
    cells = cells[
        (filled.sum(axis=1) >= min(2, filled.shape[1])).cummax()
    ]  # from the first row past any titles
    if cells.empty:
        return cells
    return cells.iloc[1:].set_axis(cells.iloc[0].fillna("").tolist(), axis=1).infer_objects()


def _read_parquet(path: Path) -> pd.DataFrame:
    table = pd.read_parquet(path)
    return table.reset_index(drop=table.index.names == [None], allow_duplicates=True)


def _read_labelled(path: Path, kind: str) -> pd.DataFrame:
    """A column whose every value has a label becomes those labels, in the order of their codes."""
    import pyreadstat

    table: Any
    table, about = (pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta)(path)
    for name, labels in about.variable_value_labels.items():
        seen = table[name].dropna().unique().tolist()
        if seen and all(not isinstance(code, str) and code in labels for code in seen):
            codes = sorted(
                code for code in labels if not isinstance(code, str) and min(seen) <= code <= max(seen)
            )
            ordered = [labels[code] for code in codes]
            if len(set(ordered)) == len(ordered):
                table[name] = pd.Categorical(table[name].map(labels), ordered, ordered=True)
    return table


def _without(column: pd.Series, codes: set[float | str]) -> pd.Series:
    if column.dtype.kind in "iuf":
        return column.mask(column.isin([code for code in codes if isinstance(code, float)]))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_categories(
            [each for each in column.cat.categories if label_key(each) in codes]
        )
    return column.mask(column.isin([each for each in column.dropna().unique() if label_key(each) in codes]))
