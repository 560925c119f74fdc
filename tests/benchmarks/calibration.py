"""Coverage and length of the default fit's 95% intervals, beside maximum likelihood's."""

import joblib
import numpy as np
import pandas as pd
from benchmarks.designs import DESIGNS
from benchmarks.measuring import figure

import rrbayes as rb
from rrbayes.inference import progress

KINDS = ("Prevalence", "Slopes", "Effects", "Sigma", "Groups")
REPLICATES, ML_REPLICATES = 400, 50
"""Lengths are compared on the first few, as profile intervals of many terms take seconds."""


def run(quick):
    described, coverage, lengths = [], [], []
    for design in progress.track(DESIGNS, "Designs"):
        rows = replicates(design, 2 if quick else REPLICATES)
        name = {"Design": design.name + " †" * design.held_out}
        described.append(name | design.description())
        coverage.append(name | coverage_of(rows[rows.method == "bayes"]))
        lengths.append(name | lengths_of(rows[rows.replicate < ML_REPLICATES]))
    tables = {"calibration_designs": described, "calibration": coverage, "calibration_lengths": lengths}
    return {name: pd.DataFrame(rows).fillna("–") for name, rows in tables.items()}


def replicates(design, count):
    design.cuts  # noqa: B018 (found once, before the design is sent to the workers)
    jobs = (joblib.delayed(_replicate)(design, index) for index in range(count))
    return pd.concat(joblib.Parallel(-1)(jobs))


def coverage_of(rows):
    rows = rows.assign(covered=(rows.lower <= rows.truth) & (rows.truth <= rows.upper))
    by_term = rows.groupby(["kind", "term"], sort=False).covered.mean()
    found = dict.fromkeys(KINDS)
    found |= {kind: f"{terms.mean():.3f}" for kind, terms in by_term.groupby("kind", sort=False)}
    fits = rows.groupby("replicate").failed.any()
    worst = by_term.drop(["Prevalence", "Sigma", "Groups"], level="kind", errors="ignore").min()
    return found | {
        "Worst slope or effect": f"{worst:.3f}",
        "Failed or handed over": f"{fits.sum()} of {len(fits)}",
    }


def lengths_of(rows):
    """Medians, as some of maximum likelihood's are infinite."""
    rows = rows[rows.kind != "Groups"]
    lengths = (rows.upper - rows.lower).fillna(np.inf).groupby([rows.kind, rows.method], sort=False).median()
    found = dict.fromkeys(KINDS[:-1]) | {
        kind: " / ".join(figure(value) for value in lengths[kind]) for kind in lengths.index.unique("kind")
    }
    fits = rows[rows.method == "ml"].groupby("replicate").failed.any()
    return found | {"No finite ML estimate": f"{fits.sum()} of {len(fits)}"}


def _replicate(design, index):
    survey, parts = design.survey(np.random.default_rng([index, design.n])), []
    for method in ("bayes", "ml") if index < ML_REPLICATES else ("bayes",):
        with progress.hidden():
            fit, tables = _fit(design, survey, method=method, seed=index)
        failed = bool(fit.diagnostics["failed"]) or fit.method != method
        for kind, (table, truths) in tables.items():
            rows = table.loc[truths.index, ["lower", "upper"]].assign(truth=truths).rename_axis("term")
            parts.append(rows.reset_index().assign(kind=kind, method=method, replicate=index, failed=failed))
    return pd.concat(parts)


def _fit(design, survey, **options):
    if not design.device:
        fit = rb.fit_mixed_logit(design.formula, survey, "group", **options)
        sigma = pd.Series({"sigma": design.sigma})
        return fit, {"Slopes": (fit.summary(), design.true_slopes), "Sigma": (fit.summary(), sigma)}
    levels = range(len(design.shares) + 1)
    options |= {"link": design.link, "levels": levels, "group": "group" if design.groups else None}
    fit = rb.fit_ordinal(design.formula, survey, design.device, **options)
    tables = {
        "Prevalence": (fit.prevalence(), pd.Series(design.shares, levels[1:])),
        "Slopes": (fit.summary(), design.true_slopes),
        "Effects": (fit.marginal_effects().xs(levels[-1], level="category"), design.true_effects(survey)),
    }
    if design.groups:
        tables["Sigma"] = fit.summary(), pd.Series({"group_sd": design.sigma})
        if fit.method != "ml":  # which gives no intervals for groups on a boundary
            tables["Groups"] = fit.group_effects(), survey.groupby("group").intercept.first()
    return fit, tables
