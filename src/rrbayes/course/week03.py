"""Week 3: the latent scale."""

import numpy as np

from rrbayes.course.task import Task, Week
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.link import PROBIT


def build(rng: np.random.Generator) -> Week:
    intercept, slope, sigma = rng.uniform([1, 0.03, 1.4], [3, 0.08, 2.5]).round(3)
    cuts = (intercept + 40 * slope + sigma * np.cumsum(rng.uniform([-1, 0.5, 0.6], [-0.3, 0.9, 1]))).round(2)
    age, g = int(rng.integers(20, 61)), rng.integers(60, 81) / 100
    mean, stretch = np.array([intercept + slope * age]), 2 / (cuts[-1] - cuts[0])
    truths, unscaled = PROBIT.probabilities(mean / sigma, cuts / sigma), PROBIT.probabilities(mean, cuts)
    return {"intercept": intercept, "slope": slope, "sigma": sigma, "cuts": cuts, "age": age, "g": g}, {
        "answers": Task(
            truths @ Device.forced(g, 4).matrix,
            "Take differences of the cumulative probabilities, and then put them through the jar.",
            mistakes={
                "Those are the true categories' chances. Now apply the jar.": truths,
                "Divide each distance from a threshold by sigma.": unscaled @ Device.forced(g, 4).matrix,
            },
        ),
        "usual": Task(
            np.r_[slope, cuts - intercept] / sigma,
            "Shift the axis until the intercept is 0, and then divide by sigma. A slope is not shifted.",
            2e-4,
            {"The thresholds must move with the intercept.": np.r_[slope, cuts] / sigma},
        ),
        "anchored": Task(
            [1.5 + stretch * (intercept - cuts[0]), stretch * slope, stretch * sigma],
            "Find the straight line that takes the outer thresholds to the anchors, and apply it.",
            2e-4,
            {
                "The intercept is a place on the axis, so it is shifted as well as stretched.": stretch
                * np.array([intercept, slope, sigma])
            },
        ),
    }
