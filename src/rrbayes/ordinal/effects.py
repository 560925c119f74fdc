"""Average marginal effects. Each changes a column of the data, and so all the terms made from it."""

from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.design import Design
from rrbayes.data.factors import labels_of
from rrbayes.ordinal.uncertainty import Uncertainty


def average(uncertainty: Uncertainty, design: Design, weights: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The label of each change, and its summary by true category."""
    shares = weights / weights.sum()
    effects: dict[str, np.ndarray] = {}
    for name in design.formula.covariates:
        subject, levels = _levels(design, name)
        if levels:
            means = {}
            for level, value in levels.items():
                x, rows = _with(design, name, value)
                means[f"{level:.15g}" if isinstance(level, float) else level] = _mean(
                    uncertainty, x, shares[rows] / shares[rows].sum()
                )
            base, *others = means
            effects |= {f"{subject}: {base} to {level}": means[level] - means[base] for level in others}
        elif (rates := _rates(design, name)) is not None:
            effects[name] = _mean_derivative(uncertainty, design.x, rates, shares)
        else:
            x, rows = _with(design, name, design.rows[name].to_numpy() + 1)
            among = shares[rows] / shares[rows].sum()
            effects[f"{name}: + 1"] = _mean(uncertainty, x, among) - _mean(uncertainty, design.x[rows], among)
    table = np.array([uncertainty.describe(effect) for effect in effects.values()])
    return list(effects), table if uncertainty.finite_slopes else table * np.nan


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
    column = design.rows[name]
    rows = design.rows | {name: pd.Series(changed, column.index, column.dtype, name)}
    values, within = design.values(rows), np.ones(len(column), bool)
    for text, each in values.items():
        if (labels := labels_of(each)) is not None:
            within &= labels.isin(design.levels(text) or []).to_numpy()
    if not within.all():
        values = design.values({key: each[within] for key, each in rows.items()})
    return design.encode(values, column.index[within]), within


def _rates(design: Design, name: str) -> np.ndarray | None:
    """The derivative of the design matrix by one column, or None if it enters by steps, like I(x > 3)."""
    values = design.rows[name].to_numpy()
    size = np.maximum(1e-6 * np.abs(values).clip(1e-4 * values.std(), values.std()), 1e-12 * np.abs(values))
    # Inwards, as a spline or a root is not defined beyond the data.
    moved = values + np.where(values > values.mean(), -size, size)
    x, within = _with(design, name, moved)
    if not within.all():
        return None
    rates = (x - design.x) / (moved - values)[:, None]
    jumps = np.abs(rates).max(axis=0) * size.max() > 0.1 * np.ptp(design.x, axis=0)
    return None if jumps.any() or not rates.any() else rates


def _mean(uncertainty: Uncertainty, x: np.ndarray, shares: np.ndarray) -> np.ndarray:
    chunks = uncertainty.chunks(len(x), "Averaging effects")
    return np.sum([np.tensordot(shares[rows], uncertainty.probabilities(x[rows]), 1).T for rows in chunks], 0)


def _mean_derivative(
    uncertainty: Uncertainty, x: np.ndarray, rates: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    flows = np.zeros(uncertainty.cuts.shape)  # upwards across each cut
    for rows in uncertainty.chunks(len(x), "Averaging effects"):
        eta, speeds = x[rows] @ uncertainty.slopes, rates[rows] @ uncertainty.slopes
        for flow, cut in zip(flows, uncertainty.cuts, strict=True):
            flow += shares[rows] @ (speeds * density(cut - eta, uncertainty.link))
    return -np.diff(flows, axis=0, prepend=0, append=0)


def density(z: np.ndarray, link: str) -> np.ndarray:
    """Of the latent error."""
    if link == "probit":
        return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)
    odds = np.exp(-np.abs(z))
    return odds / (1 + odds) ** 2
