"""The rows that an analysis is about."""

from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.design import build_design


def members(data: pd.DataFrame, subset: Any) -> np.ndarray:
    """`subset` is a condition, written as in a formula, or a truth value for each row. A blank is false."""
    if subset is None:
        return np.ones(len(data), bool)
    chosen = np.zeros(len(data), bool)
    if isinstance(subset, str):
        try:
            design = build_design(f"I({subset}) ~ 1", data)
        except ValueError as error:
            raise ValueError(f"subset is {subset!r}, but must be like 'age >= 18'. {error}") from None
        known, values = design.kept, design.outcome
    elif np.shape(subset) != (len(data),) or not data.index.equals(_index_of(subset, data)):
        raise ValueError("subset must be a condition such as 'age >= 18', or a truth value for each row.")
    else:
        known, values = pd.notna(np.asarray(subset)), pd.Series(subset).dropna()
    if not values.isin([0, 1, False, True]).all():
        raise ValueError(f"subset must be true or false in each row, but has {values.unique()[:5].tolist()}.")
    chosen[known] = values.to_numpy(bool)
    if not chosen.any():
        raise ValueError(f"subset leaves none of the {len(data):,} rows.")
    return chosen


def _index_of(subset: Any, data: pd.DataFrame) -> pd.Index:
    return subset.index if isinstance(subset, pd.Series) else data.index
