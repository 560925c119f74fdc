"""Coverage by both methods under clusters, sampling weights and evasion."""

import joblib
import numpy as np
import pandas as pd
from benchmarks.field_designs import FIELDS

import rrbayes as rb
from rrbayes.inference import progress

REPLICATES = 400
KINDS = ("Prevalence", "Slopes", "Difference", "Evasion")


def run(quick):
    coverage = [
        row
        for field in progress.track(FIELDS, "Designs")
        for row in judged(field, 2 if quick else REPLICATES)
    ]
    described = [{"Design": field.name} | field.description() for field in FIELDS]
    return {"field_calibration": pd.DataFrame(coverage), "field_designs": pd.DataFrame(described)}


def judged(field, count):
    field.truths  # noqa: B018 (found once, before the design is sent to the workers)
    rows = pd.concat(joblib.Parallel(-1)(joblib.delayed(_replicate)(field, index) for index in range(count)))
    for method, own in rows.groupby("method"):
        by_term, fits = (
            own.groupby(["kind", "term"], sort=False).covered.mean(),
            own.groupby("replicate").first(),
        )
        yield {
            "Design": field.name,
            "Method": method,
            **{kind: f"{by_term[kind].mean():.3f}" if kind in by_term else "–" for kind in KINDS},
            "Worst": f"{by_term.min():.3f}",
            "Test's size": "–" if field.among else f"{fits.rejected.mean():.3f}",
            "Misfit": fits.misfit.sum(),
            "Failed": fits.failed.sum(),
        }


def _replicate(field, index):
    survey, rows = field.survey(np.random.default_rng([index, field.n])), []
    for method in ("bayes", "ml"):
        with progress.hidden():
            fit = rb.fit_ordinal(
                field.formula, survey, field.device_of(survey), method=method, seed=index, **field.options
            )
            tables = {"Prevalence": fit.prevalence(), "Difference": fit.differences("f").droplevel("f")}
            facts = {
                "failed": bool(fit.diagnostics["failed"]) or fit.method != method,
                "misfit": bool(fit.misfit),
            }
            facts["rejected"] = fit.table("tests").p_value[f"x{len(field.slopes) - 1}"] < 0.05
            for kind, truths in field.truths.items():
                table = tables.get(kind, fit.summary()).loc[truths.index]
                covered = (table.lower <= truths) & (truths <= table.upper)
                rows += [
                    facts
                    | {"method": method, "replicate": index, "kind": kind, "term": term, "covered": each}
                    for term, each in covered.items()
                ]
    return pd.DataFrame(rows)
