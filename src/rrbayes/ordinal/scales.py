"""The scales on which the model is reported. Each turns the usual parameters into named blocks of terms."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rrbayes.inference.layout import Layout
from rrbayes.ordinal.blocks import TIED, Blocks

type Anchors = tuple[float, float]


@dataclass(frozen=True)
class Scale:
    """The usual scale: the parameters as they are."""

    def blocks(self, usual: Blocks) -> dict[str, np.ndarray]:
        return usual._asdict()

    def terms(self, usual: Blocks) -> np.ndarray:
        return np.concatenate(list(self.blocks(usual).values()))

    def finite(self, usual: Blocks) -> np.ndarray:
        """Mark the terms that depend on no parameter that is NaN."""
        return np.isfinite(self.terms(usual))

    @cache  # noqa: B019 (scales and layouts are few and small)
    def layout(self, usual: Layout) -> Layout:
        example = Blocks(*(np.arange(size, dtype=float) for size in usual.sizes.values()))
        return Layout(**{name: len(block) for name, block in self.blocks(example).items()})

    def names(self, usual: Layout, covariates: list[str]) -> list[str]:
        sizes = self.layout(usual).sizes
        several = {"slopes": covariates, "cuts": [f"cut{j + 1}" for j in range(sizes.get("cuts", 0))]}
        return [term for name, size in sizes.items() for term in several.get(name, [name] * size)]


@dataclass(frozen=True)
class Anchored(Scale):
    """The outer cuts are fixed, which frees an intercept and the latent error's scale, sigma."""

    low: float
    high: float

    def blocks(self, usual: Blocks) -> dict[str, np.ndarray]:
        sigma = (self.high - self.low) / (usual.cuts[-1:] - usual.cuts[:1])
        intercept = self.low - sigma * usual.cuts[:1]
        cuts = usual.cuts * sigma + intercept
        cuts[0], cuts[-1] = self.low, self.high
        slopes, group_sd = usual.slopes * sigma, usual.group_sd * sigma
        anchored = {"Intercept": intercept, "slopes": slopes, "cuts": cuts, "sigma": sigma}
        return anchored | {"group_sd": group_sd, "evasion": usual.evasion}

    def finite(self, usual: Blocks) -> np.ndarray:
        return super().finite(usual) & (usual.cuts[-1] - usual.cuts[0] > TIED)


@dataclass(frozen=True)
class WithIntercept(Scale):
    """As a mixed logit is written: minus the one cut is the intercept, and the groups' sd is sigma."""

    def blocks(self, usual: Blocks) -> dict[str, np.ndarray]:
        return {"Intercept": -usual.cuts, "slopes": usual.slopes, "sigma": usual.group_sd}


USUAL, WITH_INTERCEPT = Scale(), WithIntercept()
