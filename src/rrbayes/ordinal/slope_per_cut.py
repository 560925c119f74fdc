"""The wider model in which some covariates have a slope for each cut, to test the one slope against.

Its cuts differ by row, and must stay in order in every row. A barrier that is lowered step by step holds
them so, as the maximum often ties two of them.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rrbayes.inference import newton
from rrbayes.ordinal import scores, search
from rrbayes.ordinal.likelihood import Responses

BARRIERS = (1.0, 1e-2, 1e-4, 1e-6)
RIDGE = 1e-3
"""Times the barrier. It holds back a cut that would run away."""


@dataclass(frozen=True)
class SlopePerCut:
    """A point holds the other covariates' slopes, then for each cut its place and its own slopes."""

    data: Responses
    freed: np.ndarray
    """Marks the covariates."""

    @property
    def extra(self) -> int:
        return int(self.freed.sum()) * (self.data.categories - 2)

    def maximum(self) -> newton.Peak:
        slopes, cuts, *_ = search.unpack(search.penalized_peak(self._reordered).point, self._reordered)
        own, shared = np.split(slopes, [self.freed.sum()])
        point = np.concatenate([shared, np.column_stack([cuts, np.tile(-own, (len(cuts), 1))]).ravel()])
        for barrier in BARRIERS:
            peak = newton.maximize(partial(self._objective, barrier), point, barrier / 100)
            point = peak.point
        return peak._replace(value=self._objective(0, point)[0])

    def differences(self) -> np.ndarray:
        """The matrix that takes a point to the differences between neighbouring cuts' own slopes."""
        shared, own = self._columns
        steps = np.kron(np.diff(np.eye(self.data.categories - 1), axis=0), np.eye(own.shape[1])[1:])
        return np.hstack([np.zeros((len(steps), shared.shape[1])), steps])

    def scores(self, point: np.ndarray) -> np.ndarray:
        """Of each row, unweighted."""
        return self._by_parameter(
            scores.by_row(self.data.chances, self._cuts(point), self.data.link.is_logit)[1]
        )

    @cached_property
    def _reordered(self) -> Responses:
        """Whitening mixes each covariate with those before it, so the freed ones go first."""
        return replace(self.data, x=self.data.x.take(np.argsort(~self.freed, kind="stable"), axis=1))

    @cached_property
    def _columns(self) -> tuple[np.ndarray, np.ndarray]:
        own, shared = np.hsplit(self._reordered.whitened, [self.freed.sum()])
        return shared, np.column_stack([np.ones(len(own)), own])

    def _cuts(self, point: np.ndarray) -> np.ndarray:
        shared, own = self._columns
        slopes, by_cut = np.split(point, [shared.shape[1]])
        return own @ by_cut.reshape(-1, own.shape[1]).T - (shared @ slopes)[:, None]

    def _by_parameter(self, by_cut: np.ndarray) -> np.ndarray:
        shared, own = self._columns
        each = (by_cut[:, :, None] * own[:, None]).reshape(len(own), -1)
        return np.hstack([shared * -by_cut.sum(axis=1, keepdims=True), each])

    def _objective(self, barrier: float, point: np.ndarray) -> newton.Derivatives:
        (shared, own), weights, cuts = self._columns, self.data.weights, self._cuts(point)
        gaps, push = np.diff(cuts), barrier * weights / weights.sum()
        if gaps.min() <= 0:
            return -np.inf, point, np.eye(len(point))
        log_chance, first, second = scores.by_row(self.data.chances, cuts, self.data.link.is_logit)
        by_row = self._by_parameter(first)
        value = weights @ log_chance + push @ np.log(gaps).sum(axis=1) - RIDGE * barrier * point @ point / 2
        gradient = weights @ by_row - RIDGE * barrier * point
        hessian = -(by_row.T * weights) @ by_row - RIDGE * barrier * np.eye(len(point))
        slopes, *places = np.split(np.arange(len(point)), range(shared.shape[1], len(point), own.shape[1]))
        one, gap = np.hstack([-shared, own]), np.hstack([-own, own])
        for j, place in enumerate(places):
            both = np.r_[slopes, place]
            hessian[np.ix_(both, both)] += (one.T * (weights * second[:, j])) @ one
            if j:
                both = np.r_[places[j - 1], place]
                gradient[both] += push / gaps[:, j - 1] @ gap
                hessian[np.ix_(both, both)] -= (gap.T * (push / gaps[:, j - 1] ** 2)) @ gap
        return value, gradient, hessian
