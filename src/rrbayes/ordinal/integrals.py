"""Which draws of a model with groups are worth integrating.

The search for a device's other modes tries step functions and the like, whose integrals take a hundred times
the usual nodes. In a large survey, a sample of a few hundred answers refutes nearly all of them.
"""

from dataclasses import dataclass

import numpy as np

from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.group_kernel import Guide, log_likelihoods
from rrbayes.ordinal.likelihood import Responses

SAMPLE, PER_GROUP = 600, 10
LARGE = 3 * SAMPLE
REFUTED = 30.0
"""A loss of log likelihood on the sample. The other answers would add twice as much, or more."""
FAR = 6.0
"""In standard deviations: only draws beyond this are tried on the sample first."""


@dataclass(frozen=True)
class Integrals:
    data: Responses
    guide: Guide
    sample: Integrals | None = None
    least: float = -np.inf
    """The sample's log likelihood below which a draw is refuted."""

    @classmethod
    def near(cls, peak: Blocks, data: Responses) -> Integrals:
        guide = Guide.near(peak, data)
        if data.groups is None or data.is_direct or data.weights.sum() < LARGE:
            return cls(data, guide)
        rng, sizes = np.random.default_rng(0), np.bincount(data.groups, data.weights)
        wanted, order = np.minimum(sizes, max(PER_GROUP, SAMPLE / len(sizes))), rng.permutation(len(sizes))
        wanted[order[wanted[order].cumsum() > SAMPLE + 1]] = 0
        sample = data.thinned(rng.binomial(data.weights.astype(np.int64), (wanted / sizes)[data.groups]))
        return cls(data, guide, cls.near(peak, sample), sample.log_likelihood(peak)[0] - REFUTED)

    def add_to(self, log_prior: np.ndarray, whitened: Blocks, points: np.ndarray) -> None:
        """Add each draw's log likelihood. Its `points` measure the slopes and cuts in standard deviations."""
        if self.sample:
            slopes, cuts, *_ = self.data.split(np.abs(points) > FAR)
            far = np.flatnonzero(np.isfinite(log_prior) & (slopes.any(axis=0) | cuts.any(axis=0)))
            log_prior[far[self.sample._of(whitened, far) < self.least]] = -np.inf
        finite = np.isfinite(log_prior)
        inside = slice(None) if finite.all() else finite.nonzero()[0]
        log_prior[inside] += self._of(whitened, inside)

    def _of(self, whitened: Blocks, chosen: np.ndarray | slice) -> np.ndarray:
        return log_likelihoods(self.data, whitened.columns(chosen), self.guide)
