"""Turning a table's columns into numbers or labels, without guessing."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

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
    text = unicodedata.normalize("NFC", " ".join(str(value).split()).casefold())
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


def numbers(column: pd.Series, remedy: str = "") -> np.ndarray:
    """The column as floats, with NaN where it is missing."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy(float, na_value=np.nan)
    else:
        codes, distinct = pd.factorize(column)
        keys = [label_key(value) for value in distinct]
        values = np.array([key if isinstance(key, float) else np.nan for key in [*keys, ""]])[codes]
        text = np.isnan(values) & ~is_missing(column)
        if text.any():
            if re.fullmatch(r"[-\d.]*,\d+", str(column.iloc[text.argmax()])):
                remedy = " If that is a decimal comma, set decimal to ',' when reading a text file."
            raise ValueError(
                f"{cell(column, text)}, which is not a number. Write plain numbers, and "
                f"leave missing values empty.{remedy}"
            )
    if (np.abs(values) > LARGEST).any():
        raise ValueError(
            f"{cell(column, np.abs(values) > LARGEST)}, which is too large. Correct or empty it."
        )
    return values


def covariate(column: pd.Series, as_factor: bool, notes: list[str]) -> np.ndarray | pd.Categorical:
    """A complete column as numbers, or as labels if it holds words."""
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {column.name!r} holds dates or times: turn it into a number, such as days.")
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind in "OU":
        codes, distinct = pd.factorize(column)
        keys = [label_key(value) for value in distinct]
        if declared or not all(isinstance(key, float) for key in keys):
            if declared or as_factor or not _mostly_numbers(keys, np.bincount(codes)):
                return _labels(column, codes, list(distinct), keys, notes)
            return numbers(column, f" If its values are labels, write C({column.name}) in the formula.")
    values = numbers(column)
    # Whole numbers keep a factor's terms readable. Truth values must add up, which booleans do not.
    whole = column.dtype.kind == "b" or (as_factor and (values == values.round()).all())
    return values.astype(np.int64) if whole and np.abs(values).max() < 2**53 else values


def same_labels(column: pd.Series, known: pd.Index) -> pd.Categorical:
    """New values of a factor, in the spelling that the model was fitted with."""
    places = {label_key(label): place for place, label in enumerate(known)}
    codes, distinct = pd.factorize(column)
    codes = np.array([places.get(label_key(value), -1) for value in distinct], int)[codes]
    if (codes < 0).any():
        raise ValueError(f"{cell(column, codes < 0)}, which the fit never saw. Use one of {known.tolist()}.")
    return pd.Categorical.from_codes(codes, known)


def _mostly_numbers(keys: list[float | str], counts: np.ndarray) -> bool:
    like = np.array([isinstance(key, float) or bool(_LIKE_A_NUMBER.fullmatch(key)) for key in keys])
    return bool(like.mean() > 0.5 or counts[like].sum() >= counts.sum() / 2)


def _labels(
    column: pd.Series, codes: np.ndarray, distinct: list[Any], keys: list[float | str], notes: list[str]
) -> pd.Categorical:
    if len(set(keys)) > MAX_LEVELS:
        raise ValueError(
            f"Column {column.name!r} has {len(set(keys)):,} different labels, such as "
            f"{str(distinct[0])[:40]!r}, "
            f"over the limit of {MAX_LEVELS}. Group them, or write them as plain numbers."
        )
    spellings: dict[float | str, Any] = {}
    for place in np.argsort(-np.bincount(codes), kind="stable"):
        value = distinct[place]
        spellings.setdefault(keys[place], value.strip() if isinstance(value, str) else value)
    if len(spellings) < len(keys):
        notes.append(f"In {column.name!r}, labels that differ only in case or spacing were merged.")
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = [key for key in dict.fromkeys(map(label_key, column.dtype.categories)) if key in spellings]
    else:
        order = sorted(spellings, key=lambda key: (isinstance(key, str), key))
    places = np.array([order.index(key) for key in keys])
    return pd.Categorical.from_codes(places[codes], [spellings[key] for key in order])
