"""Week 4: a Markov chain by hand."""

import numpy as np
from scipy import signal, special, stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Unusable, Week, converged


def build(rng: np.random.Generator) -> Week:
    g, n = rng.integers(60, 81) / 100, int(rng.integers(150, 300))
    yeses = int(n * grids.yes(rng.uniform(0.15, 0.35), g))
    grid, points = np.linspace(-12, 6, 6000), np.array([-4.0, -1.0, 0.5, 3.0])

    def log_density(a: np.ndarray, g: float = g, sd: float = 1.5) -> np.ndarray:
        return stats.binom.logpmf(yeses, n, grids.yes(special.expit(a), g)) - 0.5 * (a / sd) ** 2

    # The chains agree on each parameter far better than on the difference between the two.
    common = signal.lfilter([1], [1, -0.5], rng.normal(size=(3, 400, 1)), axis=1)
    chains = common + 0.1 * rng.normal(size=(3, 400, 2))
    chains[0, :, 0] += rng.uniform(0.15, 0.3)
    within, between = np.mean([np.cov(chain.T) for chain in chains], axis=0), np.cov(chains.mean(axis=1).T)
    squared = 399 / 400 + 4 / 3 * np.linalg.eigvals(np.linalg.solve(within, between)).real.max()
    exact = grids.moments(grid, grids.masses(log_density(grid)))
    return {"g": g, "n": n, "yeses": yeses, "chains": chains}, {
        "log_posterior": Task(
            np.diff(log_density(points)),
            "Add the log prior to the binomial log likelihood. Constants do not matter.",
            mistakes={
                "The likelihood must go through the jar.": np.diff(log_density(points, g=1)),
                "That is the likelihood alone. Add the log prior.": np.diff(log_density(points, sd=np.inf)),
            },
            read=lambda function: np.diff([float(function(point)) for point in points]),
        ),
        "draws": Task(
            exact,
            "The chains agree with each other, but not with the posterior. Check the acceptance rule.",
            0.25 * exact[1],
            read=_of_metropolis,
        ),
        "factor": Task(
            np.sqrt(squared),
            "Use the largest eigenvalue of the inverse of W times the covariance of the chains' means.",
            0.01,
            {"Take the square root, so that it is a factor on the scale.": squared},
        ),
    }


def _of_metropolis(chains: np.ndarray) -> np.ndarray:
    found = converged(chains)
    if np.diff(chains).all():
        raise Unusable("no draw repeats the one before. After a rejection, record the old point again.")
    return found
