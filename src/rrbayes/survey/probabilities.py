"""The probabilities of the true categories: for given covariates, and in the population."""

from dataclasses import replace
from functools import partial
from operator import methodcaller

import numpy as np
from scipy import special

from rrbayes.inference import weighted
from rrbayes.inference.progress import track
from rrbayes.survey import averages
from rrbayes.survey.uncertainty import STEP, Computation, Uncertainty

PREDICTION_DRAWS = 2000


def predict(uncertainty: Uncertainty, x: np.ndarray) -> np.ndarray:
    few = uncertainty.resampled(PREDICTION_DRAWS)
    distinct, places = np.unique(x, axis=0, return_inverse=True)
    # A profile computes its chunk again and again, so there each row stands alone.
    chunks = (
        track([[row] for row in range(len(distinct))], "Predicting")
        if few.region
        else few.chunks(len(distinct), "Predicting")
    )
    return np.concatenate(
        [few.describe(methodcaller("probabilities", distinct[rows]), probability=True) for rows in chunks]
    )[places]


def prevalence(uncertainty: Uncertainty, rng: np.random.Generator) -> np.ndarray:
    """The respondents' covariates are a sample too, so the intervals allow for the variance of their mean."""
    data, total = uncertainty.data, uncertainty.counts.sum()
    compute = partial(_mean, averages.Rows.of(data.x, uncertainty.counts))
    means, (typical, parts) = compute(uncertainty), _parts(uncertainty, uncertainty.counts)
    added = _added_variance(uncertainty, compute, parts)
    if uncertainty.weights is None:
        table = uncertainty.describe(lambda at: means if at is uncertainty else compute(at), probability=True)
        return _widened(uncertainty, table, added, probability=True)
    inside = means.clip(1e-12, 1 - 1e-12)
    if data.clusters:
        stretch = _stretch(uncertainty, means, added)
        centre = special.logit(weighted.describe(inside, uncertainty.weights)["median"])[:, None]
        drawn = special.expit(centre + stretch * (special.logit(inside) - centre))
    else:
        # A beta distribution with the mean and variance that the Bayesian bootstrap would give.
        units = len(data.packed.kinds) if uncertainty.has_groups else total
        size = (typical * (1 - typical) / added.clip(1e-300)).clip(units, 1e4 * total)[:, None]
        drawn = rng.beta(inside * size, (1 - inside) * size)
    table = uncertainty.describe(lambda _: drawn)
    table[:, 0] = means @ uncertainty.weights
    return table


def difference(uncertainty: Uncertainty, counts: np.ndarray, base: np.ndarray) -> np.ndarray:
    """In prevalence, between two sets of respondents. A fifth column is as `summary`'s last."""
    own, other = (averages.Rows.of(uncertainty.data.x, each) for each in (counts, base))

    def compute(at: Uncertainty) -> np.ndarray:
        return _mean(own, at) - _mean(other, at)

    parts = _parts(uncertainty, counts)[1] - _parts(uncertainty, base)[1]
    added = _added_variance(uncertainty, compute, parts)
    if uncertainty.weights is None:
        table = _widened(uncertainty, uncertainty.describe(compute), added, probability=False)
        return np.column_stack([table, weighted.p_value(table[:, 0], table[:, 1], uncertainty.df)])
    values = compute(uncertainty)
    centre = (values @ uncertainty.weights)[:, None]
    drawn = centre + _stretch(uncertainty, values, added) * (values - centre)
    return np.column_stack([uncertainty.describe(lambda _: drawn), (drawn > 0) @ uncertainty.weights])


def _mean(rows: averages.Rows, at: Uncertainty) -> np.ndarray:
    return rows.probabilities(at).clip(0, 1)


def _parts(uncertainty: Uncertainty, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean probabilities at typical parameters, and each row's part in their sampling error."""
    centre, members = uncertainty.centre(), np.flatnonzero(counts)
    x, shares = uncertainty.data.x[members], counts[members] / counts.sum()
    fitted = np.concatenate(
        [centre.probabilities(x[rows])[..., 0] for rows in centre.chunks(len(x), "Averaging")]
    )
    typical, parts = shares @ fitted, np.zeros((len(counts), fitted.shape[1]))
    parts[members] = shares[:, None] * (fitted - typical)
    return typical, parts


def _added_variance(uncertainty: Uncertainty, compute: Computation, parts: np.ndarray) -> np.ndarray:
    data = uncertainty.data
    if uncertainty.has_groups and data.groups is not None:  # respondents were sampled a group at a time
        return np.array([(np.bincount(data.groups, each) ** 2).sum() for each in parts.T])
    if not data.clusters or uncertainty.influence is None:
        return 1 / data.weights @ parts**2
    # The same clusters make this error and the parameters', so the two are correlated.
    deviations, centre = data.clusters.deviations(parts), uncertainty.centre()
    own = np.linalg.norm(deviations, axis=0)
    steps = STEP * uncertainty.influence.T @ deviations / own.clip(1e-150)
    moved = data.split(centre.usual.stacked() + np.hstack([steps, -steps]))
    ahead, behind = np.hsplit(compute(replace(centre, usual=moved)), 2)
    return own**2 + own * (ahead - behind).diagonal() / STEP


def _stretch(uncertainty: Uncertainty, values: np.ndarray, added: np.ndarray) -> np.ndarray:
    """The factor on each row's draws that adds so much to their variance."""
    added = added * (uncertainty.data.clusters.allowance if uncertainty.data.clusters else 1)
    variance = uncertainty.describe(lambda _: values)[:, 1] ** 2
    return np.sqrt((1 + added / variance.clip(1e-18)).clip(0))[:, None]


def _widened(uncertainty: Uncertainty, table: np.ndarray, added: np.ndarray, probability: bool) -> np.ndarray:
    estimate, sd, lower, upper = table.T
    is_wald = np.isclose(upper, uncertainty.wald_interval(estimate, sd, probability)[1], rtol=1e-12, atol=0)
    reach, sd = (
        weighted.wald_multiple(uncertainty.df) * np.sqrt(added.clip(0)),
        np.sqrt((sd**2 + added).clip(0)),
    )
    profiled = estimate - np.hypot(estimate - lower, reach), estimate + np.hypot(upper - estimate, reach)
    ends = np.where(is_wald, uncertainty.wald_interval(estimate, sd, probability), profiled)
    return np.column_stack([estimate, sd, *ends.clip(0 if probability else -1, 1)])
