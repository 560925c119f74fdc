"""The prior on standardized slopes, in standard deviations of the latent error, for any model.

A device puts a floor under the likelihood, so a wide prior is not harmless: huge slopes blame every answer
on the device, and have more volume than the data can overcome. By default, therefore, about one slope
may stand out, the others split a small total between them, and all grow together if the data call for it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from numbers import Real
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from scipy import special

from rrbayes import defaults
from rrbayes.defaults import Family
from rrbayes.inference.basis import Basis
from rrbayes.inference.newton import Objective, Peak, maximize, with_normal_prior
from rrbayes.inference.shared_scale import SharedScale

FAMILIES: tuple[Family, ...] = get_args(Family.__value__)
DF = {"student_t": 4.0, "cauchy": 1.0}

LONE_SCALE = 0.7
"""Of a slope that stands out. Each of p slopes does so with chance 1 / p."""
CROWD_SCALE = 0.45
"""The other slopes have this over the root of their number."""
MAX_GROWTH = 40.0
"""Both scales are multiplied by one Pareto variable of shape `growth_tail`, cut off here."""
FAMILY_WIDTH = {"normal": 1.0, "laplace": 0.75, "student_t": 0.75, "cauchy": 0.4}
"""Heavier tails get a narrower centre."""
SCALE_RANGE = (0.001, 1000.0)
RESCALING = 2.5
"""Of a narrower or a wider prior, to compare a fit with."""


@dataclass(frozen=True)
class SlopePrior:
    family: Any = defaults.PRIOR
    """One of `FAMILIES`, or a frozen SciPy distribution, which `scale` stretches about its median."""
    scale: float = LONE_SCALE
    adapts: bool = True
    """Whether the scales are the default's, with `scale` that of a slope that stands out; or all fixed."""

    @staticmethod
    def arguments(prior: Any, prior_scale: Any) -> dict[str, Any]:
        """The fields that a user's `prior` and `prior_scale` ask for."""
        if isinstance(prior, str) and prior in FAMILIES:
            if prior_scale is None:
                return {"family": prior}
            number = isinstance(prior_scale, Real) and not isinstance(prior_scale, bool)
            if not (number and SCALE_RANGE[0] <= float(prior_scale) <= SCALE_RANGE[1]):
                raise ValueError(
                    f"prior_scale is {prior_scale!r}, but must be a number from {SCALE_RANGE[0]:g} to "
                    f"{SCALE_RANGE[1]:g}, in standard deviations of the latent error, or None."
                )
            return {"family": prior, "scale": float(prior_scale), "adapts": False}
        if not (hasattr(getattr(prior, "dist", None), "pdf") and hasattr(prior, "ppf")):
            raise ValueError(
                f"prior is {prior!r:.80}, but must be one of {', '.join(map(repr, FAMILIES))}, or a frozen "
                "continuous SciPy distribution such as scipy.stats.norm(0, 1)."
            )
        if prior_scale is not None:
            raise ValueError("prior_scale is for a named family: give a SciPy distribution its own scale.")
        if np.ndim(prior.median()) or not np.isfinite(prior.median()):
            raise ValueError(f"prior is {_called(prior)}, but needs valid parameters, one number each.")
        return {"family": prior, "scale": 1.0, "adapts": False}

    @property
    def is_named(self) -> bool:
        return isinstance(self.family, str)

    def on(self, basis: Basis, noise: float) -> StatedPrior:
        """This prior for one design's slopes, where the latent error has the standard deviation `noise`."""
        if (key := (self, noise)) not in basis.priors:
            basis.priors[key] = self._on(basis, noise)
        return basis.priors[key]

    def _on(self, basis: Basis, noise: float) -> StatedPrior:
        indicator = basis.steps > 0
        if not self.adapts:
            return StatedPrior(self, np.diag(basis.scale / noise), ((self.scale,),), (1.0,), 0 * indicator)
        # Per standard deviation, a rare level's prior would be vast. It also adds little to the crowd.
        units = np.where(indicator, basis.steps, basis.scale)
        # Terms such as age and its square have large slopes that all but cancel.
        to_standardized = basis.correlation_root * (units / noise)
        lone, slopes = self.scale * FAMILY_WIDTH[self.family], len(units)
        if slopes < 2:
            return StatedPrior(self, to_standardized, ((lone,),), (1.0,), 0 * indicator)
        # To an indicator all the numbers count as one term, or they would squeeze a factor's levels together.
        numbers, variance = int((~indicator).sum()), ((basis.scale / units)[indicator] ** 2).sum()
        crowds, kinds = np.unique(
            np.ceil(variance + np.where(indicator, min(numbers, 1), numbers) - 1e-9), return_inverse=True
        )
        scales = tuple((lone * CROWD_SCALE / LONE_SCALE / math.sqrt(crowd), lone) for crowd in crowds)
        return StatedPrior(self, to_standardized, scales, (1 - 1 / slopes, 1 / slopes), kinds)

    def variants(self) -> dict[str, Self]:
        """This prior, and then others to compare it with, by name."""
        others = [family for family in FAMILIES if self.is_named and family != self.family]
        return {
            f"{self.family if self.is_named else 'given'} (this fit)": self,
            **{family: replace(self, family=family) for family in others},
            "narrower": replace(self, scale=self.scale / RESCALING),
            "wider": replace(self, scale=self.scale * RESCALING),
        }

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Of a SciPy distribution, as stretched."""
        return self.family.median() + self.scale * (self.family.ppf(levels) - self.family.median())

    def moments(self) -> int:
        """How many of the mean and the variance a slope's prior has."""
        if self.is_named:
            return 0 if self.family == "cauchy" else 2
        return int(np.isfinite(self.family.stats("mv")).cumprod().sum())


class StatedPrior(NamedTuple):
    prior: SlopePrior
    to_standardized: np.ndarray
    """A matrix, which acts on the slopes."""
    scales: tuple[tuple[float, ...], ...]
    """For each kind of standardized slope, those that it may have before any growth, narrowest first."""
    chances: tuple[float, ...]
    kinds: np.ndarray
    """Each slope's place in `scales`."""

    @property
    def spreads(self) -> np.ndarray:
        """Of a named family: the root mean square of each slope's scales."""
        return np.sqrt(np.square(self.scales) @ self.chances)[self.kinds]

    @property
    def identity(self) -> tuple[Any, ...]:
        """All that a compiled model holds fixed."""
        return self.scales, tuple(self.kinds)

    def log_density(self, slopes: np.ndarray) -> np.ndarray:
        """Of each column, up to a constant."""
        prior, standardized = self.prior, self.to_standardized @ slopes
        if not prior.is_named:
            median = prior.family.median()
            return prior.family.logpdf(median + (standardized - median) / prior.scale).sum(axis=0)
        if prior.adapts:
            shared = _shared(prior.family, self.scales, self.chances, len(slopes))
            return shared.log_density(standardized, self.kinds)
        return _log_standard(prior.family, standardized / prior.scale).sum(axis=0)

    def peak(
        self,
        likelihood: Callable[[np.ndarray], Objective],
        to_slopes: np.ndarray,
        start: np.ndarray,
        tolerance: float,
    ) -> tuple[Peak, Objective]:
        """Roughly the posterior's peak, and what was climbed. `likelihood` is given the slopes so far.

        A normal prior stands in for this one, and is chosen again if the slopes turn out to be large.
        """
        near = np.zeros(len(to_slopes))
        for _ in range(4):
            means, precisions = self._as_normal(near)
            objective = with_normal_prior(
                likelihood(near), self.to_standardized @ to_slopes, means, precisions
            )
            peak = maximize(objective, start, tolerance)
            start, near = peak.point, to_slopes @ peak.point
            if (self._as_normal(near)[1] > 0.7 * precisions).all():
                break
        return peak, objective

    def _as_normal(self, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and precisions for the standardized slopes that pull on `near` about as this prior does."""
        mean, variance = 0.0, self.spreads**2
        if not self.prior.is_named:
            low, mean, high = self.prior.quantiles(np.array([0.16, 0.5, 0.84]))
            variance = ((high - low) / 2) ** 2
        heavy = self.prior.adapts or self.prior.family != "normal"
        variances = np.maximum(variance, heavy * (self.to_standardized @ near - mean) ** 2 / 2)
        return np.full(len(near), mean), 1 / variances

    def __str__(self) -> str:
        prior = self.prior
        if not prior.is_named:
            stretched = f", stretched by {prior.scale:g}" * (prior.scale != 1)
            return f"{_called(prior.family)}{stretched} on each standardized slope"
        sizes = sorted({scale for kind in self.scales for scale in kind})
        scales = " or ".join(f"{scale:.2g}" if prior.adapts else f"{scale:g}" for scale in sizes)
        family = f"student_t({DF['student_t']:g})" if prior.family == "student_t" else prior.family
        stated = f"{family} with scale {scales} on each standardized slope"
        if not prior.adapts:
            return stated
        chances = " and ".join(f"{chance:.2g}" for chance in self.chances)
        mixed = f"with chances {chances}, and " * (len(self.chances) > 1)
        return (
            f"{stated}, growing if the data call for it\n"
            f"({mixed}times one Pareto({growth_tail(len(self.kinds)):g}) factor of at most {MAX_GROWTH:g})"
        )


def growth_tail(slopes: int) -> float:
    """The more slopes there are, the more volume large ones have, and the less likely they must be."""
    return 2 + 0.15 * (slopes - 1)


def _called(frozen: Any) -> str:
    given = [*map(str, frozen.args), *(f"{name}={value}" for name, value in frozen.kwds.items())]
    return f"{frozen.dist.name}({', '.join(given)})"


def _log_standard(family: Family, z: np.ndarray) -> np.ndarray:
    if family in DF:
        return -(DF[family] + 1) / 2 * np.log1p(z**2 / DF[family])
    return -0.5 * z**2 if family == "normal" else -np.abs(z)


@lru_cache(maxsize=64)
def _shared(
    family: Family, kinds: tuple[tuple[float, ...], ...], chances: tuple[float, ...], slopes: int
) -> SharedScale:
    def log_density(scales: tuple[float, ...], sizes: np.ndarray) -> np.ndarray:
        parts = [
            _log_standard(family, sizes / s) + np.log(c / s) for s, c in zip(scales, chances, strict=True)
        ]
        return np.logaddexp.reduce(parts)

    # Gauss-Legendre nodes on the log of the growth. More slopes make a narrower peak.
    nodes, weights = special.roots_sh_legendre(16 * math.ceil(np.sqrt(slopes + 1) / 3.3))
    growth = MAX_GROWTH**nodes
    return SharedScale.of(
        [partial(log_density, scales) for scales in kinds],
        growth,
        weights * growth ** -growth_tail(slopes),
        slopes,
    )
