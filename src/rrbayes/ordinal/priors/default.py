"""The default prior, for any data."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from rrbayes.inference import newton
from rrbayes.inference.slope_prior import RESCALING, SlopePrior, StatedPrior
from rrbayes.ordinal import group_coordinates, search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.coordinates import Coordinates, Hyperbolic, Sparse
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.scales import USUAL, Anchored, Anchors, Scale
from rrbayes.ordinal.target import Prior, Start

START_TOLERANCE = 0.02
MANY_SLOPES = 5
WEAK = 0.55
"""Data are weak if they leave the typical slope this much of its prior's spread."""
KNEE, UNTOUCHED = 1.6, 0.85
"""In posterior standard deviations: where a sparse coordinate turns from linear to logarithmic, for a slope
left with so much of its prior's spread. One that the data pin down has lighter tails, and turns later."""


@dataclass(frozen=True)
class DefaultPrior(SlopePrior):
    """A prior on the standardized slopes, and a flat Dirichlet on the population's category shares."""

    anchors: Anchors | None = None
    group_sd: GroupSdPrior = field(default_factory=GroupSdPrior)
    obedience: float = 4.0
    """The share that evades has the prior Beta(1, obedience). A flat one overstates a small share."""

    @property
    def reporting(self) -> Scale:
        return Anchored(*self.anchors) if self.anchors else USUAL

    def stated(self, data: Responses) -> StatedPrior:
        return self.on(data.basis, data.link.noise_sd)

    def describe(self, data: Responses) -> str:
        groups = f"\n{self.group_sd.describe(data.link)} on the groups' sd" * (data.groups is not None)
        evasion = f"\nBeta(1, {self.obedience:g}) on evasion" * (data.evaded is not None)
        slopes = f"{self.stated(data)}\n" * (data.covariates > 0)
        return f"{slopes}flat on the categories' shares{groups}{evasion}"

    def log_density(self, usual: Blocks, data: Responses) -> np.ndarray:
        density = self.stated(data).log_density(usual.slopes)
        if data.evaded is not None:
            density = density + special.xlog1py(self.obedience - 1, -usual.evasion[0])
        return (
            density if data.groups is None else density + self.group_sd.log_density(usual.group_sd, data.link)
        )

    def log_jacobian(self, whitened: Blocks, data: Responses) -> np.ndarray:
        """Shares are taken over the whole latent distribution, not at the mean covariate.

        There, a strong slope empties the outer categories, and a flat Dirichlet would fight it.
        """
        widening = data.link.widening(whitened.slopes, whitened.group_sd)
        return (data.link.log_density(whitened.cuts / widening) - np.log(widening)).sum(axis=0)

    def finite_moments(self, data: Responses, unbounded: bool) -> np.ndarray:
        layout = self.reporting.layout(data.layout)
        if self.anchors is None:
            return layout.filled(
                self.moments() if unbounded and data.covariates else 2, group_sd=2, evasion=2
            )
        # Anchoring divides by the distance between the outer cuts. Its density near zero has one power for
        # each middle category beyond the first, and for each answer that only a middle category can give.
        middle_only = data.weights @ (data.chances[:, [0, -1]].max(axis=1) == 0)
        return layout.filled(int(min(2, data.categories - 3 + middle_only)), cuts=2, evasion=2)

    def start(self, data: Responses, rng: np.random.Generator) -> Start:
        def likelihood(slopes: np.ndarray) -> newton.Objective:
            """A ridge on the cuts, as wide as the latent distribution, stands in for the shares' prior."""
            widening = data.link.widening(np.linalg.solve(data.basis.to_slopes, slopes))
            return search.objective(data, cuts=widening**-2, group_sd=self.group_sd.precision)

        stated, to_slopes = self.stated(data), data.to_usual.slopes
        peak, climbed = stated.peak(likelihood, to_slopes, search.moment_start(data), START_TOLERANCE)
        coordinates = self._coordinates(data, stated, peak)
        if data.groups is None:
            return Start.at(peak, coordinates)
        return group_coordinates.start(coordinates, peak, climbed, self.group_sd)

    def alternatives(self, data: Responses) -> dict[str, Prior]:
        priors: dict[str, Prior] = {**self.variants()}
        if data.groups is not None:
            priors |= {name: replace(self, group_sd=each) for name, each in self.group_sd.variants().items()}
        if data.evaded is not None:
            priors["less evasion"] = replace(self, obedience=RESCALING * self.obedience)
            priors["any evasion"] = replace(self, obedience=1.0)
        if not self.adapts:
            priors["default"] = DefaultPrior(self.family if self.is_named else "normal", anchors=self.anchors)
        return priors

    def _coordinates(self, data: Responses, stated: StatedPrior, peak: newton.Peak) -> Coordinates:
        if self.adapts and data.covariates >= MANY_SLOPES:
            to_standardized = stated.to_standardized @ data.basis.to_slopes
            sds = np.linalg.norm(to_standardized @ data.split(newton.covariance_root(peak)).slopes, axis=1)
            if np.median(left := sds / stated.spreads) > WEAK:
                knees = KNEE * sds * np.maximum(UNTOUCHED / left, 1) ** 2
                return Sparse(data, to_standardized / knees[:, None])
        # Large groups make some contrasts far more precise than others, and a curved system would bend them.
        return Coordinates(data) if data.groups is not None and data.is_direct else Hyperbolic(data)
