"""From a formula and a table to a checked design matrix."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import ModelSpec

from rrbayes.data import columns, dates
from rrbayes.data.factors import Factor, evaluating, labels_of
from rrbayes.data.formula import MAX_TERMS, Parsed, parse, require_column

MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
COLLINEAR = 1e-11
"""The share of a term's variance below which the earlier terms explain it."""


class Changed(NamedTuple):
    """The part of a design matrix that a change to one column of the data moves."""

    terms: np.ndarray
    x: np.ndarray
    rows: np.ndarray
    """Marks those that stay within the fitted levels, which are all that `x` has."""


@dataclass(frozen=True)
class Design:
    x: np.ndarray
    """One column per name. The intercept is left out."""
    names: list[str]
    has_intercept: bool
    outcome: pd.Series
    rows: dict[str, pd.Series]
    """The rows and columns that are used, with the covariates as numbers or labels."""
    kept: np.ndarray
    notes: list[str]
    formula: Parsed
    factors: dict[str, Factor]
    spec: ModelSpec

    def of_new(self, new: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The design matrix of the complete rows of `new`, and a mask that finds them."""
        kept, _ = _complete(new, self.formula.covariates)
        if not kept.any():
            return self.x[:0], kept
        markers = _markers(self.formula)
        rows = {name: self._as_fitted(new[name][kept], markers.get(name)) for name in self.formula.covariates}
        return _materialize(self.spec, self._values(self.factors, rows), new.index[kept])[0], kept

    def take(self, rows: np.ndarray) -> Design:
        """These of the rows that were used, which may repeat."""
        taken = {name: column.iloc[rows] for name, column in self.rows.items()}
        return replace(self, x=self.x[rows], outcome=self.outcome.iloc[rows], rows=taken)

    def with_column(self, name: str, changed: Any) -> Changed:
        """Only the terms made from that column are computed again."""
        column, first = self.rows[name], int(self.has_intercept)
        rows = self.rows | {name: pd.Series(changed, column.index, column.dtype, name)}
        uses = {text for text, factor in self.factors.items() if name in factor.expression.columns}
        spec = self.spec.subset(
            [term for term in self.spec.formula if any(f.expr in uses for f in term.factors)]
        )
        needed = {factor.expr for term in spec.formula for factor in term.factors} & set(self.factors)
        values, within = self._values(needed, rows), np.ones(len(column), bool)
        for text, each in values.items():
            if (labels := labels_of(each)) is not None:
                within &= labels.isin(self.levels(text) or []).to_numpy()
        if not within.all():
            values = self._values(needed, {key: each[within] for key, each in rows.items()})
        places = [place - first for term in spec.formula for place in self.spec.term_indices[term]]
        return Changed(np.array(places, int), _materialize(spec, values, column.index[within])[0], within)

    def levels(self, factor: str) -> list[Any] | None:
        """A categorical factor's levels, with its base first if it has one."""
        state = self.spec.encoder_state[factor][1].get("contrasts")
        if state is None:
            return None
        coded = np.asarray(state.get_coding_matrix()).any(axis=1)
        return [state.levels[place] for place in np.argsort(coded, kind="stable")]

    def _values(self, factors: Iterable[str], rows: Mapping[str, pd.Series]) -> dict[str, Any]:
        """For other rows, with the fitted centres and knots."""
        return {text: self.factors[text].values(rows) for text in factors}

    def _as_fitted(self, column: pd.Series, marker: tuple[str, Any] | None) -> pd.Series:
        fitted = self.rows[str(column.name)]
        values: Any
        if isinstance(fitted.dtype, pd.CategoricalDtype):
            values = columns.same_labels(column, fitted.dtype.categories).astype(fitted.dtype)
        elif marker and marker[0] == "C":
            values = np.asarray(columns.same_labels(column, pd.Index(np.unique(fitted))))
        else:
            values = np.asarray(_typed(column, marker or ("number", None), []))
            values = values.astype(fitted.dtype) if (values % 1 == 0).all() else values
        return pd.Series(values, column.index, name=column.name)


def build_design(
    formula: str,
    data: pd.DataFrame,
    extra_columns: Sequence[str] = (),
    usable: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Design:
    """Rows that lack a value in a used column are dropped, as are those that are not `usable`.

    `weights` say how many respondents each row stands for, in statistics such as that of scale(age).
    """
    check_table(data)
    parsed = parse(formula, tuple(data.columns.tolist()), tuple(extra_columns))
    used = list(dict.fromkeys([*parsed.outcome.columns, *parsed.covariates, *extra_columns]))
    kept, gaps = _complete(data, used, usable)
    expressions = parsed.factors | {parsed.outcome.text: parsed.outcome}
    while True:
        notes = [f"Rows with missing values were dropped ({', '.join(gaps)})."] if gaps else []
        if not kept.any():
            raise ValueError(f"None of the {len(data):,} rows can be used. {''.join(notes)}")
        rows = _typed_rows(
            parsed, {name: data[name] if kept.all() else data[name][kept] for name in used}, notes
        )
        factors, values = {}, {}
        for text, expression in expressions.items():
            factors[text], values[text] = Factor.learnt(
                expression, rows, None if weights is None else weights[kept]
            )
        unlabelled, more_gaps = _unlabelled(values, int(kept.sum()), parsed.outcome.text)
        if not more_gaps:
            break
        kept[kept], gaps = ~unlabelled, gaps + more_gaps
    index, outcome = rows[used[0]].index, values[parsed.outcome.text]
    outcome = pd.Series(
        pd.Series(getattr(outcome, "__wrapped__", outcome)).array, index, name=parsed.outcome.text
    )
    factors, values = ({text: each[text] for text in parsed.factors} for each in (factors, values))
    _check_size(len(index), _least_width(parsed, values))
    x, names, spec = _materialize(ModelSpec(parsed.right, output="numpy", na_action="ignore"), values, index)
    _check_size(*x.shape)
    has_intercept = len(names) < len(spec.column_names)
    _check_rank(x, names, has_intercept)
    return Design(x, names, has_intercept, outcome, rows, kept, notes, parsed, factors, spec)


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


def _complete(
    data: pd.DataFrame, names: Sequence[str], usable: np.ndarray | None = None
) -> tuple[np.ndarray, list[str]]:
    usable = np.ones(len(data), bool) if usable is None else usable
    kept, gaps = usable.copy(), []
    for name in names:
        missing = columns.is_missing(column_of(data, name)) & usable
        if missing.any():
            kept &= ~missing
            gaps.append(f"{missing.sum():,} in {name!r}")
    return kept, gaps


def _unlabelled(values: dict[str, Any], rows: int, outcome: str) -> tuple[np.ndarray, list[str]]:
    """The rows that a recoding, such as `region.map(...)`, leaves with no category."""
    unlabelled, gaps = np.zeros(rows, bool), []
    for text, each in values.items():
        labels = each if text == outcome and isinstance(each, pd.Series) else labels_of(each)
        if labels is not None and labels.hasnans:
            unlabelled |= labels.isna().to_numpy()
            gaps.append(f"{labels.isna().sum():,} in {text}")
    return unlabelled, gaps


def _markers(parsed: Parsed) -> dict[str, tuple[str, Any]]:
    """A column that is both a factor and a number is read as a number."""
    found = [pair for each in (parsed.outcome, *parsed.factors.values()) for pair in each.markers.items()]
    return dict(sorted(found, key=lambda pair: pair[1][0] != "C"))


def _typed_rows(parsed: Parsed, rows: dict[str, pd.Series], notes: list[str]) -> dict[str, pd.Series]:
    markers, computed = _markers(parsed), () if parsed.outcome.is_column else parsed.outcome.columns
    return rows | {
        name: pd.Series(_typed(column, markers.get(name), notes), column.index, name=name, copy=False)
        for name, column in rows.items()
        if name in parsed.covariates or name in computed
    }


def _typed(
    column: pd.Series, marker: tuple[str, Any] | None, notes: list[str]
) -> np.ndarray | pd.Categorical:
    kind, form = marker or ("", None)
    if kind == "days":
        return dates.days(column, form, columns.spelt(column.name))
    return columns.numbers(column) if kind == "number" else columns.covariate(column, kind == "C", notes)


def _least_width(parsed: Parsed, values: dict[str, Any]) -> int:
    """Counted before encoding, as a factor of identifiers would fill the memory."""
    widths = {}
    for text, each in values.items():
        if (labels := labels_of(each)) is not None:
            widths[text], subject = labels.nunique() - 1, parsed.factors[text].subject
            if widths[text] == 0:
                raise ValueError(f"{subject!r} is constant in the rows used: remove it from the formula.")
            if widths[text] >= columns.MAX_LEVELS:
                raise ValueError(
                    f"In {text}, {widths[text] + 1:,} levels are over the limit of "
                    f"{columns.MAX_LEVELS}: group them."
                )
    return sum(math.prod(widths.get(factor.expr, 1) for factor in term.factors) for term in parsed.right) - 1


def _check_size(rows: int, terms: int) -> None:
    if terms > MAX_TERMS or rows * terms > MAX_CELLS:
        raise ValueError(
            f"The formula makes {terms:,} terms for {rows:,} rows. The limits are {MAX_TERMS} terms and "
            f"{MAX_CELLS:,} rows × terms: use fewer terms or levels."
        )


def _materialize(
    spec: ModelSpec, values: dict[str, Any], index: pd.Index
) -> tuple[np.ndarray, list[str], ModelSpec]:
    with evaluating("the formula"):
        matrix: Any = spec.get_model_matrix(pd.DataFrame(index=index), context=values)
        names = [name.replace("`", "") for name in matrix.model_spec.column_names]
        first = int(names[:1] == ["Intercept"])
        x = np.ascontiguousarray(np.asarray(matrix)[:, first:], dtype=float)
    if not -columns.LARGEST <= x.min(initial=0) <= x.max(initial=0) <= columns.LARGEST:
        row, term = np.argwhere(~(np.abs(x) <= columns.LARGEST))[0]
        raise ValueError(
            f"The term {names[first + term]!r} is {x[row, term]:g} in row {index[row]}. "
            "Correct that row, or use a transform that is defined there."
        )
    return x, names[first:], matrix.model_spec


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
            "be estimated: remove it from the formula."
        )
    correlations = products / np.outer(lengths, lengths)
    left = correlations.copy()
    for term in range(len(names)):
        if left[term, term] < COLLINEAR:
            parts = np.abs(np.linalg.solve(correlations[:term, :term], correlations[:term, term]))
            others = ", ".join(repr(names[other]) for other in np.flatnonzero(parts > 1e-4 * parts.max()))
            raise ValueError(
                f"The term {names[term]!r} is collinear with {others}, so their effects cannot be told "
                "apart: remove one of them from the formula."
            )
        left -= np.outer(left[term], left[term]) / left[term, term]
