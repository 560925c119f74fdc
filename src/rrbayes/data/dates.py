"""Dates, which a formula uses as `days(column)` or as a factor."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
_DATE = re.compile(rf"(?:{_DAY})(?:[T ,]+\d\d?:\d\d.*)?", re.IGNORECASE)


def holds_dates(column: pd.Series, distinct: Any) -> bool:
    like = [bool(_DATE.fullmatch(str(value))) for value in distinct[:200]]
    return column.dtype.kind in "mM" or 2 * sum(like) > len(like)


def advice(column: pd.Series, name: str) -> str:
    """What to write in a formula, where the column is spelt `name`."""
    forms = _forms(column) if _is_text(column) else []
    if len(forms) == 1 or not _is_text(column):
        written = f"days({name})"
    else:
        written = " or ".join(f"days({name}, {form!r})" for form in forms) or (
            f"days({name}, '%d/%m/%Y'), with the strptime format that they all share,"
        )
    return f"Write {written} for a number of days, or C({name}) for a factor."


def days(column: pd.Series, form: str | None, name: str) -> np.ndarray:
    """Since the start of 1970; or, of a duration, its length."""
    if column.dtype.kind == "m":
        return (column / pd.Timedelta(days=1)).to_numpy(float)
    if column.dtype.kind in "biuf":
        raise ValueError(f"Column {column.name!r} holds numbers, not dates: write {name} without days().")
    if form is None and _is_text(column):
        forms = _forms(column)
        if len(forms) != 1:
            raise ValueError(f"The dates in {column.name!r} have no one reading. {advice(column, name)}")
        (form,) = forms
    moments = pd.to_datetime(column.astype(object), format=form, errors="coerce", utc=True)
    if moments.isna().any():
        wrong = column[moments.isna().to_numpy()]
        raise ValueError(
            f"Column {column.name!r} has {wrong.iloc[0]!r} in row {wrong.index[0]}, which is not a date of "
            f"the form {form}. Correct it or the form."
        )
    return ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float)


def _is_text(column: pd.Series) -> bool:
    return isinstance(column.iloc[0], str)


def _forms(column: pd.Series) -> list[str]:
    """The formats that read every cell, and read them differently."""
    distinct = pd.Index(column.astype(object).unique())
    first = str(distinct[0])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that the day is, or is not, first
        guesses = [guess_datetime_format(first, dayfirst) for dayfirst in (False, not first[:4].isdigit())]
    guesses += [sign.join(parts) for sign in "/.-" for parts in (("%d", "%m", "%y"), ("%m", "%d", "%y"))]
    readings: dict[bytes, str] = {}
    for form in filter(None, guesses):
        moments = pd.to_datetime(distinct, format=form, errors="coerce", utc=True)
        if not moments.hasnans:
            readings.setdefault(moments.asi8.tobytes(), form)
    return list(readings.values())
