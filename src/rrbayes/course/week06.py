"""Week 6: reading a prior, and its shrinkage."""

import numpy as np
from scipy import stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week


def build(rng: np.random.Generator) -> Week:
    error, precision, rate = rng.uniform([0.6, 2, 1.6], [1, 6, 3]).round(2)
    estimate, grid = round(error * rng.uniform(2, 3), 2), np.linspace(-15, 20, 14_000)

    def mean(log_prior: np.ndarray, estimate: float = estimate) -> float:
        return grid @ grids.masses(stats.norm.logpdf(estimate, grid, error) + log_prior)

    normal, laplace = -0.5 * precision * grid**2, -rate * np.abs(grid)
    priors = normal, laplace, stats.cauchy.logpdf(grid, scale=0.5)
    return {"estimate": estimate, "error": error, "precision": precision, "rate": rate}, {
        "normal": Task(
            mean(normal),
            "Weigh the estimate and the prior's mean by their precisions.",
            0.005,
            {
                "JAGS's second argument is a precision, not a standard deviation.": mean(
                    normal / precision**3
                ),
                "JAGS's second argument is a precision, not a variance.": mean(normal / precision**2),
            },
        ),
        "laplace": Task(
            mean(laplace),
            "Use a grid that reaches well past both zero and the estimate.",
            0.005,
            {"You have used the rate as a scale. SciPy's scale is its reciprocal.": mean(laplace / rate**2)},
        ),
        "far": Task(
            [10 - mean(prior, 10) for prior in priors],
            "Shrinkage is the estimate minus the posterior mean. Does your grid reach far beyond 10?",
            0.01,
            {"Those are the posterior means. Subtract each from 10.": [mean(prior, 10) for prior in priors]},
        ),
    }
