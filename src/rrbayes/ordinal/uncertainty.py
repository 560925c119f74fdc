"""Carrying the parameters' uncertainty to anything computed from them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from rrbayes.inference import weighted
from rrbayes.inference.estimates import WALD_MULTIPLE, Maximum, Posterior
from rrbayes.inference.progress import track
from rrbayes.ordinal import scales
from rrbayes.ordinal.likelihood import Link, Responses, category_probabilities

DRAWS = 1000
STEP = 1e-3
"""Of the delta method's differences, in standard errors."""
CHUNK_CELLS = 2_000_000
EMPTY = 1e-7


@dataclass(frozen=True)
class Uncertainty:
    """Parameter values on the usual scale, one set per column, at which to compute a quantity.

    They are posterior draws; or the maximum, then a step forward along each axis of its covariance,
    then a step back along each.
    """

    slopes: np.ndarray
    cuts: np.ndarray
    link: Link
    sampled: bool
    finite_slopes: bool = True
    on_boundary: bool = False

    @classmethod
    def of(
        cls, estimates: Posterior | Maximum, data: Responses, anchors: scales.Anchors | None
    ) -> "Uncertainty":
        p = data.covariates
        if isinstance(estimates, Posterior):
            # Shuffled first, as a regular stride through quasi-random points would pick one corner of them.
            order = np.random.default_rng(0).permutation(len(estimates.weights))
            draws = estimates.draws[:, order[weighted.resample(estimates.weights[order], DRAWS)]]
            usual = scales.to_usual(draws, p, anchors)
            return cls(usual[:p], usual[p:], data.link, sampled=True)
        steps = STEP * np.hstack([np.zeros((len(estimates.point), 1)), estimates.root, -estimates.root])
        usual = scales.to_usual(estimates.point[:, None] + steps, p, anchors)
        finite_slopes = bool(estimates.finite[: p + (anchors is not None)].all())
        on_boundary = bool(estimates.diagnostics["failed"] or estimates.diagnostics["tied_cuts"])
        return cls(usual[:p], usual[p:], data.link, False, finite_slopes, on_boundary)

    def centre(self) -> "Uncertainty":
        """One typical set of values."""
        slopes, cuts = (
            np.median(values, axis=1, keepdims=True) if self.sampled else values[:, :1]
            for values in (self.slopes, self.cuts)
        )
        return Uncertainty(slopes, cuts, self.link, sampled=False)

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """Indexed by row, set of values and true category."""
        return category_probabilities(x @ self.slopes, self.cuts.T, self.link)

    def chunks(self, rows: int, description: str) -> Iterable[slice]:
        """Runs of rows that are short enough to hold `probabilities` for."""
        size = max(1, CHUNK_CELLS // (self.cuts.shape[1] * (len(self.cuts) + 1) + len(self.slopes)))
        return track([slice(first, first + size) for first in range(0, rows, size)], description)

    def describe(
        self, values: np.ndarray, probability: bool = False, extra_variance: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Replace the last axis, one value per set, by the estimate, sd, lower and upper end."""
        if self.sampled:
            ends = np.quantile(values, [(1 - weighted.LEVEL) / 2, (1 + weighted.LEVEL) / 2], axis=-1)
            return np.stack([values.mean(axis=-1), values.std(axis=-1), *ends], axis=-1)
        estimate, (ahead, behind) = values[..., 0], np.split(values[..., 1:], 2, axis=-1)
        sd = np.sqrt((((ahead - behind) / (2 * STEP)) ** 2).sum(axis=-1) + extra_variance)
        if not self.finite_slopes:
            sd = sd * np.nan
        if not probability:
            return np.stack([estimate, sd, estimate - WALD_MULTIPLE * sd, estimate + WALD_MULTIPLE * sd], -1)
        if self.on_boundary:  # the delta method would claim certainty there
            empty = np.minimum(estimate, 1 - estimate) < EMPTY
            estimate, sd = np.where(empty, estimate.round(), estimate), np.where(empty, np.nan, sd)
        inside = estimate.clip(1e-12, 1 - 1e-12)
        centre, reach = special.logit(inside), WALD_MULTIPLE * sd / (inside * (1 - inside))
        lower, upper = special.expit(centre - reach), special.expit(centre + reach)
        return np.stack([estimate, sd, np.minimum(lower, estimate), np.maximum(upper, estimate)], axis=-1)
