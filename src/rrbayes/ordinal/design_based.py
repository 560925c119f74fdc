"""Uncertainty under a sampling design.

The weighted likelihood finds the right centre, but its curvature is not the estimate's precision. That
comes from how much the clusters' scores differ within strata.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rrbayes.inference import newton, sandwich, weighted
from rrbayes.inference.estimates import Posterior
from rrbayes.inference.profile import Quantity
from rrbayes.inference.sandwich import Clusters
from rrbayes.ordinal import information, search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.coordinates import Coordinates
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.scales import Scale

LEAST_INFLATION = 0.01
"""A direct question in a census has no variance at all."""


@dataclass(frozen=True)
class Spread:
    """The total score about one set of parameters, along some `axes` among the whitened ones."""

    data: Responses
    whitened: Blocks
    axes: np.ndarray

    @classmethod
    def at(
        cls, data: Responses, to_whitened: Callable[[np.ndarray], Blocks], point: np.ndarray, axes: np.ndarray
    ) -> Spread:
        """From a point and axes in other coordinates."""
        whitened, jacobian = newton.linearized(lambda points: to_whitened(points).stacked(), point)
        return cls(data, data.split(whitened), jacobian @ axes)

    @property
    def clusters(self) -> Clusters:
        assert self.data.clusters
        return self.data.clusters

    @cached_property
    def deviations(self) -> np.ndarray:
        by_row = self.data.scores(self.whitened).by_parameter(self.data.whitened)
        return self.clusters.deviations(by_row * self.data.weights[:, None]) @ self.axes

    @cached_property
    def variance(self) -> np.ndarray:
        """A finite population removes the sampler's share of it, but not the device's."""
        variance, removed = self.deviations.T @ self.deviations, self.clusters.row_fractions
        if removed.any() and not self.data.is_direct:
            noise = information.device_noise(self.data, self.whitened, removed * self.data.weights**2)
            variance += self.axes.T @ noise @ self.axes
        return variance

    @cached_property
    def information(self) -> np.ndarray:
        return self.axes.T @ information.expected(self.data, self.whitened) @ self.axes

    def influence(self, bread: np.ndarray) -> np.ndarray:
        """Each cluster's deviation, as a change of the usual parameters."""
        return self.deviations @ bread @ (self.data.to_usual.stacked() @ self.axes).T


@dataclass(frozen=True)
class Inflation:
    """Design effects, with the allowance for few clusters. They are taken off any boundary."""

    data: Responses

    def typical(self) -> float:
        ratios = np.linalg.pinv(self._spread.information, hermitian=True) @ self._spread.variance
        return self._allowed(np.trace(ratios) / len(ratios))

    def __call__(self, quantity: Quantity) -> float:
        """Of one function of the search's coordinates."""
        spread, root = self._spread, newton.covariance_root(self._peak)
        gradient = newton.jacobian(quantity, self._peak.point) @ root
        along = np.linalg.pinv(spread.information, hermitian=True) @ gradient
        ratio = along @ spread.variance @ along / (along @ gradient)
        return self._allowed(ratio) if np.isfinite(ratio) else self.typical()

    def _allowed(self, ratio: float) -> float:
        return float(max(ratio, LEAST_INFLATION) * self._spread.clusters.allowance)

    @cached_property
    def _peak(self) -> newton.Peak:
        return search.penalized_peak(self.data)

    @cached_property
    def _spread(self) -> Spread:
        return at_peak(self.data, self._peak.point, newton.covariance_root(self._peak))


def at_peak(data: Responses, point: np.ndarray, axes: np.ndarray) -> Spread:
    return Spread.at(data, lambda points: search.unpack(points, data), point, axes)


def pseudo_posterior(sample: Callable[[Responses], Posterior], data: Responses, scale: Scale) -> Posterior:
    """The likelihood is first flattened by the typical design effect, which weighs the prior rightly and
    keeps a rare outcome's skew. The draws are then stretched by what each direction still lacks.
    """
    inflation, coordinates = Inflation(data).typical(), Coordinates(data)
    drawn = sample(data.tempered(inflation))
    points = coordinates.points(data.rewhitened(data.split(drawn.parameters)))
    found = weighted.describe(points, drawn.weights)
    centre, reach = found["median"][:, None], 5 * found["spread"][:, None]
    root = np.linalg.cholesky(
        np.atleast_2d(np.cov((points - centre).clip(-reach, reach), aweights=drawn.weights, ddof=0))
    )
    spread = Spread.at(data, lambda each: coordinates.parameters(each)[0], centre[:, 0], root)
    # Along these axes the draws have a variance of 1, of whose inverse the answers supply `shares`. The
    # prior supplies the rest, which no design changes.
    shares, axes = np.linalg.eigh(spread.information / inflation)
    prior, bread = (axes * (1 - shares).clip(0)) @ axes.T, (axes / shares.clip(1)) @ axes.T
    half = sandwich.square_root(bread)
    wanted = prior + half @ spread.variance @ half * spread.clusters.allowance / inflation**2
    stretch = root @ sandwich.square_root(wanted) @ np.linalg.inv(root)
    usual = data.unwhitened(coordinates.parameters(centre + stretch @ (points - centre))[0])
    terms, influence = scale.terms(usual), spread.influence(bread / inflation)
    statistics = weighted.describe(terms, drawn.weights)
    return replace(drawn, draws=terms, statistics=statistics, parameters=usual.stacked(), influence=influence)
