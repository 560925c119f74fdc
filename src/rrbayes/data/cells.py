"""The one rule that gives a column of text its type.

It becomes numbers only if one reading is possible and nothing is lost. Otherwise it stays text.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

type Text = pa.ChunkedArray | pa.Array

MARKS = (".", ",")
FIRST_LOOK = 200
"""So many cells rule out most readings, which spares a pass over the rest."""
LARGEST_TICK = 30
_SPACERS = "[ '’\u00a0\u202f]"
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WHOLE_OR_THOUSANDS = r"[-+−]?(?:\d+|[1-9]\d{0,2}[.,]\d{3})"


def readings(text: Text) -> dict[str, np.ndarray]:
    """The numbers that trimmed cells give under each decimal mark that suits them all. Nulls are NaN."""
    if _all_match(text[:FIRST_LOOK], _PLAIN):
        with suppress(pa.ArrowInvalid):
            values = _floats(text)
            if _is_whole(values) and not _any_holds(text, "."):
                return {".": values, ",": values}
            if not _all_match(text, _WHOLE_OR_THOUSANDS):
                return {".": values}
    found = {}
    for mark, other in (MARKS, MARKS[::-1]):
        whole = "|".join([r"\d+", _GROUPED % _SPACERS, _GROUPED % f"[{other}]"])
        if _all_match(text, rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"):
            plain = text
            for old, new in [*((spacer, "") for spacer in _SPACERS[1:-1] + other), (",", "."), ("−", "-")]:
                plain = pc.replace_substring(plain, old, new) if _any_holds(plain, old) else plain
            found[mark] = _floats(plain)
    return found


def only_reading(text: Text, found: dict[str, np.ndarray]) -> np.ndarray | None:
    """The numbers, if the column itself leaves no doubt of them."""
    if not found:
        return None
    first, *others = found.values()
    if others:
        return first if first is others[0] or np.array_equal(first, others[0], equal_nan=True) else None
    return None if "," in found and could_be_ticks(text) else first


def could_be_ticks(text: Text) -> bool:
    """Whether cells such as 1,3 may list the boxes ticked in answer to one question."""
    if not _all_match(text, r"[1-9]\d?(?:,[1-9]\d?)*"):
        return False
    lists = [[int(code) for code in cell.split(",")] for cell in pc.unique(text).drop_null().to_pylist()]
    return all(max(codes) <= LARGEST_TICK and len(set(codes)) == len(codes) for codes in lists)


def typed(columns: Sequence[Text], decimal: str | None, comma_separated: bool = False) -> list[Any]:
    """One file's columns of trimmed cells, each as numbers, truth values, dates or text.

    A file has one decimal mark. So without `decimal`, a column such as 0,16 says how to read 1.615.
    """
    found = [readings(text) for text in columns]
    values = [
        each.get(decimal) if decimal else only_reading(text, each)
        for text, each in zip(columns, found, strict=True)
    ]
    shown = {
        next(iter(each))
        for each, read in zip(found, values, strict=True)
        if len(each) == 1 and read is not None
    }
    marks = shown or ({"."} if comma_separated else set())
    for place, (text, each) in enumerate(zip(columns, found, strict=True)):
        if values[place] is None and len(each) == 2 and len(marks) == 1:
            (mark,) = marks
            # Beside 877, the three decimals of every 1.615 are too much of a coincidence.
            separates_thousands = not _any_holds(text, mark)
            if (shown and separates_thousands) or _all_match(text, rf".*[{mark}].*"):
                values[place] = each[mark]
    return [_column(text, read) for text, read in zip(columns, values, strict=True)]


def _column(text: Text, values: np.ndarray | None) -> Any:
    if values is not None and not _loses_something(text, values):
        first = text[0].as_py() if len(text) else None
        exact = first and first.lstrip("+-").isdigit() and (np.abs(values) < 2**53).all()
        return values.astype(np.int64) if exact and _is_whole(values) else values
    if _all_match(text, "(?i:true|false)"):
        truths = pd.array(pc.equal(pc.utf8_lower(text), "true").to_pylist(), "boolean")
        return truths if text.null_count else truths.to_numpy(bool)
    if _all_match(text, r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"):
        with suppress(pa.ArrowInvalid):  # no such day
            return pc.cast(text, pa.timestamp("s")).to_numpy(zero_copy_only=False)
    return pd.array(text, "str")


def _loses_something(text: Text, values: np.ndarray) -> bool:
    """Identifiers would: a leading zero, a 17th digit, or the difference between 1.1 and 1.10."""
    known = np.sort(values)[: len(values) - np.isnan(values).sum()]
    repeats, whole = int((known[1:] == known[:-1]).sum()), _is_whole(known)
    if not (repeats or whole):
        return False
    distinct = pc.unique(text).drop_null() if repeats else text
    if whole and pc.any(pc.match_substring_regex(distinct, r"^(?:0\d+|[-+]?\d{16,})$")).as_py():
        return True
    if not repeats or len(distinct) == len(known) - repeats:
        return False
    # 3.0 names nothing that 3 does not, and a zero's sign comes of rounding.
    names = pc.replace_substring_regex(pc.replace_substring_regex(distinct, r"[.,]0+$", ""), "^-0$", "0")
    return pc.count_distinct(names).as_py() > len(known) - repeats


def _floats(text: Text) -> np.ndarray:
    return np.array(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))


def _is_whole(values: np.ndarray) -> bool:
    return all(not (part > np.floor(part)).any() for part in (values[:FIRST_LOOK], values))


def _any_holds(text: Text, letters: str) -> bool:
    return bool(pc.any(pc.match_substring(text, letters)).as_py())


def _all_match(text: Text, pattern: str) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part, f"^(?:{pattern})$"), min_count=0).as_py()
        for part in (text[:FIRST_LOOK], text)
    )
