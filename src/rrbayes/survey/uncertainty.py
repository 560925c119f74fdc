"""Carrying the parameters' uncertainty to anything computed from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import special

from rrbayes.inference import weighted
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.inference.profile import Region
from rrbayes.inference.progress import track
from rrbayes.ordinal import search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import MIXTURE_SIZE, PROBIT, Link

MAX_DRAWS = 70_000
STEP = 1e-3
"""Of the delta method's differences, in standard errors."""
CHUNK_CELLS = 2_000_000
EMPTY = 1e-6
IMPRECISE = 0.1
"""A probability's standard error, over its distance from 0 or 1."""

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
    """With every cut, even one that is fixed."""
    link: Link
    counts: np.ndarray
    """How many respondents each row of the data has in an average."""
    weights: np.ndarray | None = None
    """Of posterior draws."""
    region: Region | None = None
    """Of a maximum on a boundary."""
    source_size: float = np.inf
    """The effective size of the draws that these were resampled from."""
    influence: np.ndarray | None = None
    """The estimates' own, under a sampling design."""
    profiler: Region | None = None
    """If given, an imprecise probability gets a profile interval even where it has a standard error."""

    @classmethod
    def of(cls, estimates: Posterior | Maximum, data: Responses) -> Uncertainty:
        if isinstance(estimates, Posterior):
            every = cls._at(
                data,
                data.split(estimates.parameters),
                weights=estimates.weights,
                influence=estimates.influence,
            )
            return every if every.sets <= MAX_DRAWS else every.resampled(MAX_DRAWS)
        point, root = estimates.parameters.point[:, None], STEP * estimates.parameters.root
        usual = data.split(np.hstack([point, point + root, point - root]))
        return cls._at(data, usual, region=estimates.region, influence=estimates.influence)

    @property
    def sets(self) -> int:
        return self.usual.cuts.shape[1]

    @property
    def has_groups(self) -> bool:
        return len(self.usual.group_sd) > 0

    @property
    def df(self) -> float:
        return self.data.clusters.df if self.data.clusters else np.inf

    def resampled(self, size: int, along: np.ndarray | None = None) -> Uncertainty:
        """So many equally weighted draws, spread evenly `along` a figure. A maximum stays as it is."""
        if self.weights is None:
            return self
        # Shuffled first, as a regular stride through quasi-random points would pick one corner of them.
        order = np.random.default_rng(0).permutation(self.sets) if along is None else np.argsort(along)
        usual = self.usual.columns(order[weighted.resample(self.weights[order], size)])
        return replace(self, usual=usual, weights=np.full(size, 1 / size), source_size=self._effective_size)

    def centre(self) -> Uncertainty:
        """One typical set of values."""
        return self._centre

    @cached_property
    def _centre(self) -> Uncertainty:
        few = self.usual.columns([0]) if self.weights is None else self.resampled(1000).usual
        typical = Blocks(
            *(np.median(block, axis=1, keepdims=True) if len(block) else block[:, :1] for block in few)
        )
        return Uncertainty(self.data, typical, self.link, self.counts)

    def over_groups(self, compute: Computation, is_density: bool = False) -> np.ndarray:
        """The average, over all the groups there could be, of probabilities or densities in one group.

        The latent error is a mixture of normal ones, and each plus a group's intercept is normal again.
        """
        if not self.has_groups:
            return compute(self)
        shares, sds = self.link.normal_mixture
        shrinking = 1 / np.hypot(sds[:, None], self.usual.group_sd)
        usual = Blocks(*(np.tile(block, len(sds)) * shrinking.ravel() for block in self.usual))
        values = compute(replace(self, usual=usual._replace(group_sd=usual.group_sd[:0]), link=PROBIT))
        factors = shares[:, None] * (shrinking if is_density else 1)
        return (values.reshape(*values.shape[:-1], *shrinking.shape) * factors).sum(axis=-2)

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """Indexed by row, true category and set of values."""
        return self.over_groups(
            lambda at: at.link.probabilities(x @ at.usual.slopes, at.usual.cuts.T).swapaxes(1, 2)
        )

    def chunks(self, rows: int, description: str) -> Iterable[slice]:
        """Runs of rows that are short enough to hold `probabilities` for."""
        cells = self.sets * self.data.categories * (MIXTURE_SIZE if self.has_groups else 1)
        size = max(1, CHUNK_CELLS // (cells + self.data.covariates))
        return track([slice(first, first + size) for first in range(0, rows, size)], description)

    def standard_errors(self, values: np.ndarray) -> np.ndarray:
        """At a maximum, by the delta method, of what was computed at each set of values."""
        ahead, behind = np.split(values[..., 1:], 2, axis=-1)
        return np.linalg.norm((ahead - behind) / (2 * STEP), axis=-1)

    def describe(self, compute: Computation, probability: bool = False) -> np.ndarray:
        """Replace the last axis of what is computed by the estimate, sd, lower and upper end."""
        values = compute(self)
        if self.weights is not None:
            found = weighted.describe(values.reshape(-1, values.shape[-1]), self.weights)
            return np.stack([found[name] for name in ("mean", "sd", "lower", "upper")], -1).reshape(
                *values.shape[:-1], 4
            )
        estimate, sd = values[..., 0], self.standard_errors(values)
        table = np.stack([estimate, sd, *self.wald_interval(estimate, sd, probability)], axis=-1)
        if region := self.region or self.profiler:
            nearest, bound = np.minimum(estimate, 1 - estimate), np.zeros(estimate.shape, bool)
            if self.region:
                change = compute(self._searched(region.inner[:, None]))[..., 0] - estimate
                bound = region.depends(change, sd) | (probability & (nearest < EMPTY))
            rough = bool(probability and self.profiler) & (sd > IMPRECISE * nearest)
            places = [*map(tuple, np.argwhere(bound | rough))]
            for place in track(places, "Profiling"):
                if self.data.categories == 2 and place[-1] and (mirror := (*place[:-1], 0)) in places:
                    ends = probability - table[mirror][:1:-1]
                else:
                    ends = region.interval(partial(self._one, compute, place))
                table[place][2:] = ends
            if probability:  # a search stops just short of the boundary
                table = np.where(np.minimum(table, 1 - table) < EMPTY, table.round(), table)
            table[bound, 1] = np.nan
        return table

    def wald_interval(
        self, estimate: np.ndarray, sd: np.ndarray, probability: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """A probability's is taken on the logit scale."""
        reach = weighted.wald_multiple(self.df) * sd
        if not probability:
            return estimate - reach, estimate + reach
        inside = estimate.clip(1e-12, 1 - 1e-12)
        centre, reach = special.logit(inside), reach / (inside * (1 - inside))
        lower, upper = special.expit(centre - reach), special.expit(centre + reach)
        return np.minimum(lower, estimate), np.maximum(upper, estimate)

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

    @classmethod
    def _at(cls, data: Responses, usual: Blocks, **rest: Any) -> Uncertainty:
        return cls(data, usual._replace(cuts=data.every_cut(usual)), data.link, data.weights, **rest)

    def _searched(self, points: np.ndarray) -> Uncertainty:
        return self._at(self.data, self.data.unwhitened(search.unpack(points, self.data)))

    def _one(self, compute: Computation, place: tuple[int, ...], points: np.ndarray) -> np.ndarray:
        return compute(self._searched(points))[place]
