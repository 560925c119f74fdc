"""Week 2: Bayes' rule on one question."""

import numpy as np
from scipy import stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week


def build(rng: np.random.Generator) -> Week:
    g, n, pilot = rng.integers(55, 76) / 100, int(rng.integers(80, 160)), int(rng.integers(20, 35))
    carriers, yeses = int(rng.integers(1, 3)), int(n * grids.yes(rng.uniform(0.2, 0.3), g))
    a, b, shares = 1 + carriers, 1 + pilot - carriers, grids.SHARES

    def posterior(chance: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
        return grids.masses(stats.binom.logpmf(yeses, n, chance) + prior)

    prior, chance = stats.beta.logpdf(shares, a, b), grids.yes(shares, g)
    mass = posterior(chance, prior)
    return {"pilot": pilot, "carriers": carriers, "g": g, "n": n, "yeses": yeses}, {
        "beta": Task(
            [a, b],
            "Add the yeses to the prior's first parameter, and the noes to its second.",
            mistakes={"The uniform prior is Beta(1, 1), not Beta(0, 0).": [a - 1, b - 1]},
        ),
        "mean": Task(
            shares @ mass,
            "Multiply the prior by the binomial likelihood at each point of a fine grid, and normalize.",
            mistakes={
                "You have taken the answers as true. What is the chance of a yes?": shares
                @ posterior(shares, prior),
                "You have used a flat prior. Start from the pilot's posterior.": shares
                @ posterior(chance, 0),
            },
        ),
        "next_yes": Task(
            chance @ mass,
            "Average the chance of hearing a yes over the posterior.",
            mistakes={
                "That is the chance that they are a carrier. They still have to use the jar.": shares @ mass
            },
        ),
    }
