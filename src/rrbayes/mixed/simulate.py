"""Simulated groups with a binary covariate and a binary outcome."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import special

type Effects = Literal["normal", "exponential", "uncentred_exponential"]


class Members(NamedTuple):
    group: np.ndarray
    effect: np.ndarray
    x: np.ndarray
    y: np.ndarray


def simulate(
    groups: int,
    size: int,
    intercept: float,
    slope: float,
    sigma: float,
    effects: Effects,
    rng: np.random.Generator,
) -> Members:
    if effects == "normal":
        standard = rng.standard_normal(groups)
    else:
        standard = rng.standard_exponential(groups) - (effects == "exponential")
    group = np.repeat(np.arange(groups), size)
    effect = sigma * standard[group]
    x = rng.integers(2, size=len(group))
    y = rng.random(len(group)) < special.expit(intercept + slope * x + effect)
    return Members(group, effect, x, y.astype(int))
