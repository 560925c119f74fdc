"""The one rule that gives a column of text its type.

It becomes numbers only if one reading is possible and nothing is lost. Otherwise it stays text.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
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
_PLAIN = r"[-+]?(?:\d+[{0}]?\d*|[{0}]\d+)(?:[eE][-+]?\d+)?"
_WHOLE_OR_THOUSANDS = r"[-+−]?(?:\d+|[1-9]\d{0,2}[.,]\d{3})"


def readings(text: Text) -> dict[str, np.ndarray]:
    """The numbers that trimmed cells give under each decimal mark that suits them all. Nulls are NaN."""
    for mark in MARKS:  # most columns have no separators of thousands, and Arrow reads those unaided
        if _all_match(text[:FIRST_LOOK], _PLAIN.format(mark)) and (mark == "." or not any_holds(text, ".")):
            with suppress(pa.ArrowInvalid):
                values = _floats(text if mark == "." else _with_points(text))
                if not any_holds(text, mark):
                    return {".": values, ",": values}
                if not _all_match(text, _WHOLE_OR_THOUSANDS):
                    return {mark: values}
    found = {}
    for mark, other in (MARKS, MARKS[::-1]):
        whole = "|".join([r"\d+", _GROUPED % _SPACERS, _GROUPED % f"[{other}]"])
        if _all_match(text, rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"):
            plain = text
            for old, new in [*((spacer, "") for spacer in _SPACERS[1:-1] + other), (",", "."), ("−", "-")]:
                plain = pc.replace_substring(plain, old, new) if any_holds(plain, old) else plain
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
    found = _for_each(readings, columns)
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
            separates_thousands = not any_holds(text, mark)
            if (shown and separates_thousands) or _all_match(text, rf".*[{mark}].*"):
                values[place] = each[mark]
    return _for_each(_column, columns, values)


def _for_each(function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(function, *arguments))


def _column(text: Text, values: np.ndarray | None) -> Any:
    if values is not None:
        marked = any(any_holds(text, letter) for letter in ".,eE")
        whole = not marked or _is_whole(values)
        if not _loses_something(text, values, whole):
            first = text[0].as_py() if len(text) else None
            exact = first and whole and first.lstrip("+-").isdigit() and not text.null_count
            return (
                values.astype(np.int64)
                if exact and -(2**53) < values.min() <= values.max() < 2**53
                else values
            )
    if _all_match(text, "(?i:true|false)"):
        truths = pd.array(pc.equal(pc.utf8_lower(text), "true").to_pylist(), "boolean")
        return truths if text.null_count else truths.to_numpy(bool)
    if _all_match(text, r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"):
        with suppress(pa.ArrowInvalid):  # no such day
            return pc.cast(text, pa.timestamp("s")).to_numpy(zero_copy_only=False)
    return pd.array(text, "str")


def _loses_something(text: Text, values: np.ndarray, whole: bool) -> bool:
    """Identifiers would: a leading zero, a 17th digit, or the difference between 1.1 and 1.10."""
    if whole:
        led = pc.sum(pc.starts_with(text, "0"), min_count=0).as_py() > np.count_nonzero(values == 0)
        doubtful = led or (values >= 1e15).any() or (values <= -1e15).any()
        return bool(doubtful and pc.any(pc.match_substring_regex(text, r"^(?:0\d+|[-+]?\d{16,})$")).as_py())
    # 3.0 names nothing that 3 does not, so only a zero that ends a fraction counts.
    padded = pc.indices_nonzero(pc.ends_with(text, "0")).to_numpy()
    padded = values[padded][values[padded] > np.floor(values[padded])]
    if not len(padded):
        return False
    rows = pc.is_in(pa.array(values), pa.array(pd.unique(padded)))
    return pc.count_distinct(text.filter(rows)).as_py() > len(pd.unique(padded))


def _with_points(text: Text) -> Text:
    """Commas made points in the stored bytes, which is far quicker than cell by cell."""
    chunks = []
    for chunk in getattr(text, "chunks", [text]):
        valid, offsets, store = chunk.buffers()
        buffers = [valid, offsets, store and pa.py_buffer(store.to_pybytes().replace(b",", b"."))]
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset))
    return pa.chunked_array(chunks, text.type)


def _floats(text: Text) -> np.ndarray:
    return np.require(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False), requirements="W")


def _is_whole(values: np.ndarray) -> bool:
    return all(not (part > np.floor(part)).any() for part in (values[:FIRST_LOOK], values))


def any_holds(text: Text, letter: str) -> bool:
    # A scan of the stored bytes is far quicker than one cell by cell, and mostly settles it.
    first = letter.encode()[0]
    stores = (chunk.buffers()[2] for chunk in getattr(text, "chunks", [text]))
    if not any(store and (np.frombuffer(store, np.uint8) == first).any() for store in stores):
        return False
    return any(pc.any(pc.match_substring(part, letter)).as_py() for part in (text[:FIRST_LOOK], text))


def _all_match(text: Text, pattern: str) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part, f"^(?:{pattern})$"), min_count=0).as_py()
        for part in (text[:FIRST_LOOK], text)
    )
