"""Doubting a fit against its own answers."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rrbayes.survey.answers import Answers
from rrbayes.survey.uncertainty import Uncertainty

MAX_BANDS = 4
SMALLEST_BAND = 30
"""Smaller bands of the score say little about the model, and too much about their members."""
INTERCEPTS = 32
"""Quantiles of each group's, over which its rows' probabilities are averaged."""


def check(uncertainty: Uncertainty, answers: Answers) -> pd.DataFrame:
    data, device, centre = answers.responses, answers.device, uncertainty.centre()
    bands = _bands(data.x @ centre.usual.slopes[:, 0], data.weights)
    sums, truths = np.zeros((3, bands.max() + 1, data.categories)), _truths(centre)
    for rows in centre.chunks(len(data.x), "Checking"):
        fitted = (truths(rows)[:, None] @ device.take(rows).matrix)[:, 0]
        members = np.eye(sums.shape[1])[:, bands[rows]] * data.weights[rows]
        given = np.eye(data.categories)[answers.codes[rows]]
        sums += members @ np.stack([given, fitted, fitted * (1 - fitted)])
    names = ["all"] + [f"score {band + 1}" for band in range(sums.shape[1])] * (sums.shape[1] > 1)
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


def _truths(centre: Uncertainty) -> Callable[[slice], np.ndarray]:
    """Gives the probabilities of some rows' true categories, in the light of their own groups' answers."""
    data, (slopes, cuts, _) = centre.data, centre.usual.columns(0)
    if data.groups is None:
        return lambda rows: centre.probabilities(data.x[rows])[..., 0]
    levels, kinds = (np.arange(INTERCEPTS) + 0.5) / INTERCEPTS, data.packed.kinds[data.groups]
    intercepts = data.intercepts_given(data.rewhitened(centre.usual).columns(0), levels).quantiles
    return lambda rows: data.link.probabilities(
        (data.x[rows] @ slopes)[:, None] + intercepts[kinds[rows]], cuts
    ).mean(axis=1)


def _bands(score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Number the rows by runs of the score that are about equally large. Equal scores stay together."""
    _, place = np.unique(score, return_inverse=True)
    below = np.bincount(place, weights).cumsum()
    ends: list[int] = []
    taken = 0.0
    for left in range(MAX_BANDS, 1, -1):
        allowed = np.flatnonzero((below - taken >= SMALLEST_BAND) & (below[-1] - below >= SMALLEST_BAND))
        if allowed.size:
            ends.append(allowed[np.abs(below[allowed] - taken - (below[-1] - taken) / left).argmin()])
            taken = below[ends[-1]]
    return np.searchsorted(ends, place)
