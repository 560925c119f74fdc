"""Week 12: checking and comparing models."""

import numpy as np
from scipy import stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week


def build(rng: np.random.Generator) -> Week:
    g, asked = np.array([0.9, rng.integers(35, 51) / 100]), rng.integers(1200, 1800, 2)
    share, evasion = rng.uniform([0.2, 0.25], [0.3, 0.35])
    yeses = rng.binomial(asked, (1 - evasion) * grids.yes(share, g))
    heard, shares = yeses / asked, grids.SHARES[:, None]
    carriers, obedient = np.linalg.solve(np.column_stack([g, (1 - g) / 2]), heard)
    chances = grids.yes(shares, g)
    mass = grids.masses(stats.binom.logpmf(yeses, asked, chances).sum(axis=1))
    fitted = mass @ chances
    # Leaving out one answer divides the posterior by its probability.
    left_out = -(yeses @ np.log(mass @ (1 / chances)) + (asked - yeses) @ np.log(mass @ (1 / (1 - chances))))
    within = yeses @ np.log(fitted) + (asked - yeses) @ np.log(1 - fitted)
    return {"g": g, "asked": asked, "yeses": yeses}, {
        "residuals": Task(
            (yeses - asked * fitted) / np.sqrt(asked * fitted * (1 - fitted)),
            "Fit one prevalence to both arms at once. Divide observed minus expected by the binomial sd.",
            0.03,
        ),
        "elpd": Task(
            left_out,
            "There are four kinds of respondent. Refit without one of each kind, and weigh by their numbers.",
            0.05,
            {"That scores each answer by a fit that has seen it. Leave it out first.": within},
        ),
        "evasion": Task(
            [carriers / obedient, 1 - obedient],
            "Each arm's share of yeses gives one equation, and both are linear in two unknowns.",
            mistakes={
                "Your first figure is the share who are carriers and obey. Divide by the share who obey.": [
                    carriers,
                    1 - obedient,
                ]
            },
        ),
    }
