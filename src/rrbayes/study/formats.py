"""A study's tables as text to read, and as CSV."""

import numpy as np
import pandas as pd

from rrbayes.study.parameters import as_text
from rrbayes.study.performance import Estimate
from rrbayes.survey import display

SHOWN = ("bias", "mse", "length", "coverage", "power")
MAX_SHOWN = 60


def summary(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Of a performance table whose scenarios differ in `keys`."""
    parts = {name: table[table["measure"] == name] for name in SHOWN}
    columns = {
        name: list(map(_shown, part["value"], part["mcse"], strict=True)) for name, part in parts.items()
    }
    failed = np.max([part["failed"] for part in parts.values()], axis=0)
    columns["failed"] = [f"{k:,} of {n:,}" for k, n in zip(failed, parts["bias"]["fits"], strict=True)]
    labels = parts["bias"][[*keys, "method", "term"]].astype(object)
    labels = labels.map(lambda label: "None" if pd.isna(label) else as_text(label))
    return pd.DataFrame(columns, pd.MultiIndex.from_frame(labels))


def as_csv(table: pd.DataFrame) -> str:
    texts = [name for name, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    safe = table.assign(**{str(name): table[name].map(display.spreadsheet_text) for name in texts})
    return display.as_csv(safe, index=False)


def _shown(value: float, mcse: float, digits: int = 3) -> str:
    if not np.isfinite(value):
        return "–" if np.isnan(value) else str(value)
    size = max(abs(value), np.nan_to_num(mcse))
    if size and not 10.0**-digits <= size < 1e6:
        return f"{Estimate(value, mcse):.1e}"
    return f"{Estimate(value, mcse):.{digits if size < 10 else 1 if size < 1000 else 0}f}"
