"""Week 1: a jar whose blue balls are unevenly numbered."""

import numpy as np

from rrbayes.course.task import Task, Week
from rrbayes.ordinal.device import Device


def build(rng: np.random.Generator) -> Week:
    g, second = rng.integers(55, 81) / 100, rng.integers(15, 26) / 100
    q, n = np.array([0.8 - second, second, 0.2]).round(2), int(rng.integers(700, 1500))
    device = Device.forced(g, shares=q)
    counts = rng.multinomial(n, rng.dirichlet([60, 25, 15]) @ device.matrix)
    heard = counts / n
    binomial = np.sqrt(heard[2] * (1 - heard[2]) / n)
    return {"g": g, "q": q, "counts": counts}, {
        "prevalence": Task(
            (heard - (1 - g) * q) / g,
            "Write the chance of each answer in terms of its prevalence, and solve for the prevalence.",
            mistakes={
                "Those are the shares heard. Take the forced answers out.": heard,
                "This jar's blue balls are not evenly numbered: use q.": (heard - (1 - g) / 3) / g,
            },
        ),
        "error": Task(
            binomial / g,
            "Start from the binomial variance of the share heard, not of the prevalence.",
            1e-4,
            {"That is the error of the share heard. What multiplies it in your estimator?": binomial},
        ),
        "epsilon": Task(
            device.epsilon,
            "Find the answer that is least often forced: it reveals the most.",
            mistakes={"That is the factor on the odds. Epsilon is its logarithm.": np.exp(device.epsilon)},
        ),
    }
