"""Week 7: a vague prior, and the choice of a design."""

import numpy as np
from scipy import special, stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week


def build(rng: np.random.Generator) -> Week:
    g, n, vague_sd = rng.integers(60, 76) / 100, int(rng.integers(300, 700)), int(rng.integers(8, 21))
    floor = grids.yes(0, g)
    yeses, price = (
        round(n * floor + rng.uniform(1.2, 1.8) * np.sqrt(n * floor * (1 - floor))),
        rng.integers(4, 9) / 100,
    )
    grid = np.linspace(-7 * vague_sd, 5, 100_000)
    shares, designs = special.ndtr(grid), np.array([0.3, 0.5, 0.7, 0.9])
    likelihood = stats.binom.logpmf(yeses, n, grids.yes(shares, g))
    above = [grids.masses(likelihood - 0.5 * (grid / sd) ** 2)[shares > 0.01].sum() for sd in (1, vague_sd)]
    chance = grids.yes(0.1, designs)
    errors, exposure = np.sqrt(chance * (1 - chance) / n) / designs, 0.1 * grids.yes(1, designs) / chance
    return {"g": g, "n": n, "yeses": yeses, "vague_sd": vague_sd, "price": price}, {
        "prior_chance": Task(
            special.ndtr(-special.ndtri(0.01) / vague_sd) - 0.5,
            "Turn both limits into limits on the intercept, with the inverse of Φ.",
            0.005,
        ),
        "above": Task(
            above,
            "Your grid must cover all of the vague prior's negative side: the likelihood never dies there.",
            0.01,
            {"Put the prior with sd 1 first.": above[::-1]},
        ),
        "losses": Task(
            errors + price * exposure,
            "Both parts are in lesson 1: the standard error, and the chance that a yes is true.",
            2e-4,
            {"Use the standard error, not the variance.": errors**2 + price * exposure},
        ),
    }
