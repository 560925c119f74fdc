"""Average marginal effects. Each changes a column of the data, and so all the terms made from it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rrbayes.data.design import Design
from rrbayes.data.factors import labels_of
from rrbayes.inference.progress import track
from rrbayes.survey.averages import Rows
from rrbayes.survey.uncertainty import Computation, Uncertainty


class Rates(NamedTuple):
    """The derivative of the design matrix by one column of the data."""

    terms: np.ndarray
    """Those that it enters."""
    values: np.ndarray


def average(
    samples: Iterator[Uncertainty], design: Design, finite: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The label of each change, and its summary by true category. `finite` marks the slopes that are.

    An effect whose interval ends near zero is computed again from later `samples`, until its side is clear.
    """
    uncertainty = next(samples)
    effects = _effects(uncertainty, design, finite, lambda _: True)
    doubtful = set(effects)
    while doubtful := {label for label in doubtful if uncertainty.is_undecided(effects[label]).any()}:
        if (following := next(samples, None)) is None:
            break
        uncertainty = following
        effects |= _effects(uncertainty, design, finite, doubtful.__contains__)
    return list(effects), np.array(list(effects.values()))


def _effects(
    uncertainty: Uncertainty, design: Design, finite: np.ndarray, wanted: Callable[[str], bool]
) -> dict[str, np.ndarray]:
    counts = uncertainty.counts
    effects: dict[str, np.ndarray] = {}
    smooth: dict[str, Rates] = {}

    for name in track(design.formula.covariates, "Averaging effects"):
        subject, levels = _levels(design, name)
        if levels:
            (base, first), *others = (
                (f"{k:.15g}" if isinstance(k, float) else k, v) for k, v in levels.items()
            )
            changes = {f"{subject}: {base} to {level}": value for level, value in others}
            if labels := list(filter(wanted, changes)):
                means = _means_at(design, counts, name, [first, *map(changes.get, labels)])
                known = (before := next(means))(uncertainty)
                for label, after in zip(labels, means, strict=True):
                    effects[label] = _change(uncertainty, before, known, after)
        elif wanted(name) and (rates := _rates(design, name)):
            effects[name], smooth[name] = np.empty(0), rates  # its place in the order is kept
        elif wanted(label := f"{name}: + 1"):
            x, rows = _with(design, name, design.rows[name].to_numpy() + 1)
            before, after = (Rows.of(each, counts[rows]).probabilities for each in (design.x[rows], x))
            effects[label] = _change(uncertainty, before, before(uncertainty), after)
    if smooth:
        weighed = Rows.of(design.x, counts, np.hstack([each.values for each in smooth.values()]))
        tables = uncertainty.describe(partial(_derivatives, weighed, list(smooth.values())))
        for (name, rates), table in zip(smooth.items(), tables, strict=True):
            table[:, 0] *= 1 if finite[rates.terms].all() else np.nan  # a step has no derivative
            effects[name] = table
    return effects


def _levels(design: Design, name: str) -> tuple[str, dict[Any, Any]]:
    """What a column's effects are named after, and for each level, base first, a value that gives it.

    A column has levels if it is a factor or an indicator, or enters only as one, as in C(age // 10).
    """
    column = design.rows[name]
    uses = {text: factor for text, factor in design.factors.items() if name in factor.expression.columns}
    for text, factor in uses.items():
        subject, levels = factor.expression.subject, design.levels(text)
        if levels and len(factor.expression.columns) == 1 and (len(uses) == 1 or subject == name):
            labels = np.asarray(labels_of(factor.values(design.rows)))
            return subject, {level: column.iloc[(labels == level).argmax()] for level in levels}
    if isinstance(column.dtype, pd.CategoricalDtype):
        return name, {level: level for level in column.dtype.categories}
    return name, {0: 0, 1: 1} if column.isin([0, 1]).all() else {}


def _with(design: Design, name: str, changed: Any) -> tuple[np.ndarray, np.ndarray]:
    """The design matrix with one column changed, for the rows that stay within the fitted levels."""
    terms, part, rows = design.with_column(name, changed)
    x = design.x[rows]
    x[:, terms] = part
    return x, rows


def _rates(design: Design, name: str) -> Rates | None:
    """None if the column enters by steps, like I(x > 3)."""
    values = design.rows[name].to_numpy()
    size = np.maximum(1e-6 * np.abs(values).clip(1e-4 * values.std(), values.std()), 1e-12 * np.abs(values))
    # Inwards, as a spline or a root is not defined beyond the data.
    moved = values + np.where(values > values.mean(), -size, size)
    terms, x, within = design.with_column(name, moved)
    if not within.all():
        return None
    before = design.x[:, terms]
    rates = (x - before) / (moved - values)[:, None]
    jumps, moving = np.abs(rates).max(axis=0) * size.max() > 0.1 * np.ptp(before, axis=0), rates.any(axis=0)
    return None if jumps.any() or not moving.any() else Rates(terms[moving], rates[:, moving])


def _means_at(design: Design, counts: np.ndarray, name: str, values: list[Any]) -> Iterator[Computation]:
    """The mean probabilities, were every row to have each of these values in turn."""
    uses = [
        factor.expression.columns for factor in design.factors.values() if name in factor.expression.columns
    ]
    terms = ([design.factors.get(factor.expr) for factor in term.factors] for term in design.spec.formula)
    interacts = any(len(term) > 1 and any(f and name in f.expression.columns for f in term) for term in terms)
    if interacts or any(len(columns) > 1 for columns in uses):
        for value in values:
            x, rows = _with(design, name, value)
            yield Rows.of(x, counts[rows]).probabilities
        return
    # A column that stands alone moves all rows alike, so one row shows how.
    everyone = Rows.of(_with(design, name, values[0])[0], counts)
    one = _with(design.take(np.zeros(len(values), int)), name, values)[0]
    for shift in one - one[0]:
        yield partial(everyone.probabilities, shift=shift)


def _change(
    uncertainty: Uncertainty, before: Computation, known: np.ndarray, after: Computation
) -> np.ndarray:
    """`known` is what `before` gives for `uncertainty`, which a factor's levels all share."""
    return uncertainty.describe(lambda at: after(at) - (known if at is uncertainty else before(at)))


def _derivatives(rows: Rows, rates: list[Rates], at: Uncertainty) -> np.ndarray:
    """By covariate, true category and set of values. All covariates share one pass over the rows."""
    terms = np.concatenate([each.terms for each in rates])
    flows = rows.densities(at) * at.usual.slopes[terms]
    firsts = np.cumsum([0] + [len(each.terms) for each in rates[:-1]])
    upwards = np.add.reduceat(flows, firsts, axis=1)  # across each cut
    return -np.diff(upwards, axis=0, prepend=0, append=0).swapaxes(0, 1)
