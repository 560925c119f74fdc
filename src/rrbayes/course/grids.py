"""Posteriors by brute force, for the checks to compare with."""

from typing import Any

import numpy as np
from scipy import special

SHARES = (np.arange(4000) + 0.5) / 4000


def yes(share: Any, g: Any) -> Any:
    """The chance of a yes, when forced answers are evenly split."""
    return g * share + (1 - g) / 2


def masses(log_density: np.ndarray) -> np.ndarray:
    return special.softmax(log_density)


def moments(values: Any, mass: np.ndarray) -> np.ndarray:
    """The mean and the sd."""
    mean = (values * mass).sum()
    return np.array([mean, np.sqrt(((values - mean) ** 2 * mass).sum())])


def median(values: np.ndarray, mass: np.ndarray) -> float:
    return float(np.interp(0.5, mass.cumsum() - mass / 2, values))
