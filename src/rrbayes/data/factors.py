"""The values of a formula's factors, with the statistics that they learn from the fitted rows."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.materializers.types import FactorValues

from rrbayes.data.expression import Expression, Memory

MAX_EXPANDED = 5_000_000
PROBED = 50


@dataclass(frozen=True)
class Factor:
    expression: Expression
    memory: Memory = field(default_factory=dict)

    @classmethod
    def learnt(
        cls, expression: Expression, rows: Mapping[str, pd.Series], weights: np.ndarray | None
    ) -> tuple[Factor, Any]:
        """The factor and its values. Statistics count each row as often as its weight says."""
        factor = cls(expression)
        values = factor.values(rows, learning=True)
        if expression.is_column:
            return factor, values
        if factor.memory and weights is not None and (weights != 1).any():
            if weights.sum() > MAX_EXPANDED:
                raise ValueError(
                    f"{expression.text} takes a statistic of all {weights.sum():,.0f} respondents, over the "
                    f"limit of {MAX_EXPANDED:,}. Write its numbers out, as in I((age - 40) / 10)."
                )
            factor = cls(expression)
            factor.values(factor._taken(rows, np.arange(len(weights)).repeat(weights.astype(int))), True)
            values = factor.values(rows)
        factor._check_rows_alone(rows, values)
        return factor, values

    def values(self, rows: Mapping[str, pd.Series], learning: bool = False) -> Any:
        own = {name: rows[name] for name in self.expression.columns}
        with evaluating(self.expression.text):
            values = self.expression.evaluate(own, self.memory, learning)
        if isinstance(values, FactorValues) or self.expression.is_column:
            return values
        index = next(iter(own.values()), pd.Series()).index
        if np.shape(values)[:1] != (len(index),):
            raise ValueError(f"{self.expression.text} is constant, or not one value per row: remove it.")
        if np.ndim(values) > 1:
            return values
        column = pd.Series(getattr(values, "array", values), index).infer_objects()
        return column.astype(np.int64) if column.dtype.kind == "b" else column

    def _taken(self, rows: Mapping[str, pd.Series], places: np.ndarray) -> dict[str, pd.Series]:
        return {name: rows[name].take(places).reset_index(drop=True) for name in self.expression.columns}

    def _check_rows_alone(self, rows: Mapping[str, pd.Series], values: Any) -> None:
        """Ranks, lags and means by group have no statistic to keep, and show it when a row stands alone."""
        table = _table(values)
        labelled = table.dtype.kind in "OU"
        ranks = pd.factorize(table[:, 0])[0] if labelled else np.nan_to_num(table[:, 0].astype(float))
        several = np.linspace(len(table) - 1, 0, min(PROBED, len(table) // 2 + 1)).astype(int)
        for places in (several, ranks.argmin(keepdims=True), ranks.argmax(keepdims=True)):
            alone, among = _table(self.values(self._taken(rows, places))), table[places]
            if labelled:
                same = ((alone == among) | (pd.isna(alone) & pd.isna(among))).all()
            else:
                same = np.allclose(alone.astype(float), among, rtol=1e-9, atol=1e-12, equal_nan=True)
            if not same:
                raise ValueError(
                    f"{self.expression.text} gives a row a value that depends on the other rows, so "
                    "predictions and effects would be wrong. Compute it as a column of the data, and name "
                    "that column in the formula."
                )


def labels_of(values: Any) -> pd.Series | None:
    """A factor's values if they are categories, and None if they are numbers."""
    if isinstance(values, FactorValues):
        categorical = values.__formulaic_metadata__.kind.value == "categorical"
        return pd.Series(values.__wrapped__) if categorical else None
    return values if isinstance(values, pd.Series) and values.dtype.kind in "OU" else None


@contextmanager
def evaluating(what: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error", category=DataMismatchWarning):
            yield
    except DataMismatchWarning as warning:
        raise ValueError(
            f"A factor's values do not match its levels. {str(warning).split('. ')[0]}."
        ) from None
    except (
        FormulaicError,
        TypeError,
        NameError,
        AttributeError,
        LookupError,
        ValueError,
        ArithmeticError,
    ) as error:
        cause = str(error)
        if "truth value" in cause and "ambiguous" in cause:
            cause = "write (a > 1) & (b > 1) for 'and', | for 'or', ~ for 'not', and np.where for 'if'"
        elif "categor" in cause.lower():
            cause += ". If a factor's labels are numbers, write number(x) to compute with them"
        raise ValueError(f"Cannot evaluate {what}: {cause}.") from None


def _table(values: Any) -> np.ndarray:
    values = getattr(values, "__wrapped__", values)
    table = np.column_stack(list(values.values())) if isinstance(values, dict) else np.asarray(values)
    return table.reshape(len(table), -1)
