"""Tests of a model's terms, of one model within another, and of one slope for all cuts."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.utils.constraints import LinearConstraints
from scipy import special

from rrbayes.inference import newton
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.ordinal import summits
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.slope_per_cut import SlopePerCut
from rrbayes.survey.answers import Answers

MAX_FREED = 400
"""Slopes that the model with one per cut may add."""
NESTED = 1e-8


def joint(
    estimates: Posterior | Maximum, terms: np.ndarray, data: Responses, columns: list[int]
) -> pd.Series:
    """That the slopes of these `columns` of the design, which are those `terms`, are all zero."""
    if isinstance(estimates, Posterior):
        draws, weights = estimates.draws[terms], estimates.weights
        centre = draws @ weights
        root = np.linalg.cholesky(np.atleast_2d(np.cov(draws, aweights=weights, ddof=0)))
        distances = (np.linalg.solve(root, np.column_stack([draws, 0 * centre]) - centre[:, None]) ** 2).sum(
            0
        )
        beyond = weights @ (distances[:-1] >= distances[-1])
        return _result("posterior distance from zero", distances[-1], len(terms), beyond)
    if estimates.region and not data.clusters:  # where Wald's statistic does not exist, or misleads
        smaller = replace(data, x=np.delete(data.x, columns, axis=1))
        return _ratio(_top(data) - _top(smaller), len(terms))
    if not estimates.finite[terms].all():
        raise ValueError(
            "A term to be tested has no finite estimate, and sampling rules out a likelihood-ratio test. "
            "Merge its sparse levels, or fit with method='bayes'."
        )
    return _wald(estimates.point[terms], estimates.root[terms], data, data.covariates)


def likelihood_ratio(larger: Answers, smaller: Answers, gain: float) -> pd.Series:
    """`gain` is in the log likelihood."""
    big, small = larger.responses, smaller.responses
    same = larger.design.outcome.index.equals(smaller.design.outcome.index)
    if not (
        same and np.array_equal(larger.codes, smaller.codes) and np.array_equal(big.weights, small.weights)
    ):
        raise ValueError(
            f"The fits are to different answers ({len(big.x):,} and {len(small.x):,} rows). Fit both to the "
            "rows that are complete for the larger model."
        )
    if big.link != small.link or not np.array_equal(big.chances, small.chances):
        raise ValueError(
            "The fits differ in their link or device, so neither is within the other: compare aic."
        )
    grouped = small.groups is None or (big.groups is not None and np.array_equal(big.groups, small.groups))
    has_terms = spans(big, small.x) and big.through_origin <= small.through_origin
    df = big.layout.size - small.layout.size
    if not (df and has_terms and grouped and smaller.evaders in (None, larger.evaders)):
        raise ValueError("Neither model is the other with some terms left out: compare their aic.")
    at_edge = (big.groups is None) != (small.groups is None) or larger.evaders != smaller.evaders
    return _ratio(gain, df, at_edge)


def parallel_slopes(data: Responses, columns: list[int]) -> pd.Series:
    if refusal := why_no_parallel_test(data):
        raise ValueError(refusal)
    wider = SlopePerCut(data, np.isin(np.arange(data.covariates), columns))
    if wider.extra > MAX_FREED:
        raise ValueError(
            f"A slope for each cut would add {wider.extra:,} slopes, over the limit of {MAX_FREED}: test "
            "fewer terms."
        )
    peak = wider.maximum()
    if not data.clusters:
        return _ratio(peak.value - _top(data), wider.extra)
    # Under a device most of the variance is its own, so a finite population is given no credit.
    clusters = (
        data.clusters if data.is_direct else replace(data.clusters, fractions=0 * data.clusters.fractions)
    )
    root, differences = newton.covariance_root(peak), wider.differences()
    deviations = clusters.deviations(wider.scores(peak.point) * data.weights[:, None])
    return _wald(
        differences @ peak.point,
        differences @ root @ root.T @ deviations.T,
        data,
        wider.extra + data.covariates,
    )


def why_no_parallel_test(data: Responses) -> str | None:
    if data.categories < 3 or not data.covariates:
        return "The test of one slope for all cuts needs a covariate, and three categories or more."
    if data.groups is not None or data.evaded is not None:
        what = "evasion" if data.groups is None else "groups"
        return f"The test of one slope for all cuts cannot be combined with {what}: test the model without."
    return None


def table(tests: dict[str, pd.Series]) -> pd.DataFrame:
    columns = [
        "statistic",
        "df",
        *["df_denominator"] * any("df_denominator" in each for each in tests.values()),
    ]
    found = pd.DataFrame(tests.values(), pd.Index(list(tests), name="hypothesis"), [*columns, "p_value"])
    return found.assign(test=[each.name for each in tests.values()])


def combination(contrast: Any, terms: dict[str, np.ndarray]) -> np.ndarray:
    """The weights of a contrast. `terms` gives those of each name that it may use."""
    if isinstance(contrast, str):
        contrast = _parsed(contrast, list(terms))
    if not (isinstance(contrast, dict) and contrast):
        raise ValueError(f"contrast is {contrast!r:.60}, but must be like 'a - b', or {{'a': 1, 'b': -1}}.")
    for name in contrast.keys() - terms.keys():
        raise ValueError(f"The model has no term {name!r}. Use the names in summary() or table().")
    weights = pd.to_numeric(pd.Series(contrast), errors="coerce")
    found = weights.to_numpy(float) @ np.array([terms[name] for name in weights.index])
    if not (np.isfinite(found).all() and found.any()):
        raise ValueError(f"The weights of a contrast must be numbers, and not all zero: {contrast!r:.100}.")
    return found


def spans(data: Responses, columns: np.ndarray) -> bool:
    """Whether the model's terms, with its intercept, can make each of these columns."""
    x = data.whitened if data.through_origin else np.column_stack([np.ones(len(columns)), data.whitened])
    left = columns - x @ np.linalg.lstsq(x, columns)[0]
    return bool(
        ((left**2).mean(axis=0) <= NESTED * columns.var(axis=0) + 1e-20 * (columns**2).mean(axis=0)).all()
    )


def _top(data: Responses) -> float:
    return summits.best(data)[0].peak.value


def _parsed(text: str, names: list[str]) -> dict[str, float]:
    words = {name: f"t{place}_" for place, name in enumerate(names)}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    try:
        plain = re.sub(
            rf"(?<![\w.])(?:{pattern})(?![\w.])", lambda name: words[name[0]], text.replace("`", "")
        )
        found = LinearConstraints.from_spec(plain, list(words.values()))
        ((weights,), (constant,)) = found.constraint_matrix, found.constraint_values
    except FormulaicError, ArithmeticError, LookupError, RuntimeError, ValueError, TypeError:
        constant = np.nan
    if constant != 0:
        raise ValueError(
            f"Cannot read the contrast {text!r}. Write one sum of terms, such as 'a - b' or '2 * a + b', by "
            "their names in summary() or table()."
        )
    return dict(zip(names, weights, strict=True))


def _wald(estimates: np.ndarray, root: np.ndarray, data: Responses, slopes: int) -> pd.Series:
    """Under a design it is an F test, whose denominator loses a degree for each of the `slopes`."""
    df, errors = len(estimates), np.linalg.norm(root, axis=1)
    left = np.inf if not data.clusters else data.clusters.df - slopes * (df > 1)
    if left < 1 or not errors.all():
        raise ValueError(
            f"The design has {data.clusters and data.clusters.df} degrees of freedom, which cannot test "
            f"{df} of {slopes} slopes together. Fit fewer terms, or test one at a time."
            if left < 1
            else "A direct question in a census leaves no sampling error to test against."
        )
    root, z = root / errors[:, None], estimates / errors
    statistic = z @ np.linalg.solve(root @ root.T, z)
    if not data.clusters:
        return _result("Wald chi-square", statistic, df, special.chdtrc(df, statistic))
    p_value = special.fdtrc(df, min(left, 1e9), statistic / df)
    return _result("Wald F", statistic / df, df, p_value, df_denominator=left)


def _ratio(gain: float, df: int, at_edge: bool = False) -> pd.Series:
    """A parameter that is tested at the edge of its range makes it an even mixture of two chi-squares."""
    statistic = 2 * gain if gain > 1e-7 else 0.0
    p_value = special.chdtrc(df, statistic)
    if at_edge:
        p_value = (p_value + (special.chdtrc(df - 1, statistic) if df > 1 else 0)) / 2
    return _result("likelihood ratio", statistic, df, p_value if statistic else 1.0)


def _result(name: str, statistic: float, df: int, p_value: float, **more: float) -> pd.Series:
    return pd.Series({"statistic": statistic, "df": df, **more, "p_value": p_value}, name=name, dtype=float)
