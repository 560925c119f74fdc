"""One data set, and its likelihood in float64."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rrbayes.inference import distinct
from rrbayes.inference.basis import Basis, moments
from rrbayes.inference.layout import Layout
from rrbayes.inference.newton import Derivatives
from rrbayes.inference.sandwich import Clusters
from rrbayes.ordinal import independent, intercepts, scores
from rrbayes.ordinal.blocks import Blocks, layout_of
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.groups import OWN, Groups, Rows, counted
from rrbayes.ordinal.link import PROBIT, Link

FARTHEST_SD = 2000.0
"""Of the groups, in standard deviations of the latent error. Nodes multiply with it, so searches stop."""
WORTH_MERGING = 200
_NO_LEVELS = np.empty(0)


@dataclass(frozen=True)
class Responses:
    """One data set, as the likelihood sees it."""

    x: np.ndarray
    chances: np.ndarray
    """For each row, the probability of its answer under each true category."""
    weights: np.ndarray
    link: Link = PROBIT
    groups: np.ndarray | None = None
    """Each row's group, numbered from 0. The rows of a group share a normal random intercept."""
    through_origin: bool = False
    """A binary model with no intercept: its cut is 0, and no parameter."""
    evaded: np.ndarray | None = None
    """As `chances`, for a respondent who evades. The share who do is then a parameter."""
    clusters: Clusters | None = None
    """Of a sampling design. The `weights` are then its own, scaled to a mean of 1, and not counts."""
    devices: tuple[Device, ...] = ()
    """Those that gave `chances` and `evaded`, for questions about the answers that were not given."""

    @classmethod
    def through(
        cls, device: Device, answers: np.ndarray, evaders: str | None = None, **fields: Any
    ) -> Responses:
        devices = (device, device.evaded(evaders)) if evaders else (device,)
        evaded = devices[-1].chances(answers) if evaders else None
        return cls(chances=device.chances(answers), evaded=evaded, devices=devices, **fields)

    def __deepcopy__(self, memo: object) -> Responses:
        """Nothing changes one, and a study copies its data for every fit."""
        return self

    @property
    def categories(self) -> int:
        return self.chances.shape[1]

    @property
    def covariates(self) -> int:
        return self.x.shape[1]

    @cached_property
    def layout(self) -> Layout:
        cuts = self.categories - 1 - self.through_origin
        return layout_of(self.covariates, cuts, int(self.groups is not None), int(self.evaded is not None))

    def split(self, values: np.ndarray) -> Blocks:
        """Views of one vector of parameters, or of a column for each."""
        slopes, cuts, group_sd, evasion = self.layout.places.values()
        return Blocks(values[slopes], values[cuts], values[group_sd], values[evasion])

    def every_cut(self, parameters: Blocks) -> np.ndarray:
        return np.zeros_like(parameters.slopes[:1]) if self.through_origin else parameters.cuts

    def unwhitened(self, whitened: Blocks) -> Blocks:
        """The parameters on the usual scale."""
        slopes = self.basis.to_slopes @ whitened.slopes
        return Blocks(slopes, whitened.cuts + self.basis.centre @ slopes, whitened.group_sd, whitened.evasion)

    def rewhitened(self, usual: Blocks) -> Blocks:
        """The inverse of `unwhitened`."""
        slopes = np.linalg.solve(self.basis.to_slopes, usual.slopes)
        return Blocks(slopes, usual.cuts - self.basis.centre @ usual.slopes, usual.group_sd, usual.evasion)

    @cached_property
    def to_usual(self) -> Blocks:
        """`unwhitened`, as a matrix for each block."""
        return self.unwhitened(self.split(np.eye(self.layout.size)))

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return moments(self.x, self.weights)

    @cached_property
    def packed(self) -> Groups:
        assert self.groups is not None
        return Groups.of(self.whitened, self.chances, self.weights, self.groups, self.link, self.is_direct)

    @cached_property
    def pooled(self) -> Responses:
        """The same answers, with the groups ignored."""
        if self.groups is None:
            return self
        groups = self.packed  # whose merged rows are fewer
        rows, weights = groups.originals, counted(groups.rows, groups.copies)
        x, chances = self.x.take(rows, axis=0), groups.rows.chances[OWN]
        pooled = self._in_same_basis(x=x, chances=chances, weights=weights, groups=None)
        vars(pooled)["whitened"] = groups.rows.x
        return pooled

    @cached_property
    def merged(self) -> Responses:
        """The same likelihood from one row of each kind, where factors make that much cheaper."""
        if self.groups is not None or self.clusters or len(self.x) < WORTH_MERGING:
            return self
        columns = [self.x, self.chances, *([] if self.evaded is None else [self.evaded])]
        if not (found := distinct.kinds(np.hstack(columns), most=0.4)):
            return self
        first, codes = found
        rows = {name: each[first] for name, each in zip(("x", "chances", "evaded"), columns, strict=False)}
        return self._in_same_basis(**rows, weights=np.bincount(codes, self.weights), devices=())

    def thinned(self, counts: np.ndarray) -> Responses:
        """So many of each row's answers, in their groups."""
        assert self.groups is not None
        rows = np.flatnonzero(counts)
        x, groups = self.x[rows], np.unique(self.groups[rows], return_inverse=True)[1]
        return self._in_same_basis(x=x, chances=self.chances[rows], weights=counts[rows] * 1.0, groups=groups)

    def tempered(self, inflation: float) -> Responses:
        """With less information by this factor, in place of a sampling design."""
        return self._in_same_basis(weights=self.weights / inflation, clusters=None)

    def chances_given(self, evasion: np.ndarray) -> np.ndarray:
        return scores.mixed((self.chances, self.evaded), evasion)

    def _in_same_basis(self, **changes: Any) -> Responses:
        other = replace(self, **changes)
        vars(other)["basis"] = self.basis  # as `cached_property` would keep it
        return other

    @cached_property
    def is_direct(self) -> bool:
        """Whether each answer names its category, which makes the log likelihood concave."""
        return self.evaded is None and np.count_nonzero(self.chances) == len(self.chances)

    @cached_property
    def basis(self) -> Basis:
        if self.through_origin:  # with no intercept to absorb a shift, the centre must be 0
            return Basis.of(np.vstack([self.x, -self.x]), np.tile(self.weights, 2))
        return Basis.of(self.x, self.weights)

    @cached_property
    def whitened(self) -> np.ndarray:
        return self.basis.whiten(self.x)

    @cached_property
    def _by_answer(self) -> np.ndarray:
        return self.chances.argmax(axis=1).astype(np.int8).argsort(kind="stable")

    @cached_property
    def floor(self) -> float:
        """No obedient answer is less likely than this, whatever the parameters."""
        return float(self.chances.min())

    @cached_property
    def rough_shares(self) -> np.ndarray:
        """The true categories' shares after a few steps of EM, kept above zero. For starting points."""
        shares = np.full(self.categories, 1 / self.categories)
        for _ in range(1 if self.is_direct else 3):
            shares = shares * ((self.weights / (self.chances @ shares)) @ self.chances) + 0.5
            shares /= shares.sum()
        return shares

    @cached_property
    def middle_cut(self) -> int:
        """The index of the cut that splits the respondents most evenly."""
        return int(np.abs(self.rough_shares.cumsum()[:-1] - 0.5).argmin()) if self.categories > 2 else 0

    def log_likelihood(self, whitened: Blocks, derivatives: bool = False) -> Derivatives:
        """Derivatives are in the order of `layout`."""
        slopes, cuts = np.ascontiguousarray(whitened.slopes), np.ascontiguousarray(self.every_cut(whitened))
        if self.groups is None:
            rows = self.whitened, self.chances_given(whitened.evasion), self.weights, self._by_answer
            found = independent.log_likelihood(*rows, slopes, cuts, self.link.is_logit, derivatives)
            if derivatives and self.evaded is not None:
                found = self.scores(whitened).with_evasion(found, self.whitened, self.weights)
        elif abs(sd := whitened.group_sd[0]) < FARTHEST_SD * self.link.noise_sd:
            found = intercepts.log_likelihood(
                self.packed.rows, self.packed.copies, slopes, cuts, sd, derivatives
            )
        else:
            return -np.inf, np.zeros(self.layout.size), -np.eye(self.layout.size)
        if not self.through_origin:
            return found
        free = np.delete(np.arange(len(found[1])), self.layout["cuts"].start)
        return found[0], found[1][free], found[2][np.ix_(free, free)]

    def scores(self, whitened: Blocks) -> scores.Scores:
        """Of each row of a model without groups."""
        return scores.of((self.chances, self.evaded), self.whitened, whitened, self.link)

    def intercepts_given(
        self,
        whitened: Blocks,
        levels: np.ndarray = _NO_LEVELS,
        with_modes: bool = False,
        rows: Rows | None = None,
    ) -> intercepts.Conditional:
        """Of the distinct groups, or those in `rows`, under one set of parameters."""
        slopes, cuts = np.ascontiguousarray(whitened.slopes), np.ascontiguousarray(self.every_cut(whitened))
        return intercepts.conditional(
            rows or self.packed.rows, slopes, cuts, whitened.group_sd[0], levels, with_modes
        )
