"""Average marginal effects. Each changes a column of the data, and so all the terms made from it."""

from typing import Any

import numpy as np
import pandas as pd

from rrbayes.inference.design import Design
from rrbayes.ordinal.uncertainty import Uncertainty


def average(uncertainty: Uncertainty, design: Design, weights: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The label of each change, and its summary by true category."""
    shares = weights / weights.sum()
    effects = {}
    for name in design.formula.covariates:
        column = design.rows[name]
        if levels := _levels(column, name in design.formula.as_factors):
            base = _mean(uncertainty, _with(design, name, levels[0]), shares)
            for level in levels[1:]:
                changed = _mean(uncertainty, _with(design, name, level), shares)
                effects[f"{name}: {levels[0]} to {level}"] = changed - base
        elif (rates := _rates(design, name)) is not None:
            effects[name] = _mean_derivative(uncertainty, design.x, rates, shares)
        else:
            changed = _mean(uncertainty, _with(design, name, column.to_numpy() + 1), shares)
            effects[f"{name}: + 1"] = changed - _mean(uncertainty, design.x, shares)
    table = np.array([uncertainty.describe(effect) for effect in effects.values()])
    return list(effects), table if uncertainty.finite_slopes else table * np.nan


def _levels(column: pd.Series, as_factor: bool) -> list[Any]:
    """A factor's levels, or the two values of an indicator."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype.categories.tolist()
    if as_factor:
        return np.unique(column).tolist()
    return [0, 1] if column.isin([0, 1]).all() else []


def _with(design: Design, name: str, values: Any) -> np.ndarray:
    rows = design.rows.copy(deep=False)
    rows[name] = pd.Series(values, rows.index, rows[name].dtype).array
    return design.encode(rows)


def _rates(design: Design, name: str) -> np.ndarray | None:
    """The derivative of the design matrix by one column, or None if it enters by steps, like I(x > 3)."""
    values = design.rows[name].to_numpy()
    size = np.maximum(1e-6 * np.abs(values).clip(1e-4 * values.std(), values.std()), 1e-12 * np.abs(values))
    # Inwards, as a spline or a root is not defined beyond the data.
    moved = values + np.where(values > values.mean(), -size, size)
    rates = (_with(design, name, moved) - design.x) / (moved - values)[:, None]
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
