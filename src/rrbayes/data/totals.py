"""Rows of a frequency table that only add up other rows."""

import re

import numpy as np
import pandas as pd

from rrbayes.data.columns import cell

_TOTAL = re.compile(
    r"\b(?:(?:sub|grand)?tota(?:l|le|les|ls|al|ux)|all|overall|sum|suma|summe|both|(?:ins)?gesamt|ensemble"
    r"|tous|tod[oa]s|ambos|razem|итого|всего)\b|合计|総計|合計",
    re.IGNORECASE,
)


def refuse_totals(data: pd.DataFrame, counts: np.ndarray, used: np.ndarray) -> None:
    """Rows with a label such as Total are refused if their `counts` add up the others', once or more."""
    counts = np.nan_to_num(counts)
    if (counts <= 1).all():
        return
    for _, column in data.items():
        if column.dtype.kind not in "OU" or not isinstance(column.iloc[used.argmax()], str | float):
            continue
        labels = [label for label in column.dropna().unique() if _TOTAL.search(str(label))]
        totals = column.isin(labels).to_numpy()
        times = counts[totals].sum() / max(counts[~totals].sum(), 1)
        if (totals & used).any() and not totals.all() and times >= 1 and times.is_integer():
            raise ValueError(
                f"{cell(column, totals)}, and their counts add up the other rows', so respondents would "
                "count twice. Remove the totals; or, if that label is a real category, rename it."
            )
