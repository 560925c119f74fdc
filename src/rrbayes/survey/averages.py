"""Averages over the respondents, at every set of parameter values.

Posterior draws are many, and are done in float32. The delta method's small differences need float64.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rrbayes.inference import distinct
from rrbayes.ordinal import average_kernel
from rrbayes.survey.uncertainty import Uncertainty

ROWS_FOR_EVERY_DRAW, BANDS = 1200, 300
WORTH_MERGING = 200

type Sum = Callable[[Uncertainty, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Rows:
    """Respondents to average over, each with a weight and any `factors` to multiply by."""

    x: np.ndarray
    shares: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, counts: np.ndarray, factors: np.ndarray | None = None) -> Rows:
        kept, factors = counts > 0, np.ones((len(x), 1)) if factors is None else factors
        if not kept.all():
            x, counts, factors = x[kept], counts[kept], factors[kept]
        if len(x) > WORTH_MERGING and (found := distinct.kinds(np.hstack([x, factors]), most=0.9)):
            x, counts, factors = x[found[0]], np.bincount(found[1], counts), factors[found[0]]
        return cls(x, counts / counts.sum(), factors)

    def probabilities(self, at: Uncertainty, shift: np.ndarray | None = None) -> np.ndarray:
        """The mean probability, by true category and set of values. `shift` is added to every row."""
        return self._mean(_probabilities, at, shift)

    def densities(self, at: Uncertainty) -> np.ndarray:
        """The mean latent density times each factor: by cut, factor and set of values."""
        return self._mean(_densities, at, None)

    def _mean(self, in_one_group: Sum, at: Uncertainty, shift: np.ndarray | None) -> np.ndarray:
        def total(at: Uncertainty, rows: Rows) -> np.ndarray:
            if shift is not None:
                at = replace(at, usual=at.usual._replace(cuts=at.usual.cuts - shift @ at.usual.slopes))
            weights = rows.shares[:, None] * rows.factors
            return at.over_groups(
                lambda each: in_one_group(each, rows.x, weights), in_one_group is _densities
            )

        if at.weights is None or len(self.x) <= ROWS_FOR_EVERY_DRAW:
            return total(at, self)
        # Every row counts at one typical draw, and stand-ins show how each other draw differs from it.
        centre = at.centre()
        if not self._stand_ins:
            self._stand_ins.append(self._paired(centre.usual.slopes[:, 0]))
        return total(centre, self) + total(at, self._stand_ins[0]) - total(centre, self._stand_ins[0])

    @cached_property
    def _stand_ins(self) -> list[Rows]:
        return []

    def _paired(self, slopes: np.ndarray) -> Rows:
        """Two rows for each narrow band of the score: a random member, and its mirror in the band's mean.

        They follow a change of the parameters exactly to first order, and without bias to the second.
        """
        order = np.argsort(self.x @ slopes)
        both, shares = np.hstack([self.x, self.factors])[order], self.shares[order]
        above = shares.cumsum()
        # Bands narrow towards both ends, where a rare category's members are.
        ends = above.searchsorted(np.sin(np.linspace(0, np.pi / 2, BANDS + 1)[:-1]) ** 2)
        firsts = np.unique(np.r_[ends, ends + 1][np.r_[ends >= 0, shares[ends] > 1 / BANDS]])
        firsts = firsts[firsts < len(shares)]
        sizes = np.add.reduceat(shares, firsts)
        means = np.add.reduceat(both * shares[:, None], firsts) / sizes[:, None]
        places = (above - shares)[firsts] + sizes * np.random.default_rng(0).uniform(0.001, 0.999, len(sizes))
        members = both[above.searchsorted(places)]
        x, factors = np.hsplit(np.vstack([members, 2 * means - members]), [len(slopes)])
        return Rows(x, np.tile(sizes / 2, 2), factors)


def _probabilities(at: Uncertainty, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if at.weights is not None:
        return _in_float32(average_kernel.probability_sums, at, x, weights[:, 0])
    sums = np.zeros((len(at.usual.cuts) + 1, at.sets))
    for rows in at.chunks(len(x), "Averaging"):
        sums += np.tensordot(weights[rows, 0], at.probabilities(x[rows]), 1)
    return sums


def _densities(at: Uncertainty, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if at.weights is not None:
        units = np.abs(weights).max(axis=0).clip(1e-300)  # which keep them within float32's range
        return _in_float32(average_kernel.density_sums, at, x, weights / units) * units[:, None]
    sums = np.zeros((len(at.usual.cuts), weights.shape[1], at.sets))
    for rows in at.chunks(len(x), "Averaging"):
        sums += weights[rows].T @ at.link.density(at.usual.cuts[:, None] - x[rows] @ at.usual.slopes)
    return sums


def _in_float32(
    sums: Callable[..., np.ndarray], at: Uncertainty, x: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Standardized, as float32 has few digits."""
    basis, usual = at.data.basis, at.usual
    blocks = (
        (x - basis.centre) / basis.scale,
        weights,
        np.concatenate([usual.slopes * basis.scale[:, None], usual.cuts - basis.centre @ usual.slopes]),
    )
    return sums(*(np.ascontiguousarray(each, np.float32) for each in blocks), at.link.is_logit).astype(float)
