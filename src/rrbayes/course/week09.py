"""Week 9: importance sampling."""

import numpy as np
from scipy import special, stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week


def build(rng: np.random.Generator) -> Week:
    g, n, centre = rng.integers(60, 76) / 100, int(rng.integers(60, 120)), round(rng.uniform(-0.9, -0.5), 2)
    yeses, scale = int(n * grids.yes(special.ndtr(centre - 0.3), g)), round(rng.uniform(0.35, 0.5), 2)
    proposal = stats.t(4, centre, scale)
    draws = proposal.rvs(2000, random_state=rng)
    shares = special.ndtr(draws)
    target = stats.binom.pmf(yeses, n, grids.yes(shares, g)) * stats.norm.pdf(draws, scale=3)
    ratios = target / proposal.pdf(draws)
    weights = ratios / ratios.sum()
    return {"g": g, "n": n, "yeses": yeses, "centre": centre, "scale": scale, "draws": draws}, {
        "weights": Task(
            weights,
            "Each is the prior times the likelihood, over the proposal's density. They must sum to 1.",
            1e-6,
            {
                "Divide by the proposal's density: the draws are already dense where it is high.": target
                / target.sum()
            },
        ),
        "size": Task(1 / (weights @ weights), "It is one over the sum of the squared normalized weights.", 1),
        "prevalence": Task(
            weights @ shares,
            "Transform each draw to a prevalence, and take the weighted mean.",
            2e-4,
            {
                "Transform first, and then average: the mean of Φ is not Φ of the mean.": special.ndtr(
                    weights @ draws
                ),
                "That is the proposal's mean. Use the weights.": shares.mean(),
            },
        ),
    }
