"""The variance of a total over a sample drawn in strata and clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rrbayes.inference import weighted


@dataclass(frozen=True)
class Clusters:
    """The whole design. A cluster with no row in the analysis still counts, with a total of zero."""

    codes: np.ndarray
    """Each row's cluster, numbered across the strata."""
    strata: np.ndarray
    """Each cluster's stratum."""
    fractions: np.ndarray
    """The share of each stratum's clusters that were sampled, or 0 for an endless population."""

    @cached_property
    def used(self) -> tuple[int, int]:
        """How many clusters and strata hold a row."""
        held = np.flatnonzero(np.bincount(self.codes))
        return len(held), len(np.unique(self.strata[held]))

    @property
    def df(self) -> float:
        """A census leaves only variance that is known."""
        return np.inf if (self.row_fractions == 1).all() else self.used[0] - self.used[1]

    @property
    def allowance(self) -> float:
        """The factor on a variance that makes a normal interval as long as Student's."""
        return (weighted.wald_multiple(self.df) / weighted.WALD_MULTIPLE) ** 2

    @cached_property
    def row_fractions(self) -> np.ndarray:
        return self.fractions[self.strata[self.codes]]

    def deviations(self, values: np.ndarray) -> np.ndarray:
        """D, with a row per cluster, such that D'D is the covariance of the totals of these columns."""
        totals = _summing(self.codes, len(self.strata)) @ values
        sizes = np.bincount(self.strata)
        means = _summing(self.strata, len(sizes)) @ totals / sizes[:, None]
        factors = np.sqrt((1 - self.fractions) * sizes / np.maximum(sizes - 1, 1))
        return (totals - means[self.strata]) * factors[self.strata, None]


def square_root(covariance: np.ndarray) -> np.ndarray:
    """The symmetric one. Few clusters make a covariance singular."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes * np.sqrt(variances.clip(0))) @ axes.T


def _summing(codes: np.ndarray, size: int) -> sparse.csc_array:
    return sparse.csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (size, len(codes)))
