"""Fit an ordinal or binary regression to a randomized-response question."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rrbayes import defaults
from rrbayes.data import frequencies
from rrbayes.data.columns import spelt
from rrbayes.data.design import build_design, check_table
from rrbayes.data.expression import Expression
from rrbayes.data.group_term import split_group
from rrbayes.data.groups import Grouping
from rrbayes.data.outcome import Question, code_answers
from rrbayes.data.sampling import Sampling
from rrbayes.data.subset import members
from rrbayes.data.totals import refuse_totals
from rrbayes.inference.slope_prior import SlopePrior
from rrbayes.ordinal.device import EVADERS, Device
from rrbayes.ordinal.device_arguments import MAX_CATEGORIES
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LINKS
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior
from rrbayes.ordinal.scales import Anchors
from rrbayes.ordinal.target import Prior
from rrbayes.survey.answers import Answers, with_term
from rrbayes.survey.arguments import Engine, check_choice, check_flag
from rrbayes.survey.evasion import check_identified
from rrbayes.survey.fit import OrdinalFit

UNSUPPORTED = {
    ("paper_priors", "group"): "The paper has no prior for groups: leave one of the two out.",
    ("paper_priors", "evasion"): "The paper has no prior for evasion: leave one of the two out.",
    ("paper_priors", "sampling"): "The paper's priors are for simple samples: leave one of the two out.",
    ("sampling", "weights"): "A design needs one row per respondent, and takes its own weights in Sampling.",
    ("sampling", "group"): "To allow for the groups, name them as the design's clusters instead.",
    ("evasion", "group"): "To allow for the groups, give sampling=Sampling(clusters=...) instead.",
}


def fit_ordinal(
    formula: str,
    data: pd.DataFrame,
    device: Device | None = None,
    *,
    group: str | None = None,
    method: str = defaults.METHOD,
    prior: Any = defaults.PRIOR,
    prior_scale: float | None = None,
    anchors: Anchors | None = None,
    paper_priors: bool = False,
    link: str = defaults.LINK,
    levels: Iterable[Any] | None = None,
    weights: str | None = None,
    weights_are_counts: bool = False,
    sampling: Sampling | None = None,
    subset: Any = None,
    evasion: str | None = None,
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
        weights: A column that says how many respondents each row of a frequency table stands for.
        weights_are_counts: Confirms it, where they look like sampling weights.
        sampling: The sampling design, such as `Sampling(weights="w", strata="s", clusters="c")`.
        subset: The rows to analyse: a condition such as "age >= 18", or a truth value for each row. Unlike
            a filtered table, it keeps the whole sampling design.
        evasion: Estimates the share who give the lowest answer whatever the device says. Those who may are
            "anyone", or only "carriers": those whose truth is not the lowest category.
        draws: Asks for more: the least effective size for "bayes", or each chain's length for "nuts".
        seed: Makes a Bayesian fit repeatable.
    """
    arguments = dict(locals())
    if not isinstance(device, Device):
        raise ValueError(
            f"device is {device!r}, but must say how the answers were randomized, such as "
            "device=Device.forced(2/3, categories=4), or device=Device.direct() if they were not."
        )
    check_choice("link", link, LINKS)
    stated, engine = _prior(prior, prior_scale, anchors, paper_priors), Engine(method, draws, seed)
    check_table(data)
    formula, group = split_group(formula, group, data.columns)
    _check_options(arguments | {"group": group})
    device, counts, chosen = (
        device.aligned(data.index),
        frequencies.read(data, weights),
        members(data, subset),
    )
    usable, remarks = _usable(chosen, sampling.weights_in(data) if sampling else counts, device)
    reserved = [name for name in (weights, group) if name is not None] + (
        sampling.columns if sampling else []
    )
    design = build_design(formula, data, reserved, usable, counts)
    refuse_totals(data, counts, design.kept)
    if weights is not None and not weights_are_counts:
        frequencies.refuse_sampling_weights(data, weights, counts, design)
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
        grouping.check_identified(design, counts[design.kept])
    used, clusters = sampling.read(data, design.kept, remarks) if sampling else (counts[design.kept], None)
    model = {"link": LINKS[link], "groups": grouping.codes if grouping else None, "clusters": clusters}
    responses = Responses.through(device, codes, evasion, x=design.x, weights=used, **model)
    if evasion:
        check_identified(responses)
    # A shallow copy is enough for pandas to keep later edits from reaching it.
    table, given = data.copy(deep=False), arguments.pop("formula")
    widened = partial(
        with_term, fit_ordinal, given, arguments | {"data": table, "levels": order, "subset": chosen}
    )
    answers = Answers(
        design,
        device,
        order,
        codes,
        responses,
        table,
        np.flatnonzero(design.kept),
        widened,
        grouping,
        sampling=sampling,
        evaders=evasion,
        subset=subset if isinstance(subset, str) else None,
        outside=int((~chosen).sum()),
    )
    return OrdinalFit.of(title, answers, stated, engine, remarks)


def _check_options(given: dict[str, Any]) -> None:
    check_flag("weights_are_counts", given["weights_are_counts"])
    if given["evasion"] is not None:
        check_choice("evasion", given["evasion"], EVADERS)
    if not isinstance(sampling := given["sampling"], Sampling | None):
        raise ValueError(f"sampling is {sampling!r:.60}, but must be like Sampling(weights='w'), or None.")
    for (one, other), remedy in UNSUPPORTED.items():
        if given[one] and given[other] is not None:
            raise ValueError(f"{one} and {other} cannot be combined. {remedy}")
    if sampling and hasattr(given["prior"], "support") and np.isfinite(given["prior"].support()).any():
        raise ValueError(
            "sampling and a bounded prior cannot be combined: the corrected draws could leave it."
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
    except TypeError, ValueError:
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise ValueError(
            f"anchors is {anchors!r}, but must be two numbers, (low, high), with low below high."
        )
    return PaperPrior(family, (low, high)) if paper_priors else DefaultPrior(**slopes, anchors=(low, high))


def _check_one_question(outcome: Expression, device: Device) -> None:
    if len(outcome.columns) > 1 and not outcome.chooses and device.items == 1 and not device.is_direct:
        raise ValueError(
            f"The outcome {outcome.text} combines {len(outcome.columns)} columns, but the device "
            f"({device}) is that of one question. For a sum of yes-or-no items, each randomized alone, "
            f"give Device.sum_of(device, items={len(outcome.columns)}), or set items in the command or "
            "notebook. If the combined answer was randomized once, compute it as a column first."
        )


def _usable(chosen: np.ndarray, weights: np.ndarray, device: Device) -> tuple[np.ndarray, list[str]]:
    reasons = {"a weight of 0": chosen & (weights == 0)}
    if device.choice is not None:
        reasons["no stated device"] = chosen & (device.choice < 0)
    remarks = [
        f"Rows with {why} were dropped ({rows.sum():,})." for why, rows in reasons.items() if rows.any()
    ]
    return chosen & ~np.any(list(reasons.values()), axis=0), remarks
