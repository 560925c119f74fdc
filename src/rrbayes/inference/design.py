"""From a formula and a table to a checked design matrix."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_eval

from rrbayes.inference import columns
from rrbayes.inference.formula import MAX_TERMS, Parsed, parse, require_column

MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
COLLINEAR = 1e-11
"""The share of a term's variance below which the earlier terms explain it."""


@dataclass(frozen=True)
class Design:
    x: np.ndarray
    """One column per name. The intercept is left out."""
    names: list[str]
    has_intercept: bool
    outcome: pd.Series
    rows: pd.DataFrame
    """The rows and columns that are used, with the covariates as numbers or labels."""
    kept: np.ndarray
    notes: list[str]
    formula: Parsed
    spec: ModelSpec

    def prepare(self, new: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """The complete rows of `new`, ready for `encode`, and a mask that finds them."""
        kept, _ = _complete(new, self.formula.covariates)
        prepared: dict[str, Any] = {}
        for name in self.formula.covariates:
            column, fitted = new[name][kept], self.rows[name]
            if isinstance(fitted.dtype, pd.CategoricalDtype):
                prepared[name] = columns.same_labels(column, fitted.dtype.categories)
            elif name in self.formula.as_factors:
                prepared[name] = np.asarray(columns.same_labels(column, pd.Index(np.unique(fitted))))
            else:
                values = columns.numbers(column)
                prepared[name] = values.astype(fitted.dtype) if (values % 1 == 0).all() else values
        return pd.DataFrame(prepared, new.index[kept]), kept

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """The design matrix of other rows, with the fitted levels, centres and knots."""
        return _materialize(self.spec, rows)[0]


def build_design(
    formula: str, data: pd.DataFrame, extra_columns: Sequence[str] = (), usable: np.ndarray | None = None
) -> Design:
    """Rows that lack a value in a used column are dropped, as are those that are not `usable`."""
    if not isinstance(formula, str):
        raise ValueError(f"formula must be text such as 'y ~ x', not a {type(formula).__name__}.")
    check_table(data)
    parsed = parse(formula, tuple(data.columns.tolist()))
    used = list(dict.fromkeys([*parsed.outcome_columns, *parsed.covariates, *extra_columns]))
    kept, gaps = _complete(data, used)
    notes = [f"Rows with missing values were dropped ({gaps})."] if gaps else []
    if usable is not None:
        kept &= usable
    if not kept.any():
        raise ValueError(
            f"None of the {len(data):,} rows can be used. " + (f"Values are missing: {gaps}." * bool(gaps))
        )
    plain = parsed.outcome in parsed.outcome_columns
    to_clean = parsed.covariates if plain else (*parsed.covariates, *parsed.outcome_columns)
    cleaned = {}
    for name in used:
        column = data[name] if kept.all() else data[name][kept]
        as_factor = name in parsed.as_factors
        cleaned[name] = columns.covariate(column, as_factor, notes) if name in to_clean else column.array
    rows = pd.DataFrame(cleaned, column.index, copy=False)
    _check_size(len(rows), _least_width(parsed, cleaned))
    x, names, spec = _materialize(ModelSpec(parsed.right, output="numpy", na_action="ignore"), rows)
    _check_size(*x.shape)
    has_intercept = len(names) < len(spec.column_names)
    _check_rank(x, names, has_intercept)
    outcome = rows[parsed.outcome] if plain else _evaluate(parsed.outcome, rows)
    return Design(x, names, has_intercept, outcome, rows, kept, notes, parsed, spec)


def check_table(data: pd.DataFrame) -> None:
    if not isinstance(data, pd.DataFrame):
        raise ValueError(f"The data must be a pandas DataFrame, not a {type(data).__name__}.")
    if len(data) > MAX_ROWS:
        raise ValueError(f"The data have {len(data):,} rows, over the limit of {MAX_ROWS:,}: use a sample.")


def column_of(data: pd.DataFrame, name: str) -> pd.Series:
    if name not in data.columns:
        require_column(name, data.columns.tolist())
    column = data[name]
    if column.ndim > 1:
        raise ValueError(f"The data have {column.shape[1]} columns named {name!r}: rename all but one.")
    return column


def _complete(data: pd.DataFrame, names: Sequence[str]) -> tuple[np.ndarray, str]:
    kept, gaps = np.ones(len(data), bool), []
    for name in names:
        missing = columns.is_missing(column_of(data, name))
        if missing.any():
            kept &= ~missing
            gaps.append(f"{missing.sum():,} in {name!r}")
    return kept, ", ".join(gaps)


def _least_width(parsed: Parsed, cleaned: dict[str, Any]) -> int:
    """Counted before encoding, as a factor of identifiers would fill the memory."""
    widths = {}
    for name in parsed.covariates:
        if name in parsed.as_factors or isinstance(cleaned[name], pd.Categorical):
            widths[name] = len(pd.unique(cleaned[name])) - 1
            if widths[name] == 0:
                raise ValueError(f"Column {name!r} is constant in the rows used: remove it from the formula.")
    return sum(math.prod(widths.get(name, 1) for name in term) for term in parsed.crossings) - 1


def _check_size(rows: int, terms: int) -> None:
    if terms > MAX_TERMS or rows * terms > MAX_CELLS:
        raise ValueError(
            f"The formula makes {terms:,} terms for {rows:,} rows. The limits are {MAX_TERMS} terms and "
            f"{MAX_CELLS:,} rows × terms: use fewer terms or levels."
        )


@contextmanager
def _evaluating() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error", category=DataMismatchWarning):
            yield
    except DataMismatchWarning as warning:
        raise ValueError(
            f"A factor's values do not match its levels. {str(warning).split('. ')[0]}."
        ) from None
    except (FormulaicError, TypeError, NameError, AttributeError, LookupError, ValueError) as error:
        raise ValueError(f"Cannot evaluate the formula: {error}") from None


def _limited_factor(values: Any, *arguments: Any, **options: Any) -> Any:
    """C(), refusing an expression with so many values that its columns would fill the memory."""
    levels = pd.Series(getattr(values, "__wrapped__", values)).nunique()
    if levels > columns.MAX_LEVELS:
        raise ValueError(f"{levels:,} levels are over the limit of {columns.MAX_LEVELS}: group them")
    return TRANSFORMS["C"](values, *arguments, **options)


def _materialize(spec: ModelSpec, rows: pd.DataFrame) -> tuple[np.ndarray, list[str], ModelSpec]:
    with _evaluating():
        matrix: Any = spec.get_model_matrix(rows, context={"C": _limited_factor})
        names = [name.replace("`", "") for name in matrix.model_spec.column_names]
        first = int(names[:1] == ["Intercept"])
        x = np.ascontiguousarray(np.asarray(matrix)[:, first:], dtype=float)
    if not -columns.LARGEST <= x.min(initial=0) <= x.max(initial=0) <= columns.LARGEST:
        row, term = np.argwhere(~(np.abs(x) <= columns.LARGEST))[0]
        raise ValueError(
            f"The term {names[first + term]!r} is {x[row, term]:g} in row {rows.index[row]}. "
            "Correct that row, or use a transform that is defined there."
        )
    return x, names[first:], matrix.model_spec


def _evaluate(expression: str, rows: pd.DataFrame) -> pd.Series:
    with _evaluating():
        values = stateful_eval(expression, {**TRANSFORMS, **dict(rows.items())}, {}, {}, None)
        return pd.Series(getattr(values, "__wrapped__", values), rows.index, name=expression)


def _check_rank(x: np.ndarray, names: list[str], has_intercept: bool) -> None:
    if len(x) < len(names) + has_intercept:
        raise ValueError(f"The formula makes {len(names)} terms for only {len(x)} rows: use fewer terms.")
    centre = x.mean(axis=0) * has_intercept
    deviations = x - centre
    products = deviations.T @ deviations
    lengths = np.sqrt(products.diagonal())
    for term in np.flatnonzero(lengths <= 1e-11 * np.abs(centre) * np.sqrt(len(x))).tolist():
        raise ValueError(
            f"The term {names[term]!r} is constant ({x[0, term]:g}) in the rows used, so its effect cannot "
            "be "
            "estimated: remove it from the formula."
        )
    correlations = products / np.outer(lengths, lengths)
    left = correlations.copy()
    for term in range(len(names)):
        if left[term, term] < COLLINEAR:
            parts = np.abs(np.linalg.solve(correlations[:term, :term], correlations[:term, term]))
            others = ", ".join(repr(names[other]) for other in np.flatnonzero(parts > 1e-4 * parts.max()))
            raise ValueError(
                f"The term {names[term]!r} is collinear with {others}, so their effects cannot be told "
                "apart: "
                "remove one of them from the formula."
            )
        left -= np.outer(left[term], left[term]) / left[term, term]
