"""Week 11: the mixed logit and its traps."""

import numpy as np
import pandas as pd
from scipy import special, stats

from rrbayes.course import grids
from rrbayes.course.task import Task, Week, from_trace


def build(rng: np.random.Generator) -> Week:
    nodes, heights = special.roots_hermitenorm(40)
    heights, (intercept, slope, sigma) = (
        heights / heights.sum(),
        rng.uniform([-1, 0.7, 1.2], [0, 1.3, 2.2]).round(2),
    )
    averaged = special.expit(intercept + np.array([[0], [slope]]) + sigma * nodes) @ heights

    x, place = np.arange(30) % 2, rng.choice(6, 2, replace=False)
    outcomes = rng.binomial(1, 0.6, (6, 30))
    outcomes[:, :4] = [0, 0, 1, 1]
    outcomes[place[0], x == 1], outcomes[place[1], x == 0] = 1, 0
    trials = [pd.DataFrame({"x": x, "y": each}) for each in outcomes]

    size = 6
    successes = rng.binomial(size, special.expit(rng.normal(0.3, 0.4, 12)))
    centre, spread = np.meshgrid(np.linspace(-3, 3.5, 80), (np.arange(120) + 0.5) / 20)
    chances = special.expit(centre[..., None] + spread[..., None] * nodes)
    by_count = np.log(stats.binom.pmf(np.arange(size + 1)[:, None, None, None], size, chances) @ heights)
    exact = grids.moments(
        spread, grids.masses(by_count[successes].sum(axis=0) - 0.5 * (centre**2 + spread**2) / 1.5**2)
    )
    given = {"intercept": intercept, "slope": slope, "sigma": sigma}
    return given | {"trials": trials, "size": size, "successes": successes}, {
        "population": Task(
            np.diff(special.logit(averaged)),
            "Average the probability over the groups' effects at each x, and only then take log odds.",
            0.01,
            {"That is the slope within one group. Average the probabilities, not the log odds.": slope},
        ),
        "separated": Task(np.sort(place), "Tabulate x against y, and look for any empty cell.", read=sorted),
        "trace": Task(
            exact,
            "The chains converged, but to another posterior. Check the two priors and the link.",
            0.25 * exact[1],
            read=from_trace("sigma"),
        ),
    }
