"""Carrying the parameters' uncertainty to anything computed from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from rrbayes.inference import weighted
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.inference.profile import Region
from rrbayes.inference.progress import track
from rrbayes.inference.weighted import WALD_MULTIPLE
from rrbayes.ordinal import search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses

MAX_DRAWS = 70_000
STEP = 1e-3
"""Of the delta method's differences, in standard errors."""
CHUNK_CELLS = 2_000_000
EMPTY = 1e-6

type Computation = Callable[[Uncertainty], np.ndarray]
"""Any array of quantities, whose last axes are the true categories and the sets of parameter values."""


@dataclass(frozen=True)
class Uncertainty:
    """Parameter values on the usual scale, one set per column, at which to compute a quantity.

    They are posterior draws; or the maximum, then a step forward along each axis of its covariance,
    then a step back along each.
    """

    data: Responses
    usual: Blocks
    weights: np.ndarray | None = None
    """Of posterior draws."""
    region: Region | None = None
    """Of a maximum on a boundary."""
    source_size: float = np.inf
    """The effective size of the draws that these were resampled from."""

    @classmethod
    def of(cls, estimates: Posterior | Maximum, data: Responses) -> "Uncertainty":
        if isinstance(estimates, Posterior):
            every = cls(data, data.split(estimates.parameters), estimates.weights)
            return every if len(estimates.weights) <= MAX_DRAWS else every.resampled(MAX_DRAWS)
        point, root = estimates.parameters.point[:, None], STEP * estimates.parameters.root
        return cls(data, data.split(np.hstack([point, point + root, point - root])), region=estimates.region)

    @property
    def cuts(self) -> np.ndarray:
        return self.data.every_cut(self.usual)

    def resampled(self, size: int) -> "Uncertainty":
        """So many equally weighted draws. A maximum stays as it is."""
        if self.weights is None:
            return self
        # Shuffled first, as a regular stride through quasi-random points would pick one corner of them.
        order = np.random.default_rng(0).permutation(len(self.weights))
        chosen = order[weighted.resample(self.weights[order], size)]
        weights = np.full(size, 1 / size)
        return Uncertainty(self.data, self.usual.columns(chosen), weights, source_size=self._effective_size)

    def centre(self) -> "Uncertainty":
        """One typical set of values."""
        few = self.resampled(1000).usual.stacked()
        typical = few[:, :1] if self.weights is None else np.median(few, axis=1, keepdims=True)
        return Uncertainty(self.data, self.data.split(typical))

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """Indexed by row, set of values and true category."""
        return self.data.link.probabilities(x @ self.usual.slopes, self.cuts.T)

    def chunks(self, rows: int, description: str) -> Iterable[slice]:
        """Runs of rows that are short enough to hold `probabilities` for."""
        size = max(1, CHUNK_CELLS // (self.cuts.shape[1] * (len(self.cuts) + 1) + len(self.usual.slopes)))
        return track([slice(first, first + size) for first in range(0, rows, size)], description)

    def describe(self, compute: Computation, probability: bool = False) -> np.ndarray:
        """Replace the last axis of what is computed by the estimate, sd, lower and upper end."""
        values = compute(self)
        if self.weights is not None:
            found = weighted.describe(values.reshape(-1, values.shape[-1]), self.weights)
            return np.stack([found[name] for name in ("mean", "sd", "lower", "upper")], -1).reshape(
                *values.shape[:-1], 4
            )
        estimate, (ahead, behind) = values[..., 0], np.split(values[..., 1:], 2, axis=-1)
        sd = np.linalg.norm((ahead - behind) / (2 * STEP), axis=-1)
        table = np.stack([estimate, sd, *wald_interval(estimate, sd, probability)], axis=-1)
        if self.region:
            change = compute(self._at(self.region.inner[:, None]))[..., 0] - estimate
            empty = probability & (np.minimum(estimate, 1 - estimate) < EMPTY)
            places = [*map(tuple, np.argwhere(self.region.depends(change, sd) | empty))]
            for place in track(places, "Profiling"):
                if self.data.categories == 2 and place[-1] and (mirror := (*place[:-1], 0)) in places:
                    ends = probability - table[mirror][:1:-1]
                else:
                    ends = self.region.interval(partial(self._one, compute, place))
                table[place][1:] = np.nan, *ends
            if probability:  # a search stops just short of the boundary
                table = np.where(np.minimum(table, 1 - table) < EMPTY, table.round(), table)
        return table

    def is_undecided(self, table: np.ndarray) -> np.ndarray:
        """For each row of a described `table`: whether other draws could move an end across zero."""
        if self.weights is None:
            return np.zeros(table.shape[:-1], bool)
        # The standard error of a normal sample's 2.5% quantile is 2.7 times that of its mean.
        error = 2.7 * table[..., 1] / np.sqrt(self._effective_size)
        return np.abs(table[..., 2:]).min(axis=-1) < 3 * error

    @property
    def _effective_size(self) -> float:
        return np.inf if self.weights is None else 1 / (self.weights @ self.weights + 1 / self.source_size)

    def _at(self, points: np.ndarray) -> "Uncertainty":
        return Uncertainty(self.data, self.data.unwhitened(search.unpack(points, self.data)))

    def _one(self, compute: Computation, place: tuple[int, ...], points: np.ndarray) -> np.ndarray:
        return compute(self._at(points))[place]


def wald_interval(estimate: np.ndarray, sd: np.ndarray, probability: bool) -> tuple[np.ndarray, np.ndarray]:
    """A probability's is taken on the logit scale."""
    if not probability:
        return estimate - WALD_MULTIPLE * sd, estimate + WALD_MULTIPLE * sd
    inside = estimate.clip(1e-12, 1 - 1e-12)
    centre, reach = special.logit(inside), WALD_MULTIPLE * sd / (inside * (1 - inside))
    return np.minimum(special.expit(centre - reach), estimate), np.maximum(
        special.expit(centre + reach), estimate
    )
