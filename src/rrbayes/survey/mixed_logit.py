"""Fit a logistic regression with one random intercept."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.columns import cell, numbers
from rrbayes.data.design import Design, build_design
from rrbayes.data.totals import refuse_totals
from rrbayes.inference import handover
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.inference.slope_prior import SlopePrior
from rrbayes.mixed import ml, posterior
from rrbayes.mixed.likelihood import MAX_TRIALS, Groups
from rrbayes.mixed.priors import SIGMA_FAMILIES, MixedPrior
from rrbayes.survey.arguments import check_choice, generator
from rrbayes.survey.mixed_fit import MixedFit, data_notes, maximum_notes, posterior_notes
from rrbayes.survey.summary import METHODS


def fit_mixed_logit(
    formula: str,
    data: pd.DataFrame,
    group: str | None = None,
    *,
    trials: str | None = None,
    method: str = "bayes",
    prior: Any = "normal",
    prior_scale: float | None = None,
    paper_priors: bool = False,
    sigma_prior: str | None = None,
    centred: bool | None = None,
    draws: int | None = None,
    seed: int | None = None,
) -> MixedFit:
    """Regress a binary outcome on covariates, with a normal random intercept for each group.

    The model is logit P(y = 1) = x'b + u, where a group's rows share one u from Normal(0, sigma).

    Args:
        formula: The fixed effects, such as "y ~ x". It runs as code, so never take one from a stranger.
        data: Rows that lack a used value are dropped and counted.
        group: The column that says which group each row is in. Required.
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
    if not isinstance(group, str):
        raise ValueError(f"group is {group!r:.60}, but must be a column's name, such as group='clinic'.")
    if not isinstance(trials, str | None):
        raise ValueError(f"trials is {trials!r:.60}, but must be a column's name, or None.")
    if not isinstance(centred, bool | np.bool_ | None):
        raise ValueError(f"centred is {centred!r}, but must be True, False or None.")
    check_choice("method", method, METHODS)
    stated, rng = _prior(prior, prior_scale, paper_priors, sigma_prior), generator(seed)
    handover.check_draws(draws)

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
    terms = _terms(design, formula)
    x = np.column_stack([np.ones(len(design.x)), design.x]) if design.has_intercept else design.x
    codes = _group_codes(data[group][design.kept], x, attempts, notes)
    groups = Groups.of(x, successes, attempts, codes)
    notes += data_notes(groups, terms)

    estimates: Maximum | Posterior
    if method == "ml":
        estimates = ml.maximum(groups)
        notes += maximum_notes(estimates, terms)
    else:
        fast, nuts = (
            partial(posterior.sample, groups, stated, rng),
            partial(_nuts, groups, stated, centred, rng),
        )
        estimates, method, handed = handover.sample(method, draws, fast, nuts)
        notes += handed + posterior_notes(estimates, terms, stated, groups)
    return MixedFit(
        title=f"Random-intercept logit: {formula}, by {group}",
        method=method,
        terms=terms,
        estimates=estimates,
        rows_used=len(x),
        rows_dropped=len(data) - len(x),
        notes=notes,
        groups=int(groups.copies.sum()),
        prior=stated.describe(groups),
    )


def _prior(prior: Any, scale: Any, paper_priors: Any, sigma_prior: Any) -> MixedPrior:
    if not isinstance(paper_priors, bool | np.bool_):
        raise ValueError(f"paper_priors is {paper_priors!r}, but must be True or False.")
    slopes = SlopePrior(**SlopePrior.arguments(prior, scale))
    if paper_priors and slopes != SlopePrior():
        raise ValueError("paper_priors fix the slopes' prior: leave prior and prior_scale out.")
    if sigma_prior is None:
        sigma_prior = "uniform" if paper_priors else "half_normal"
    family: Any = sigma_prior.replace("-", "_") if isinstance(sigma_prior, str) else sigma_prior
    check_choice("sigma_prior", family, SIGMA_FAMILIES)
    return MixedPrior(bool(paper_priors), family, slopes)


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


def _terms(design: Design, formula: str) -> list[str]:
    terms = ["Intercept"] * design.has_intercept + design.names
    if not terms:
        raise ValueError(f"The formula {formula!r} has no terms. For an intercept alone, write 'y ~ 1'.")
    if "sigma" in terms:
        raise ValueError("The covariate 'sigma' has the name of the model's own term: rename it.")
    return [*terms, "sigma"]


def _group_codes(column: pd.Series, x: np.ndarray, trials: np.ndarray, notes: list[str]) -> np.ndarray:
    """Labels are matched exactly, as identifiers can differ in case alone."""
    codes, labels = pd.factorize(column)
    sizes = np.bincount(codes, trials)
    if len(labels) < 2:
        raise ValueError(f"Column {column.name!r} has one group, {labels[0]!r}, but sigma needs two or more.")
    if sizes.max() < 2:
        raise ValueError(
            f"Every group in {column.name!r} has a single trial, so sigma cannot be estimated. "
            "Group by a column whose values repeat, or give trials=."
        )
    if sizes.max() > MAX_TRIALS:
        raise ValueError(
            f"Group {labels[sizes.argmax()]!r} in {column.name!r} has {sizes.max():,.0f} trials, over the "
            f"limit of {MAX_TRIALS:,}: use a sample of them."
        )
    if len(labels) <= x.shape[1] and _spans_groups(x, codes):
        raise ValueError(
            f"The fixed effects already give each of the {len(labels)} groups in {column.name!r} its own "
            "intercept, so sigma cannot be estimated. Remove the terms that tell the groups apart."
        )
    if column.dtype.kind == "O" and len({str(label).strip().casefold() for label in labels}) < len(labels):
        notes.append(f"In {column.name!r}, labels that differ only in case or spacing are different groups.")
    return codes


def _spans_groups(x: np.ndarray, codes: np.ndarray) -> bool:
    """Whether projecting on the columns of x leaves every group's indicator its full length."""
    sums = pd.DataFrame(np.linalg.qr(x).Q).groupby(codes).sum().to_numpy()
    return bool(((sums**2).sum(axis=1) > (1 - 1e-8) * np.bincount(codes)).all())


def _nuts(
    data: Groups, prior: MixedPrior, centred: bool | None, rng: np.random.Generator, **settings: Any
) -> Posterior:
    from rrbayes.inference import nuts
    from rrbayes.mixed import pymc_model

    if centred is None:
        # Centring pays once the data can tell the groups' intercepts apart.
        centred = ml.maximum(data).summary()["estimate"][-1] > 3 * data.resolution
    sampled = pymc_model.sample(data, prior, rng, slice(None), bool(centred), **settings)
    sampled.diagnostics["geweke"] = float(np.abs(nuts.geweke(sampled.trace, "terms")).max())
    return sampled
