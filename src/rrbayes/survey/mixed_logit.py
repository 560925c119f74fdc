"""Fit a logistic regression with one random intercept."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rrbayes import defaults
from rrbayes.data.columns import cell, numbers
from rrbayes.data.design import Design, build_design, check_table
from rrbayes.data.group_term import split_group
from rrbayes.data.groups import Grouping
from rrbayes.data.totals import refuse_totals
from rrbayes.inference.slope_prior import SlopePrior
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.group_sd import SD_FAMILIES, GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LOGIT
from rrbayes.ordinal.priors import MixedPrior
from rrbayes.survey.answers import Answers, with_term
from rrbayes.survey.arguments import Engine, check_choice, check_flag
from rrbayes.survey.fit import OrdinalFit


def fit_mixed_logit(
    formula: str,
    data: pd.DataFrame,
    group: str | None = None,
    *,
    trials: str | None = None,
    method: str = defaults.METHOD,
    prior: Any = defaults.PRIOR,
    prior_scale: float | None = None,
    paper_priors: bool = False,
    sigma_prior: str | None = None,
    centred: bool | None = None,
    draws: int | None = None,
    seed: int | None = None,
) -> OrdinalFit:
    """Regress a binary outcome on covariates, with a normal random intercept for each group.

    The model is logit P(y = 1) = x'b + u, where a group's rows share one u from Normal(0, sigma).

    Args:
        formula: Such as "y ~ x + (1 | clinic)". It runs as code, so never take one from a stranger.
        data: Rows that lack a used value are dropped and counted.
        group: The column that says which group each row is in, unless the formula names it.
        trials: A column of trial counts. The outcome then counts successes; otherwise it is 0/1 or boolean.
        method: "bayes" (importance sampling), "nuts" (PyMC) or "ml" (maximum likelihood).
        prior: For the slopes: a family's name or a frozen SciPy distribution, as in `fit_ordinal`.
        prior_scale: Fixes a named family's scale, in standard deviations of the latent error.
        paper_priors: Use the simulation study's literal priors, which inflate sigma.
        sigma_prior: "half_normal" (the default), "half_cauchy" or "uniform" (the default with paper_priors).
        centred: Whether NUTS samples the centred form of the model. None chooses from the data.
        draws: Asks for more: the least effective size for "bayes", or each chain's length for "nuts".
        seed: Makes a Bayesian fit repeatable.
    """
    arguments = dict(locals())
    check_table(data)
    formula, group = split_group(formula, group, data.columns)
    if group is None:
        raise ValueError("group is None, but must be a column's name, such as group='clinic'.")
    if not isinstance(trials, str | None):
        raise ValueError(f"trials is {trials!r:.60}, but must be a column's name, or None.")
    stated = _prior(prior, prior_scale, paper_priors, sigma_prior)
    engine = Engine(method, draws, seed, centred)

    columns = [group] if trials is None else [group, trials]
    design = build_design(formula, data, columns)
    successes, attempts = _counts(design, trials)
    notes = list(design.notes)
    if trials is not None:
        refuse_totals(data[design.kept], attempts, attempts > 0)
    if not attempts.all():
        notes.append(f"Rows with no trials were dropped ({(attempts == 0).sum():,}).")
        usable = design.kept.copy()
        usable[design.kept] = attempts > 0
        design = build_design(formula, data, columns, usable)
        successes, attempts = _counts(design, trials)
    if not (design.has_intercept or design.names):
        raise ValueError(f"The formula {formula!r} has no terms. For an intercept alone, write 'y ~ 1'.")

    # A row's failures and its successes each become a row of the one model, weighted by their number.
    counts = np.column_stack([attempts - successes, successes])
    (rows, codes), device = counts.nonzero(), Device.direct(2)
    design, weights = design.take(rows), counts[rows, codes]
    grouping = Grouping.of(data[group][design.kept].iloc[rows], notes, exact=True)
    grouping.check_identified(design, weights)
    model: dict[str, Any] = {
        "link": LOGIT,
        "groups": grouping.codes,
        "through_origin": not design.has_intercept,
    }
    responses = Responses.through(device, codes, x=design.x, weights=weights, **model)
    orderings = -float((np.log1p(attempts) + special.betaln(*counts.T + 1)).sum())
    table, given, positions = (
        data.copy(deep=False),
        arguments.pop("formula"),
        np.flatnonzero(design.kept)[rows],
    )
    widened = partial(with_term, fit_mixed_logit, given, arguments | {"data": table})
    answers = Answers(
        design, device, [0, 1], codes, responses, table, positions, widened, grouping, orderings
    )
    fit = OrdinalFit.of(f"Random-intercept logit: {formula}, by {group}", answers, stated, engine, notes)
    if fit.method == "nuts" and fit.diagnostics["failed"]:
        fit.remarks.append("The other value of centred may suit NUTS better.")
    return fit


def _prior(prior: Any, scale: Any, paper_priors: Any, sigma_prior: Any) -> MixedPrior:
    check_flag("paper_priors", paper_priors)
    slopes = SlopePrior(**SlopePrior.arguments(prior, scale))
    if paper_priors and slopes != SlopePrior():
        raise ValueError("paper_priors fix the slopes' prior: leave prior and prior_scale out.")
    if sigma_prior is None:
        sigma_prior = "uniform" if paper_priors else "half_normal"
    family: Any = sigma_prior.replace("-", "_") if isinstance(sigma_prior, str) else sigma_prior
    check_choice("sigma_prior", family, SD_FAMILIES)
    return MixedPrior(bool(paper_priors), GroupSdPrior(family), slopes)


def _counts(design: Design, trials: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's successes and trials."""
    outcome = design.outcome
    recode = f" To make one value the success, write I({outcome.name} == value) as the outcome."
    successes = numbers(outcome, recode)
    if trials is None:
        wrong = (successes != 0) & (successes != 1)
        if wrong.any():
            raise ValueError(
                f"{cell(outcome, wrong)}, but must be 0 or 1. If it counts successes, give trials=.{recode}"
            )
        return successes, np.ones(len(successes))
    attempts = numbers(design.rows[trials])
    for column, values in ((design.rows[trials], attempts), (outcome, successes)):
        wrong = ~(values >= 0) | (values % 1 > 0)
        if wrong.any():
            raise ValueError(f"{cell(column, wrong)}, but must be a count: 0, 1, 2, ...")
    if (successes > attempts).any():
        raise ValueError(
            f"{cell(outcome, successes > attempts)}, which is more than its trials in {trials!r}. "
            "Trials must count successes and failures together."
        )
    return successes, attempts
