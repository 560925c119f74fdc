"""The cells of a delimited text file, as text."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv as arrow_csv

from rrbayes.data.cells import Text, any_holds

SEPARATORS = "\t;|,"
"""Commas come last, as names and numbers often hold them."""
HEAD = 130_000
"""The characters in which the column names are sought."""
_OPEN_QUOTE = "opens a quotation mark that is not closed, so the rows after it would be lost"


class Cells(NamedTuple):
    names: list[str]
    columns: list[Text]
    rows: pd.Index
    """Each row's number in a spreadsheet."""
    separator: str


class _Header(NamedTuple):
    names: list[str]
    separator: str
    rows: int
    lines: int
    """Before the data. A quoted cell may take several lines."""
    agreement: float
    """The share of the first rows that have a cell for each name."""


def read(
    path: Path, encoding: str, separator: str | None, skip_rows: int, header_rows: int, nulls: Sequence[str]
) -> Cells:
    with path.open(encoding=encoding, newline="") as file:
        skipped = sum(1 for _ in islice(file, skip_rows))
        head = file.read(HEAD).removeprefix("\ufeff")
    header = max(
        (_header(head, each, header_rows) for each in separator or SEPARATORS),
        key=lambda header: (len(header.names) > 1) * (1 + round(header.agreement, 1)),
    )
    header = header._replace(rows=header.rows + skipped, lines=header.lines + skipped)
    if header.agreement < 0:
        return Cells([], [], pd.RangeIndex(0), header.separator)
    table, rows = _parse(path, encoding, header, nulls, keep_blank_lines=True)
    _check_quotes(table, rows, path, encoding, header.separator)
    empty = (
        np.flatnonzero(table[0].is_null().to_numpy())
        if all(each.null_count for each in table)
        else np.empty(0, int)
    )
    for column in table.columns[1:]:
        empty = empty[column.is_null().take(empty).to_numpy()]
    # A row of empty cells is a respondent with no answers, but a blank line is only layout.
    if len(empty) and empty[0] < len(table) - len(empty) and len(header.names) > 1:
        blank = empty[: len(table) - len(_parse(path, encoding, header, nulls, keep_blank_lines=False)[0])]
        kept = ~np.isin(np.arange(len(table)), blank)
        table, rows = table.filter(kept), rows[kept]
    return Cells(header.names, table.columns, rows, header.separator)


def _header(head: str, separator: str, header_rows: int) -> _Header:
    """The names are in the first row that fills a cell beyond its first; above are titles."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows = [(row, reader.line_num) for row in islice(reader, 100 + header_rows)]
    filled = [[bool(cell.strip()) for cell in row] for row, _ in rows]
    named = [n for n, cells in enumerate(filled) if any(cells[1:])] or np.flatnonzero([*map(any, filled)])
    if not len(named) or named[0] + header_rows >= len(rows):
        return _Header([], separator, 0, 0, -1)
    names, end = rows[named[0]][0], named[0] + header_rows
    widths = [len(row) for row, _ in rows[end:] if row] or [0]
    return _Header(names, separator, end, rows[end - 1][1], widths.count(len(names)) / len(widths))


def _parse(
    path: Path, encoding: str, header: _Header, nulls: Sequence[str], keep_blank_lines: bool
) -> tuple[pa.Table, pd.Index]:
    # Arrow refuses a row with too few or too many cells, where pandas would shift its values.
    ragged: list[Any] = []
    spaces: list[Any] = []

    def on_ragged(row: Any) -> str:
        (ragged if row.text.strip() else spaces).append(row)
        return "error" if ragged else "skip"

    def cells(carefully: bool) -> pa.Table:
        """With threads, Arrow cannot number a row that is wrong."""
        places = [str(place) for place in range(len(header.names))]
        reading = {"use_threads": not carefully, "block_size": 2**26 if carefully else 2**20}
        return arrow_csv.read_csv(
            path,
            arrow_csv.ReadOptions(skip_rows=header.lines, column_names=places, encoding=encoding, **reading),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=not keep_blank_lines,
                invalid_row_handler=on_ragged if carefully else None,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(places, pa.large_string()),
                null_values=nulls,
                strings_can_be_null=True,
            ),
        )

    with suppress(pa.ArrowInvalid):
        table = cells(carefully=False)
        return table, pd.RangeIndex(header.rows + 1, header.rows + 1 + len(table))
    try:
        table = cells(carefully=True)
    except pa.ArrowInvalid as error:
        if not ragged:
            if "UTF8" in str(error):
                raise UnicodeError from None
            raise ValueError(f"a cell {_OPEN_QUOTE}." if "straddl" in str(error) else error) from None
        row, number = ragged[0], ragged[0].number - header.lines + header.rows
        if row.text.count('"') % 2 or "\n" in row.text.strip():
            raise ValueError(f"row {number} {_OPEN_QUOTE}. Close or remove it.") from None
        raise ValueError(
            f"row {number} has {row.actual_columns} cells, but the header has {row.expected_columns}. Mend "
            f"that row, set separator if it is not {header.separator!r}, or set skip_rows if a title lies "
            "above the column names."
        ) from None
    numbers = pd.RangeIndex(header.rows + 1, header.rows + 1 + len(table) + len(spaces))
    return table, numbers.delete([row.number - header.lines - 1 for row in spaces])


def _check_quotes(table: pa.Table, rows: pd.Index, path: Path, encoding: str, separator: str) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next."""
    text = ""
    for column in table.columns:
        if not (any_holds(column, "\n") or any_holds(column, "\r")):
            continue
        start = 0
        for place in pc.indices_nonzero(pc.match_substring_regex(column, r"[\r\n]")).to_pylist():
            cell = column[place].as_py()
            counts = [line.count(separator) for line in cell.splitlines()[1:]]
            if sum(counts) < table.num_columns - 1:
                continue
            text = text or path.read_bytes().decode(encoding) + "\n"
            quoted = '"' + cell.replace('"', '""') + '"'
            start = text.find(quoted, start) + len(quoted)
            closed = start >= len(quoted) and text[start] in separator + "\r\n"
            if not closed or (len(counts) > 2 and set(counts[:-1]) == {table.num_columns - 1} != {0}):
                raise ValueError(f"row {rows[place]} {_OPEN_QUOTE}. Close or remove it.")
