"""Week 8: the rows of a simulation study."""

import numpy as np
import pandas as pd

from rrbayes.course.task import Task, Week
from rrbayes.study import performance


def build(rng: np.random.Generator) -> Week:
    replicates, truth = int(rng.integers(300, 500)), round(rng.uniform(0.5, 1.5), 2)
    noisy = truth + rng.normal(0.03, 0.4, replicates)
    estimates = {"plain": noisy, "shrunk": 0.85 * noisy + rng.normal(0, 0.03, replicates)}
    failed = np.argsort(np.argsort(-noisy)) < rng.integers(15, 30)
    estimates["plain"] = np.where(failed, np.nan, noisy)
    fits = {
        name: pd.DataFrame({"truth": truth, "estimate": each, "lower": each - 0.7, "upper": each + 0.7})
        for name, each in estimates.items()
    }
    plain, shrunk = (pd.DataFrame(performance.scores(each)) for each in fits.values())
    gaps, covered = shrunk["mse"] - plain["mse"], plain["coverage"]
    rows = pd.concat(fits, names=["method", "replicate"]).reset_index()
    return {"rows": rows}, {
        "bias": Task(
            shrunk["bias"].agg(["mean", "sem"]),
            "The bias is the mean of the errors, and its Monte Carlo error is that mean's standard error.",
            3e-4,
            {
                "That is the errors' sd. Divide it by the root of their number.": shrunk["bias"].agg(
                    ["mean", "std"]
                )
            },
        ),
        "coverage": Task(
            [covered.isna().sum(), covered.mean(), covered.fillna(0).mean()],
            "A failed fit has NaN. Leave those out for the first coverage, and in for the second.",
            mistakes={
                "A comparison with NaN is false, so both your coverages count failures as misses.": [
                    covered.isna().sum(),
                    *[covered.fillna(0).mean()] * 2,
                ]
            },
        ),
        "difference": Task(
            gaps.agg(["mean", "sem"]),
            "Subtract the squared errors within each replicate, where both methods have one.",
            3e-4,
            {
                "The methods met different data sets in that comparison. Pair them by replicate.": [
                    shrunk["mse"].mean() - plain["mse"].mean(),
                    np.hypot(shrunk["mse"].sem(), plain["mse"].sem()),
                ]
            },
        ),
    }
