"""Cross-validation: how well a fit foretells a respondent, or a whole group, that it has not seen."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rrbayes.data.design import MAX_ROWS
from rrbayes.inference import pareto
from rrbayes.inference.progress import track
from rrbayes.ordinal import group_kernel, kernel
from rrbayes.survey.uncertainty import Uncertainty

DRAWS = 1000
GOOD_K = 1 - 1 / np.log10(DRAWS)
HARMLESS_WEIGHT = 0.01
MAX_GROUPS = 50_000
GROUPS_AT_ONCE = 500


def by_respondent(uncertainty: Uncertainty, outcome: pd.Series) -> Any:
    counts = uncertainty.data.weights.astype(int)
    if counts.sum() > MAX_ROWS:
        raise ValueError(f"loo() takes up to {MAX_ROWS:,} respondents, not {counts.sum():,}: compare by AIC.")
    few = uncertainty.resampled(DRAWS)
    data, whitened = few.data, few.data.rewhitened(few.usual)
    parts = (kernel.log_chances(data, whitened, rows) for rows in few.chunks(len(counts), "Leaving out"))
    # A row of a frequency table stands for several respondents, who are left out one at a time.
    return _result(parts, np.arange(len(counts)).repeat(counts), "respondent", outcome, counts)


def by_group(uncertainty: Uncertainty, outcome: pd.Series, codes: np.ndarray) -> Any:
    """A model with groups has their intercepts integrated out. One without is judged on the same groups."""
    data, few, count = uncertainty.data, uncertainty.resampled(DRAWS), int(codes.max()) + 1
    if count > MAX_GROUPS:
        raise ValueError(f"loo() takes up to {MAX_GROUPS:,} groups, not {count:,}: compare by AIC.")
    whitened = data.rewhitened(few.usual)
    if data.groups is None:
        members = sparse.csc_array((data.weights, (codes, np.arange(len(codes)))))
        values, units = np.zeros((count, DRAWS)), np.arange(count)
        for rows in few.chunks(len(codes), "Leaving out"):
            values += members[:, rows] @ kernel.log_chances(data, whitened, rows)
    else:
        guide = group_kernel.Guide.near(data.rewhitened(few.centre().usual).columns(0), data)
        values = group_kernel.log_likelihoods(data, whitened, guide, by_group=True)
        units = data.packed.kinds
    firsts = track(range(0, len(values), GROUPS_AT_ONCE), "Leaving out")
    parts = (values[first : first + GROUPS_AT_ONCE] for first in firsts)
    return _result(parts, units, "group", outcome, data.weights.astype(int), codes)


def _result(parts: Iterator[np.ndarray], units: np.ndarray, unit: str, *identity: Any) -> Any:
    """`parts` hold log likelihoods, a row for each distinct unit. `units` gives each real one's row."""
    import xarray as xr

    from rrbayes.survey.comparable import ComparableLoo, fingerprint

    figures = []
    for values in parts:
        peak = values.max(axis=1)
        figures.append([*pareto.left_out(values), peak + np.log(np.exp(values - peak[:, None]).mean(axis=1))])
    elpd, k, largest, fitted = np.concatenate(figures, axis=1)[:, units]
    # Where no draw has much weight the variance is finite, whatever shape the tail's fit suggests.
    unreliable = int(((k > GOOD_K) & (largest >= HARMLESS_WEIGHT)).sum())
    if unreliable:
        warnings.warn(
            f"LOO is unreliable for {unreliable:,} influential {unit}{'s' * (unreliable > 1)}: see pareto_k.",
            stacklevel=4,
        )
    return ComparableLoo(
        respondents=fingerprint(*identity),
        n_samples=DRAWS,
        scale="log",
        good_k=GOOD_K,
        elpd=float(elpd.sum()),
        se=float(np.sqrt(len(elpd) * elpd.var())),
        p=float((fitted - elpd).sum()),
        n_data_points=len(elpd),
        warning=unreliable > 0,
        elpd_i=xr.DataArray(elpd, {unit: np.arange(len(elpd))}),
        pareto_k=xr.DataArray(k, {unit: np.arange(len(elpd))}),
    )
