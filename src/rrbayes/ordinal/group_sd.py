"""The prior on the groups' standard deviation, in standard deviations of the latent error."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rrbayes.inference.slope_prior import RESCALING
from rrbayes.ordinal.link import LOGIT, Link

type SdFamily = Literal["half_normal", "half_cauchy", "uniform"]

SD_FAMILIES: tuple[SdFamily, ...] = ("half_normal", "half_cauchy", "uniform")
LARGEST = 100 / LOGIT.noise_sd
"""Every family stops here, or sooner."""


@dataclass(frozen=True)
class GroupSdPrior:
    family: SdFamily = "half_normal"
    scale: float = 3 / LOGIT.noise_sd
    """At this sd, groups explain 73% of the latent variance."""
    largest: float = LARGEST

    @property
    def precision(self) -> float:
        """Of a half-normal that stands in for this prior while a sampler finds its start."""
        return (self.scale if self.family == "half_normal" else self.largest / 2) ** -2

    def variants(self) -> dict[str, GroupSdPrior]:
        """Others to compare it with, by name."""
        family = "half_normal" if self.family == "uniform" else self.family
        return {
            "groups more alike": GroupSdPrior(family, self.scale / RESCALING),
            "groups less alike": GroupSdPrior(family, self.scale * RESCALING),
        }

    def describe(self, link: Link) -> str:
        if self.family == "uniform":
            return f"uniform up to {self.largest * link.noise_sd:.3g}"
        return f"{self.family} with scale {self.scale * link.noise_sd:.3g}"

    def log_density(self, group_sd: np.ndarray, link: Link) -> np.ndarray:
        """Up to a constant, for each column."""
        sd = group_sd[0] / link.noise_sd
        density = 0.0 if self.family == "uniform" else log_half(self.family, sd / self.scale)
        return np.where((sd > 0) & (sd < self.largest), density, -np.inf)


def log_half(family: str, z: np.ndarray) -> np.ndarray:
    """Of the standard half-Cauchy or half-normal, up to a constant."""
    return -np.log1p(z**2) if family == "half_cauchy" else -0.5 * z**2
