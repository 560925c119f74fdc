"""Week 10: partial pooling."""

import numpy as np
from scipy import stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week


def build(rng: np.random.Generator) -> Week:
    g, sizes = rng.integers(60, 76) / 100, rng.integers(15, 150, 16)
    mean, sd = rng.uniform([0.25, 0.08], [0.35, 0.12]).round(2)
    yeses = rng.binomial(sizes, grids.yes(rng.normal(mean, sd, len(sizes)).clip(0, 1), g))
    alone, chance = (yeses / sizes - grids.yes(0, g)) / g, grids.yes(mean, g)
    variances, grid = chance * (1 - chance) / sizes / g**2, grids.SHARES / 2

    def shrunk(variances: np.ndarray) -> np.ndarray:
        return mean + sd**2 / (sd**2 + variances) * (alone - mean)

    def spread(variances: np.ndarray | float) -> float:
        return grid @ grids.masses(
            stats.norm.logpdf(alone, mean, np.sqrt(variances + grid[:, None] ** 2)).sum(axis=1)
        )

    return {"g": g, "sizes": sizes, "yeses": yeses, "mean": mean, "sd": sd}, {
        "variances": Task(
            variances,
            "Use the chance of hearing a yes at the given mean, and lesson 1's formula.",
            2e-5,
            {
                "That is the variance of the share heard. The estimator divides that share by g.": variances
                * g**2
            },
        ),
        "shrunk": Task(
            shrunk(variances),
            "Each is a weighted mean of the given mean and the village's own estimate.",
            mistakes={
                "Your weights are the wrong way round: a large village should move least.": alone
                + mean
                - shrunk(variances),
                "Those are the villages' own estimates. Now shrink them.": alone,
            },
        ),
        "spread": Task(
            spread(variances),
            "Each village's own estimate is normal about the mean, with the sum of two variances.",
            mistakes={"You have put all of the estimates' scatter down to real differences.": spread(0.0)},
        ),
    }
