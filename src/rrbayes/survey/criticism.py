"""Doubting a fit: against its own answers, and against answers left out."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rrbayes.data.design import MAX_ROWS
from rrbayes.ordinal.likelihood import Responses
from rrbayes.survey.answers import Answers
from rrbayes.survey.uncertainty import Uncertainty

MAX_GROUPS = 4
SMALLEST_GROUP = 30
"""Smaller groups say little about the model, and too much about their members."""
LOO_DRAWS = 1000
HARMLESS_WEIGHT = 0.01


def check(uncertainty: Uncertainty, answers: Answers) -> pd.DataFrame:
    data, device, centre = answers.responses, answers.device, uncertainty.centre()
    groups = _groups(data.x @ centre.usual.slopes[:, 0], data.weights)
    sums = np.zeros((3, groups.max() + 1, data.categories))
    for rows in centre.chunks(len(data.x), "Checking"):
        fitted = (centre.probabilities(data.x[rows]) @ device.take(rows).matrix)[:, 0]
        members = np.eye(sums.shape[1])[:, groups[rows]] * data.weights[rows]
        given = np.eye(data.categories)[answers.codes[rows]]
        sums += members @ np.stack([given, fitted, fitted * (1 - fitted)])
    names = ["all"] + [f"score {group + 1}" for group in range(sums.shape[1])] * (sums.shape[1] > 1)
    stacked = np.concatenate([sums.sum(axis=1, keepdims=True), sums], axis=1)[:, : len(names)]
    observed, expected, variance = stacked.reshape(3, -1)
    return pd.DataFrame(
        {
            "observed": observed.round().astype(int),
            "expected": expected,
            "residual": (observed - expected) / np.sqrt(variance.clip(1e-6)),
        },
        pd.MultiIndex.from_product([names, answers.levels], names=["group", "answer"]),
    )


def loo(uncertainty: Uncertainty, data: Responses, outcome: pd.Series) -> Any:
    import arviz as az
    import xarray as xr

    from rrbayes.survey.comparable import ComparableLoo

    counts = data.weights.astype(int)
    if counts.sum() > MAX_ROWS:
        raise ValueError(f"loo() takes up to {MAX_ROWS:,} respondents, not {counts.sum():,}: compare by AIC.")
    parts, uncertainty = [], uncertainty.resampled(LOO_DRAWS)
    for rows in uncertainty.chunks(len(counts), "Leaving out"):
        values = _log_likelihoods(uncertainty, data, rows).T
        # Strong slopes give some answers one probability in every draw, and ArviZ refuses such ties.
        untied = values + np.linspace(-1e-8, 1e-8, len(values))[:, None]
        groups = {"posterior": {"cuts": uncertainty.cuts.T[None]}, "log_likelihood": {"answer": untied[None]}}
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # judged below, for all rows
            part = az.loo(az.from_dict(groups), pointwise=True, reff=1.0)
        largest = special.softmax(-values, axis=0).max(axis=0)
        parts.append(
            [part.elpd_i.to_numpy(), part.pareto_k.to_numpy(), largest, np.log(np.exp(values).mean(axis=0))]
        )
    # A row of a frequency table stands for several respondents, who are left out one at a time.
    elpd, k, largest, fitted = np.repeat(np.concatenate(parts, axis=1), counts, axis=1)
    # Where no draw has much weight the variance is finite, whatever shape the tail's fit suggests.
    unreliable = int(((k > part.good_k) & (largest >= HARMLESS_WEIGHT)).sum())
    if unreliable:
        warnings.warn(
            f"LOO is unreliable for {unreliable:,} influential answers: see pareto_k.", stacklevel=3
        )
    whole = replace(
        part,
        elpd=float(elpd.sum()),
        se=float(np.sqrt(len(elpd) * elpd.var())),
        p=float((fitted - elpd).sum()),
        n_data_points=len(elpd),
        warning=unreliable > 0,
        elpd_i=xr.DataArray(elpd, {"respondent": np.arange(len(elpd))}),
        pareto_k=xr.DataArray(k, {"respondent": np.arange(len(elpd))}),
        log_weights=None,
    )
    return ComparableLoo.of(whole, outcome, counts)


def _log_likelihoods(uncertainty: Uncertainty, data: Responses, rows: slice) -> np.ndarray:
    z = uncertainty.cuts.T - (data.x[rows] @ uncertainty.usual.slopes)[..., None]
    tails = data.link.cdf(-np.abs(z))
    # Whole steps and small tails are differenced apart, so that an unlikely answer does not round to zero.
    truths = np.diff(z > 0, prepend=False, append=True) + np.diff(
        np.where(z > 0, -tails, tails), prepend=0, append=0
    )
    return np.log(np.einsum("rsk,rk->rs", truths, data.chances[rows]).clip(1e-300))


def _groups(score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Number the rows by runs of the score that are about equally large. Equal scores stay together."""
    _, place = np.unique(score, return_inverse=True)
    below = np.bincount(place, weights).cumsum()
    ends: list[int] = []
    taken = 0.0
    for left in range(MAX_GROUPS, 1, -1):
        allowed = np.flatnonzero((below - taken >= SMALLEST_GROUP) & (below[-1] - below >= SMALLEST_GROUP))
        if allowed.size:
            ends.append(allowed[np.abs(below[allowed] - taken - (below[-1] - taken) / left).argmin()])
            taken = below[ends[-1]]
    return np.searchsorted(ends, place)
