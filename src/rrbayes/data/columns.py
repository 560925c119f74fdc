"""Turning a table's columns into numbers or labels, without guessing."""

import re
import unicodedata
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rrbayes.data import cells, dates

MAX_LEVELS = 100
LARGEST = 1e100
_LIKE_A_NUMBER = re.compile(r"[-+−(]?[$€£]?\s?-?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?\s?[-%$€£)]?")
_TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def is_missing(column: pd.Series) -> np.ndarray:
    """Blank text is missing too."""
    missing = pd.isna(column.array)
    if column.dtype.kind in "OU":
        try:
            distinct = column.unique()
        except TypeError:
            raise ValueError(
                f"Column {column.name!r} holds lists or tables: give one value per cell."
            ) from None
        blanks = [value for value in distinct if isinstance(value, str) and not value.strip()]
        if blanks:
            missing = missing | column.isin(blanks).to_numpy()
    return missing


def label_key(value: Any) -> float | str:
    """Equal for values that differ only in case, padding, or how a number is written."""
    text = _tidied(value)
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return _TRUTH_VALUES.get(text, text)
    return number if np.isfinite(number) and "_" not in text else text


def cell(column: pd.Series, wrong: np.ndarray) -> str:
    """Name the first of the `wrong` cells."""
    first, others = int(wrong.argmax()), int(wrong.sum()) - 1
    more = f" (and {others:,} more such {'row' if others == 1 else 'rows'})" if others else ""
    value = repr(column.iloc[[first]].tolist()[0])[:60]
    return f"Column {column.name!r} has {value} in row {column.index[first]}{more}"


def header_advice(wrong: np.ndarray) -> str:
    """For cells of text that lie only at the top of a column."""
    count = int(wrong.sum())
    if count > 3 or not wrong[:count].all():
        return ""
    return f" If the header takes {count + 1} rows, set header_rows to {count + 1} when reading the file."


def spelt(name: Any) -> str:
    """A column's name as a formula needs it."""
    return name if str(name).isidentifier() else f"`{name}`"


def numbers(column: pd.Series, remedy: str = "") -> np.ndarray:
    """The column as floats, with NaN where it is missing."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy(float, na_value=np.nan)
    else:
        codes, distinct = pd.factorize(column)
        values = np.append(_read(column, codes, list(distinct), remedy), np.nan)[codes]
    if (np.abs(values) > LARGEST).any():
        raise ValueError(
            f"{cell(column, np.abs(values) > LARGEST)}, which is too large. Correct or empty it."
        )
    return values


def covariate(column: pd.Series, as_factor: bool, notes: list[str]) -> np.ndarray | pd.Categorical:
    """A complete column as numbers, or as labels if it holds words or is declared to."""
    if column.dtype.kind in "OUmM":
        codes, distinct = pd.factorize(column)
        if as_factor or isinstance(column.dtype, pd.CategoricalDtype):
            return _labels(column, codes, list(distinct), notes)
        if dates.holds_dates(column, distinct):
            advice = dates.advice(column, spelt(column.name))
            raise ValueError(f"Column {column.name!r} holds dates or times. {advice}")
        if not _mostly_numbers(distinct, np.bincount(codes)):
            return _labels(column, codes, list(distinct), notes)
    values = numbers(column, f" If its values are labels, write C({spelt(column.name)}) in the formula.")
    # Whole numbers keep a factor's terms readable. Truth values must add up, which booleans do not.
    whole = column.dtype.kind == "b" or (as_factor and (values == values.round()).all())
    return values.astype(np.int64) if whole and np.abs(values).max() < 2**53 else values


def same_labels(column: pd.Series, known: pd.Index) -> pd.Categorical:
    """New values of a factor, in the spelling that the model was fitted with."""
    keys = [label_key(label) for label in known]
    places = {key: place for place, key in enumerate(keys) if keys.count(key) == 1}
    exact = {_tidied(label): place for place, label in enumerate(known)}
    codes, distinct = pd.factorize(column)
    found = [exact.get(_tidied(value), places.get(label_key(value), -1)) for value in distinct]
    codes = np.array(found, int)[codes]
    if (codes < 0).any():
        raise ValueError(f"{cell(column, codes < 0)}, which the fit never saw. Use one of {known.tolist()}.")
    return pd.Categorical.from_codes(codes, known)


def _tidied(value: Any) -> str:
    return spelling(str(value).casefold())


def spelling(value: Any) -> str:
    return unicodedata.normalize("NFC", " ".join(str(value).replace("\0", "").split()))


def _read(column: pd.Series, codes: np.ndarray, distinct: list[Any], remedy: str) -> np.ndarray:
    """The numbers that a column's `distinct` values stand for."""
    written = [place for place, value in enumerate(distinct) if not _is_number(value)]
    values = np.array([float(value) if _is_number(value) else np.nan for value in distinct])
    words = [_tidied(distinct[place]) for place in written]
    text = pa.array(
        [str(int(_TRUTH_VALUES[w])) if w in _TRUTH_VALUES else w or None for w in words], pa.string()
    )
    found = cells.readings(text)
    if (read := cells.only_reading(text, found)) is not None:
        values[written] = read
        return values

    def holding(pattern: str) -> np.ndarray:
        return np.isin(
            codes, [place for place, w in zip(written, words, strict=True) if re.search(pattern, w)]
        )

    if found:
        doubt = "a decimal or thousands" if len(found) == 2 else "a decimal or a list of ticked boxes"
        raise ValueError(
            f"{cell(column, holding('[.,]'))}, which could be {doubt}. For numbers, set decimal to '.' or "
            f"',' when reading the file.{remedy}"
        )
    wrong = holding(r"^(?!true$|false$|$|[-+−]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?$)")
    if not wrong.any():
        marked = holding(",") if holding(",").any() else holding("[.].*[.]")
        raise ValueError(
            f"{cell(column, marked)}, and no one decimal mark makes numbers of all its cells. "
            f"Write plain numbers.{remedy}"
        )
    raise ValueError(
        f"{cell(column, wrong)}, which is not a number. Write plain numbers; if it means no answer, list it "
        f"in missing when reading the file.{header_advice(wrong) or remedy}"
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Number | np.bool_)


def _mostly_numbers(distinct: Any, counts: np.ndarray) -> bool:
    like = np.array(
        [isinstance(label_key(v), float) or bool(_LIKE_A_NUMBER.fullmatch(_tidied(v))) for v in distinct]
    )
    return bool(like.mean() > 0.5 or counts[like].sum() >= counts.sum() / 2)


def _labels(column: pd.Series, codes: np.ndarray, distinct: list[Any], notes: list[str]) -> pd.Categorical:
    """Labels are merged across case and spacing, but not across ways to write a number: 1.1 is not 1.10."""
    keys = [_tidied(value) for value in distinct]
    if len(set(keys)) > MAX_LEVELS:
        raise ValueError(
            f"Column {column.name!r} has {len(set(keys)):,} different labels, such as "
            f"{str(distinct[0])[:40]!r}, over the limit of {MAX_LEVELS}. Group them, or write "
            f"number({spelt(column.name)}) if they are numbers."
        )
    spellings: dict[str, Any] = {}
    for place in np.argsort(-np.bincount(codes), kind="stable"):
        value = distinct[place]
        spellings.setdefault(keys[place], value if _is_number(value) else spelling(value))
    if len(spellings) < len(keys):
        notes.append(f"In {column.name!r}, labels that differ only in case or spacing were merged.")
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = [key for key in dict.fromkeys(map(_tidied, column.dtype.categories)) if key in spellings]
    else:
        order = sorted(spellings, key=lambda key: (isinstance(label_key(key), str), label_key(key), key))
    places = np.array([order.index(key) for key in keys])
    return pd.Categorical.from_codes(
        places[codes], [spellings[key] for key in order], getattr(column.dtype, "ordered", False)
    )
