"""Reading a survey's data file. Each format goes through one library's reader."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rrbayes import defaults
from rrbayes.data import cells, declared, text_file, workbook
from rrbayes.data.missing import Missing

MAX_BYTES = 2_000_000_000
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
    skip_rows: int = defaults.SKIP_ROWS,
    header_rows: int = defaults.HEADER_ROWS,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Iterable[Any] = (),
    not_missing: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, Excel, Parquet, SPSS or Stata file. Rows are numbered as its own program shows them.

    A column becomes numbers only if one reading is possible and nothing is lost. Otherwise it stays text.

    Args:
        path: Its ending tells the format.
        sheet: The Excel sheet, if not the first visible one that holds a table.
        skip_rows: Rows to pass over in a text or Excel file. Titles of one cell need no skipping.
        header_rows: How many rows the header takes, such as 3 from Qualtrics. The first holds the names.
        separator: The character between a text file's cells, or "tab", where its rows do not show it.
        decimal: The decimal mark, "." or ",", where the numbers do not show it.
        encoding: Such as "cp1252" or "utf-16". Unless given, UTF-8, or what an SPSS or Stata file declares.
        missing: Codes or labels that mean no answer, in every column, such as [-99, "Refused"].
        not_missing: Labels to keep that would otherwise mean no answer, such as ["NA"].
    """
    path = Path(path)
    kind, absent = _format_of(path), Missing.of(missing, not_missing)
    separator = "\t" if separator in ("tab", "\\t") else separator
    _check_options(skip_rows, header_rows, separator, decimal)
    try:
        if kind == "text":
            found = text_file.read(path, encoding or "utf-8", separator, skip_rows, header_rows, absent.usual)
            texts = [absent.from_text(text, has_nulls=True) for text in found.columns]
            columns = cells.typed(texts, decimal, found.separator == ",")
            table = pd.DataFrame(dict(enumerate(columns)), found.rows, copy=False)
            table.columns = pd.Index(found.names)
        elif kind == "Excel":
            table = workbook.read(path, sheet, skip_rows, header_rows, decimal, absent)
        elif kind == "Parquet":
            table = declared.read_parquet(path)
        else:
            table = declared.read_labelled(path, kind, encoding, absent)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding or 'utf-8'} text. Save it as UTF-8, or give its encoding, such as "
            "cp1252 or utf-16."
        ) from None
    except Exception as error:  # each reader has its own errors for a damaged file
        raise ValueError(f"Cannot read {path} as {kind}: {' '.join(str(error).split())}") from error
    table.columns = [unicodedata.normalize("NFC", " ".join(str(name).split())) for name in table.columns]
    padded = table.tail(1).isna().all(axis=None)
    end = np.flatnonzero(table.notna().any(axis=1)).max(initial=-1) + 1 if padded else len(table)
    if not end:
        raise ValueError(f"{path} has no rows of data under its column names.")
    if kind in ("text", "Excel"):  # spreadsheets pad a table with empty rows
        table = table.iloc[:end]
    else:
        table.index = pd.RangeIndex(1, len(table) + 1)
    for place in range(table.shape[1] if absent.codes else 0):
        table.isetitem(place, absent.from_column(table.iloc[:, place]))
    return table


def _check_options(skip_rows: Any, header_rows: Any, separator: Any, decimal: Any) -> None:
    for name, value, least in (("skip_rows", skip_rows, 0), ("header_rows", header_rows, 1)):
        if not isinstance(value, int | np.integer) or value < least:
            raise ValueError(f"{name} is {value!r}, but must be a whole number from {least} up.")
    if decimal not in (*cells.MARKS, None):
        raise ValueError(f"decimal is {decimal!r}, but must be '.' or ','.")
    if separator is not None and not (isinstance(separator, str) and len(separator.encode()) == 1):
        raise ValueError(f"separator is {separator!r}, but must be one character, such as ';', or 'tab'.")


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
