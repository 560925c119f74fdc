"""Reading and checking the numbers that state a device."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

MAX_CATEGORIES = 50
ROUNDING = 0.002
"""Probabilities that were typed rounded may miss a sum of 1 by this much."""


def probabilities(name: str, value: Any, dimensions: tuple[int, int]) -> np.ndarray:
    """`dimensions` are those of one value and of one value per row."""
    try:
        values = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers between 0 and 1 ({error}).") from None
    if values.ndim not in dimensions or not values.size:
        kind = ("a number", "a list of numbers", "a square table")[dimensions[0]]
        raise ValueError(f"{name} must be {kind}, or one per row, but has shape {values.shape}.")
    outside = values[(values < 0) | (values > 1)]
    if outside.size:
        raise ValueError(f"{name} is {outside[0]:g}, but must be a probability between 0 and 1.")
    return values


def count(categories: Any) -> int:
    if not isinstance(categories, Integral) or not 2 <= int(categories) <= MAX_CATEGORIES:
        raise ValueError(f"categories must be a whole number from 2 to {MAX_CATEGORIES}, not {categories!r}.")
    return int(categories)


def summing_to_one(values: np.ndarray, complaint: str) -> np.ndarray:
    sums = values.sum(axis=-1, keepdims=True)
    wrong = sums[np.abs(sums - 1) > ROUNDING]
    if wrong.size:
        raise ValueError(complaint.format(wrong[0]))
    return values / sums


def shared_index(*arguments: Any) -> pd.Index | None:
    """The row labels of whichever arguments are pandas columns."""
    indexes = [each.index for each in arguments if isinstance(each, pd.Series | pd.DataFrame)]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise ValueError("The device's columns have different rows: take them from one table.")
    return indexes[0] if indexes else None
