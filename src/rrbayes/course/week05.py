"""Week 5: the workflow, in PyMC."""

import numpy as np
from scipy import special, stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week, from_trace


def build(rng: np.random.Generator) -> Week:
    g, n, prior_sd = rng.integers(65, 81) / 100, 400, rng.integers(10, 21) / 10
    x = rng.normal(size=n).round(2)
    y = rng.binomial(1, grids.yes(special.ndtr(rng.uniform(-0.6, 0) + rng.uniform(0.6, 1) * x), g))
    intercept, slope = (
        each[..., None] for each in np.meshgrid(np.linspace(-2.5, 1.5, 70), np.linspace(-0.5, 4, 70))
    )
    log_prior = -0.5 * (intercept**2 + slope**2) / prior_sd**2

    def posterior(g: float) -> tuple[np.ndarray, np.ndarray]:
        chances = grids.yes(special.ndtr(intercept + slope * x), g).clip(1e-12, 1 - 1e-12)
        return chances, grids.masses(
            stats.bernoulli.logpmf(y, chances).sum(axis=-1, keepdims=True) + log_prior
        )

    (chances, mass), low = posterior(g), x < -1
    exact, expected = grids.moments(slope, mass), chances[..., low].sum(axis=-1, keepdims=True)
    noise = ((chances * (1 - chances))[..., low] * mass).sum()
    mean, spread = grids.moments(expected, mass)
    return {"g": g, "prior_sd": prior_sd, "x": x, "y": y}, {
        "extreme": Task(
            2 * special.ndtr(special.ndtri(0.05) / (prior_sd * np.sqrt(2))),
            "Draw an intercept and a slope from the prior, and find the chance of a true yes at x = 1.",
            0.025,
            {
                "You have left out the slope. The person has x = 1.": 2
                * special.ndtr(special.ndtri(0.05) / prior_sd)
            },
        ),
        "trace": Task(
            exact,
            "The chains converged, but to another posterior. Check the link, the priors and the jar.",
            0.25 * exact[1],
            {"This is the posterior without the jar.": grids.moments(slope, posterior(1)[1])},
            from_trace("slope"),
        ),
        "counts": Task(
            [mean, np.sqrt(noise + spread**2)],
            "Simulate a whole survey from each draw, and count its yeses among those with x below −1.",
            0.4,
            {"Those are expected counts. A new survey also has its own chance variation.": [mean, spread]},
            lambda counts: [np.mean(counts), np.std(counts)],
        ),
    }
