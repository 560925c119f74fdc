"""The table on one sheet of an Excel or OpenDocument workbook."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rrbayes.data import cells
from rrbayes.data.missing import Missing

_KINDS = {int: float, datetime.date: datetime.datetime}


def read(
    path: Path, sheet: str | None, skip_rows: int, header_rows: int, decimal: str | None, missing: Missing
) -> pd.DataFrame:
    grid = pd.DataFrame(_rows(path, sheet), dtype=object)
    grid = grid.set_axis(grid.index + 1).iloc[skip_rows:]
    filled = grid != ""
    grid, filled = grid.loc[:, filled.any()], filled.loc[:, filled.any()]
    grid = grid[(filled.sum(axis=1) >= min(2, filled.shape[1])).cummax()]  # from the first row past titles
    if len(grid) <= header_rows:
        return pd.DataFrame()
    body, columns, texts = grid.iloc[header_rows:], {}, {}
    for place, values in body.items():
        text = missing.from_text(pa.array([_text(cell, decimal) for cell in values], pa.large_string()))
        given = text.is_valid().to_numpy(zero_copy_only=False)
        kinds = {_KINDS.get(kind, kind) for kind in set(map(type, values[given]))}
        if kinds == {float}:  # the file declares them, so their reading is not in doubt
            numbers = values.where(given).to_numpy(float)
            whole = (numbers % 1 == 0).all() and np.abs(numbers).max() < 2**53
            columns[place] = numbers.astype(np.int64) if whole else numbers
        elif kinds == {datetime.datetime}:
            columns[place] = pd.to_datetime(values.where(given)).array
        else:
            texts[place] = text
    columns |= dict(zip(texts, cells.typed(list(texts.values()), decimal), strict=True))
    table = pd.DataFrame(columns, body.index)[body.columns]
    return table.set_axis([_text(name, ".") for name in grid.iloc[0]], axis=1)


def _rows(path: Path, name: str | None) -> list[list[Any]]:
    with CalamineWorkbook.from_path(path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if name is not None and name not in names:
            raise ValueError(f"it has no sheet {name!r}. Its sheets are {names}.")
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        candidates = visible if name is None else [name]
        for candidate in candidates:
            sheet = book.get_sheet_by_name(candidate, load_merged_cells=False)
            if len(candidates) == 1 or min(sheet.height, sheet.width) > 1:
                return sheet.to_python(skip_empty_area=False)
    raise ValueError(f"no visible sheet holds a table. Set sheet to one of {names}.")


def _text(cell: Any, decimal: str | None) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return repr(cell).removesuffix(".0").replace(".", decimal or ".")
