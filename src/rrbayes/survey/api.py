"""Fit an ordinal or binary regression to a randomized-response question."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.columns import cell, numbers, spelt
from rrbayes.data.design import build_design, check_table, column_of
from rrbayes.data.expression import Expression
from rrbayes.data.group_term import split_group
from rrbayes.data.groups import Grouping
from rrbayes.data.outcome import Question, code_answers
from rrbayes.data.totals import refuse_totals
from rrbayes.inference.slope_prior import SlopePrior
from rrbayes.ordinal.device import MAX_CATEGORIES, Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LINKS
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior
from rrbayes.ordinal.scales import Anchors
from rrbayes.ordinal.target import Prior
from rrbayes.survey.answers import Answers
from rrbayes.survey.arguments import Engine, check_choice, check_flag
from rrbayes.survey.fit import OrdinalFit

MAX_RESPONDENTS = 1_000_000_000


def fit_ordinal(
    formula: str,
    data: pd.DataFrame,
    device: Device | None = None,
    *,
    group: str | None = None,
    method: str = "bayes",
    prior: Any = "normal",
    prior_scale: float | None = None,
    anchors: Anchors | None = None,
    paper_priors: bool = False,
    link: str = "probit",
    levels: Iterable[Any] | None = None,
    weights: str | None = None,
    draws: int | None = None,
    seed: int | None = None,
) -> OrdinalFit:
    """Regress the true category on covariates, from answers given through a device.

    The model is P(truth <= j) = F(cut_j - x'b - u). A binary model's intercept is minus its cut. The rows of
    a group share one u, from Normal(0, group_sd); without groups it is 0.

    Args:
        formula: Such as "y ~ age + C(region) + (1 | school)". It runs as code, so never take one from a
            stranger.
        data: One row per respondent. Rows that lack a used value are dropped and counted.
        device: How the answers were randomized. Required: `Device.direct()` says that they were not.
        group: A column whose values each get a random intercept, like (1 | group) in the formula.
        method: "bayes" (importance sampling), "nuts" (PyMC) or "ml" (maximum likelihood).
        prior: The family of the slopes' prior: "normal", "laplace", "student_t" or "cauchy". Or a frozen
            SciPy distribution for each standardized slope, in standard deviations of the latent error.
        prior_scale: Fixes a named family's scale, in those units. By default it adapts to the data.
        anchors: Report on the scale with these outer cuts, rather than that with sigma = 1.
        paper_priors: Use the simulation study's literal priors, which depend on the anchors.
        link: "probit" or "logit".
        levels: The outcome's categories from lowest to highest, where its values do not show them.
        weights: A column that says how many respondents each row stands for.
        draws: Asks for more: the least effective size for "bayes", or each chain's length for "nuts".
        seed: Makes a Bayesian fit repeatable.
    """
    if not isinstance(device, Device):
        raise ValueError(
            f"device is {device!r}, but must say how the answers were randomized, such as "
            "device=Device.forced(2/3, categories=4), or device=Device.direct() if they were not."
        )
    check_choice("link", link, LINKS)
    stated, engine = _prior(prior, prior_scale, anchors, paper_priors), Engine(method, draws, seed)
    check_table(data)
    formula, group = split_group(formula, group, data.columns)
    if paper_priors and group is not None:
        raise ValueError("paper_priors have no prior for groups: leave one of the two out.")
    device, frequencies = device.aligned(data.index), _frequencies(data, weights)
    usable, remarks = _usable(frequencies, device)
    design = build_design(
        formula, data, [name for name in (weights, group) if name is not None], usable, frequencies
    )
    refuse_totals(data, frequencies, design.kept)
    if not design.has_intercept:
        raise ValueError(f"The cuts take the intercept's place, so remove '0 +' or '- 1' from {formula!r}.")
    remarks = design.notes + remarks
    _check_one_question(design.formula.outcome, device)
    question = Question(device.categories, MAX_CATEGORIES, (device.items or 1) > 1, device.is_symmetric)
    codes, order = code_answers(design.outcome, levels, question, remarks)
    if anchors is not None and len(order) < 3:
        raise ValueError(f"anchors {anchors} fix two cuts, but a binary outcome has one: leave anchors out.")
    device = device.sized(len(order)).take(design.kept)
    title, grouping = f"{'Binary' if len(order) == 2 else 'Ordinal'} {link} regression: {formula}", None
    if group is not None:
        title, grouping = f"{title} + (1 | {spelt(group)})", Grouping.of(data[group][design.kept], remarks)
        grouping.check_identified(design, frequencies[design.kept])
    groups = grouping.codes if grouping else None
    responses = Responses(design.x, device.chances(codes), frequencies[design.kept], LINKS[link], groups)
    return OrdinalFit.of(
        title, Answers(design, device, order, codes, responses, grouping), stated, engine, remarks
    )


def _prior(family: Any, scale: Any, anchors: Any, paper_priors: bool) -> Prior:
    slopes = SlopePrior.arguments(family, scale)
    check_flag("paper_priors", paper_priors)
    if paper_priors and "scale" in slopes:
        raise ValueError("paper_priors have scales of their own: name a family, and leave prior_scale out.")
    if anchors is None:
        if paper_priors:
            raise ValueError("paper_priors are stated on the anchored scale: give anchors=(low, high) too.")
        return DefaultPrior(**slopes)
    try:
        low, high = np.array(anchors, dtype=float).reshape(2).tolist()
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise ValueError(
            f"anchors is {anchors!r}, but must be two numbers, (low, high), with low below high."
        )
    return PaperPrior(family, (low, high)) if paper_priors else DefaultPrior(**slopes, anchors=(low, high))


def _frequencies(data: pd.DataFrame, weights: str | None) -> np.ndarray:
    if weights is None:
        return np.ones(len(data))
    if not isinstance(weights, str):
        raise ValueError(f"weights must be a column's name, not a {type(weights).__name__}.")
    column = column_of(data, weights)
    values = numbers(column)
    wrong = (values < 0) | (values % 1 > 0)
    if wrong.any():
        raise ValueError(
            f"{cell(column, wrong)}, but weights must be counts of respondents: 0, 1, 2, ... "
            "Sampling weights would give wrong intervals, so put what they adjust for in the formula."
        )
    if np.nansum(values) > MAX_RESPONDENTS:
        raise ValueError(f"The weights in {weights!r} sum to over {MAX_RESPONDENTS:,}: they must be counts.")
    return values


def _check_one_question(outcome: Expression, device: Device) -> None:
    if len(outcome.columns) > 1 and not outcome.chooses and device.items == 1 and not device.is_direct:
        raise ValueError(
            f"The outcome {outcome.text} combines {len(outcome.columns)} columns, but the device "
            f"({device}) is that of one question. For a sum of yes-or-no items, each randomized alone, "
            f"give Device.sum_of(device, items={len(outcome.columns)}), or set items in the command or "
            "notebook. If the combined answer was randomized once, compute it as a column first."
        )


def _usable(frequencies: np.ndarray, device: Device) -> tuple[np.ndarray, list[str]]:
    reasons = {"a weight of 0": frequencies == 0}
    if device.choice is not None:
        reasons["no stated device"] = device.choice < 0
    remarks = [
        f"Rows with {why} were dropped ({rows.sum():,})." for why, rows in reasons.items() if rows.any()
    ]
    return ~np.any(list(reasons.values()), axis=0), remarks
