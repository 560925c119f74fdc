"""Parquet, SPSS and Stata files, which declare their columns' types, labels and categories."""

import base64
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rrbayes.data.columns import MAX_LEVELS
from rrbayes.data.missing import Missing, sounds_missing


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        stored, about = file.read(), file.metadata.metadata or {}
    table = stored.to_pandas(date_as_object=False)
    for name, column in zip(stored.column_names, stored.columns, strict=True):
        widened = name in table and pa.types.is_integer(column.type) and column.null_count
        if widened and (table[name].abs() >= 2**53).any():  # a float would lose an identifier's last digits
            table[name] = pd.array(column.cast(pa.string()), "str")
    # Arrow restores categories only if they are text, but the schema that it stores names them all.
    if schema := about.get(b"ARROW:schema"):
        for field in pa.ipc.read_schema(pa.py_buffer(base64.b64decode(schema))):
            if pa.types.is_dictionary(field.type) and field.name in table:
                table[field.name] = pd.Categorical(table[field.name], ordered=field.type.ordered)
    return table.reset_index(drop=table.index.names == [None], allow_duplicates=True)


def read_labelled(path: Path, kind: str, encoding: str | None, missing: Missing) -> pd.DataFrame:
    import pyreadstat

    table: Any
    reader = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta
    table, about = reader(path, encoding=encoding, dates_as_pandas_datetime=True)
    for name, column in table.items():
        labels = about.variable_value_labels.get(name, {})
        absent = [code for code, label in labels.items() if code in missing or label in missing]
        column = missing.from_column(column.mask(column.isin(absent)) if absent else column)
        if pd.api.types.infer_dtype(column) in ("floating", "integer", "mixed-integer-float"):
            named = {code: label for code, label in labels.items() if code not in absent}
            column = _labelled(pd.to_numeric(column), named, about.variable_measure.get(name))
        table[name] = column
    return table


def _labelled(column: pd.Series, labels: dict[Any, str], measure: str | None) -> pd.Series:
    """A factor in the order of its codes, if it is declared one or every value has a label."""
    seen = np.sort(column.dropna().unique())
    labels = {
        code: label
        for code, label in labels.items()
        if len(seen) and not isinstance(code, str) and seen[0] <= code <= seen[-1]
    }
    plain = seen[~np.isin(seen, list(labels))]
    declared = measure in ("nominal", "ordinal") and len(seen) <= MAX_LEVELS and (seen % 1 == 0).all()
    if len(seen) and (declared or not len(plain)):
        codes, uses = sorted({*labels, *plain.astype(int).tolist()}), Counter(labels.values())
        names = [
            (labels[code] + f" ({code:g})" * (uses[labels[code]] > 1) if code in labels else str(code))
            for code in codes
        ]
        # A code apart from the rest, such as 9 after 1 to 4, has no evident place on their scale.
        ordered = len(set(np.diff(codes))) <= 1
        factor = pd.Categorical(column, codes, ordered=ordered)
        return pd.Series(factor.rename_categories(names) if labels else factor, column.index)
    strays = {code: label for code, label in labels.items() if _is_stray(code, label, plain)}
    if not column.isin(list(strays)).any():
        return column
    return column.map(lambda code: strays.get(code) or repr(code).removesuffix(".0"), "ignore").astype("str")


def _is_stray(code: float, label: str, measured: np.ndarray) -> bool:
    """Whether a labelled code among measurements stands for something else, as 99 for "Refused" does."""
    apart = not measured[0] - 1 <= code <= measured[-1] + 1
    return sounds_missing(label) or (apart and bool(re.fullmatch(r"-\d+|9+[6-9]?|88+|77+", f"{code:.0f}")))
