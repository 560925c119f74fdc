"""Doubting a fit against its own answers."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from rrbayes.inference.sandwich import Clusters
from rrbayes.ordinal import scores
from rrbayes.survey.answers import Answers
from rrbayes.survey.arms import Arms
from rrbayes.survey.uncertainty import Uncertainty

MAX_BANDS = 4
SMALLEST_BAND = 30
"""Smaller bands of the score say little about the model, and too much about their members."""
FALSE_ALARMS = 0.001
GROSS = 0.05
"""Of an expected count. A huge survey shows smaller gaps beyond chance, from the link alone."""
INTERCEPTS = 32
"""Quantiles of each group's, over which its rows' probabilities are averaged."""


def check(uncertainty: Uncertainty, answers: Answers) -> pd.DataFrame:
    data, device, centre = answers.responses, answers.device, uncertainty.centre()
    truths, parts = _truths(centre), []
    for rows in centre.chunks(len(data.x), "Checking"):
        matrices = [each.take(rows).matrix for each in data.devices]
        parts.append((truths(rows)[:, None] @ scores.mixed(matrices, centre.usual.evasion[:, 0]))[:, 0])
    fitted, given = np.concatenate(parts), np.eye(data.categories)[answers.codes]
    bands, arms = _bands(data.x @ centre.usual.slopes[:, 0], data.weights), Arms.of(device)
    members = {"all": np.ones(len(bands), bool)}
    members |= {f"score {band + 1}": bands == band for band in range(bands.max() + 1) if bands.any()}
    members |= {name: arms.codes == arm for arm, name in enumerate(arms.names) if len(arms.names) > 1}
    figures = [_compared(given, fitted, data.weights * each, data.clusters) for each in members.values()]
    observed, expected, variance = np.hstack(figures)
    return pd.DataFrame(
        {
            "observed": observed.round().astype(int),
            "expected": expected,
            "residual": (observed - expected) / np.sqrt(variance.clip(1e-6)),
        },
        pd.MultiIndex.from_product([members, answers.levels], names=["group", "answer"]),
    )


def misfit(table: pd.DataFrame, answers: Answers) -> str | None:
    """A note, if the `check` of an arm, or of all respondents, is far off and beyond chance."""
    table = table[~table.index.get_level_values("group").str.startswith("score")]
    observed, expected, residuals = table.to_numpy().T
    sizes = table["expected"].groupby("group").transform("sum").to_numpy()
    gaps, scarce = (
        np.abs(observed - expected),
        np.where(observed > expected, expected, sizes - expected).clip(1e-6),
    )
    # Where few are expected the normal tail is too thin, so a residual shrinks to Poisson's deviance.
    shrinking = np.sqrt(2 * special.kl_div(scarce + gaps, scarce).clip(0) * scarce) / gaps.clip(1e-6)
    large = gaps > GROSS * np.minimum(expected, sizes - expected)
    distances = np.abs(residuals) * shrinking * large
    if distances.max() < -special.ndtri(FALSE_ALARMS / 2 / len(table)):
        return None
    worst = len(table) - 1 - np.where(large, np.abs(residuals), 0).round(6)[::-1].argmax()  # yes, before no
    group, answer = table.index.tolist()[worst]
    causes = "the device is misstated or was not obeyed"
    if group != "all":
        causes += ", or the arms differ in prevalence"
    remedy = "" if answers.evaders or group == "all" else " Try evasion, or the arm as a term."
    return (
        f"The model does not fit the answers. {'In all' if group == 'all' else f'In {group}'}, "
        f"{observed[worst]:,.0f} answered {answer!r} where it expects {expected[worst]:,.0f}, which is "
        f"{abs(residuals[worst]):.1f} standard deviations away and beyond chance: {causes}. "
        f"Distrust these estimates.{remedy}"
    )


def _compared(
    given: np.ndarray, fitted: np.ndarray, weights: np.ndarray, clusters: Clusters | None
) -> np.ndarray:
    """By answer: the observed count, the expected one, and the variance of their difference."""
    variance = (weights**2 if clusters else weights) @ (fitted * (1 - fitted))
    if clusters:  # whose estimate is too low by chance in small groups, and in a census
        deviations = clusters.deviations((given - fitted) * weights[:, None])
        variance = np.maximum(variance, (deviations**2).sum(axis=0) * clusters.allowance)
    return np.array([weights @ given, weights @ fitted, variance])


def _truths(centre: Uncertainty) -> Callable[[slice], np.ndarray]:
    """Gives the probabilities of some rows' true categories, in the light of their own groups' answers."""
    data, (slopes, cuts, *_) = centre.data, centre.usual.columns(0)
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
