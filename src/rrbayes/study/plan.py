"""A planned survey: its power, its intervals and its privacy, in large samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from rrbayes.inference.weighted import WALD_MULTIPLE
from rrbayes.ordinal.device import Device
from rrbayes.study import parameters
from rrbayes.study.precision import Precision

SIZES = (250, 500, 1000, 2000, 4000)
FEW_CLUSTERS = 30
FEW = 10
"""Large-sample theory wants at least this many respondents in each true category."""


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Precision):
    """What `plan_survey` returns. Its figures are large-sample ones."""

    target_power: float
    alpha: float

    @property
    def epsilon(self) -> float:
        """One answer multiplies the odds between two truths by at most exp(epsilon)."""
        return self.device.epsilon

    @property
    def n_needed(self) -> int:
        """The fewest respondents that give the target power."""
        shift = optimize.brentq(lambda shift: self._power(shift) - self.target_power, 0, 100)
        return math.ceil(self._variance * (shift / self.effect) ** 2 / self.cluster_size) * self.cluster_size

    def power(self, n: Any) -> Any:
        """The chance that a two-sided Wald test finds the effect."""
        return self._power(abs(self.effect) * np.sqrt(_sizes(n) / self._variance))

    def interval_length(self, n: Any) -> Any:
        """Of the effect's 95% interval."""
        return 2 * WALD_MULTIPLE * np.sqrt(self._variance / _sizes(n))

    def prevalence_length(self, n: Any) -> Any:
        """Of the longest 95% interval for a category's prevalence, estimated without covariates."""
        return 2 * WALD_MULTIPLE * np.sqrt(self._prevalence_variances.max() / _sizes(n))

    @property
    def apparent(self) -> np.ndarray:
        """The shares that an analysis would find if it ignored evasion. One may be below zero."""
        return self.expected @ self._matrix @ np.linalg.inv(self.device.matrix)

    @property
    def is_forced(self) -> bool:
        """Whether the device mixes the truth with answers that do not depend on it."""
        rest = self.device.matrix - self.device.matrix.min(axis=0)
        return bool(np.allclose(rest, rest[0, 0] * np.eye(len(rest))))

    def with_truthful(self, truthful: float) -> Plan:
        """The same plan with another chance of a truthful answer, and the same forced shares."""
        forced = self.device.matrix.min(axis=0)
        if not self.is_forced:
            raise ValueError(
                f"The device ({self.device}) is not a forced response, so it has no truthful to vary."
            )
        shares = forced / forced.sum() if np.ptp(forced) > 1e-12 else None
        return replace(self, device=Device.forced(truthful, len(forced), shares))

    def table(self, sizes: Sequence[int] = SIZES, truthful: Sequence[float] = ()) -> pd.DataFrame:
        """Power and interval lengths against n; and against the chance of a truthful answer, if given."""
        if len(truthful):
            return pd.concat({g: self.with_truthful(g).table(sizes) for g in truthful}, names=["truthful"])
        measures = (self.power, self.interval_length, self.prevalence_length)
        table = pd.DataFrame({each.__name__: each(sizes) for each in measures}, pd.Index(sizes, name="n"))
        return table.assign(n_needed=self.n_needed, epsilon=self.epsilon)

    def beside(self, truthful: Sequence[float]) -> pd.DataFrame:
        """`table` at `n_needed`: a row for this device, and for other chances of a truthful answer."""
        plans = {"your device": self}
        if self.is_forced:
            own = float(Fraction(1 - self.device.matrix.min(axis=0).sum()).limit_denominator())
            plans = {
                f"truthful {parameters.as_text(g)}{' (yours)' * (g == own)}": self.with_truthful(g)
                for g in sorted({*truthful, own})
            }
        rows = {name: plan.table([self.n_needed]) for name, plan in plans.items()}
        return pd.concat(rows, names=["device"]).droplevel("n")

    def __repr__(self) -> str:
        n, direct = self.n_needed, replace(self, device=Device.direct(self.device.categories), evasion=0)
        unit = "per standard deviation" if self.covariate == "normal" else "between two equal groups"
        privacy = f"an answer multiplies the odds between two truths by at most {np.exp(self.epsilon):.3g}"
        lines = [
            f"Device:      {self.device}",
            f"Expected:    shares {', '.join(f'{share:.3g}' for share in self.expected)}",
            f"Effect:      {self.effect:g} {unit}, on the {self.link} scale",
            f"Respondents: {n:,} for {self.target_power:.0%} power at the {self.alpha:g} level "
            f"({direct.n_needed:,} if asked directly{', and none evaded' * (self.evasion > 0)})",
            f"Intervals:   {self.interval_length(n):.3f} long for the effect, "
            f"up to {self.prevalence_length(n):.3f} for a prevalence",
            f"Privacy:     epsilon {self.epsilon:.3g} "
            f"({privacy if self.epsilon < np.inf else 'some answer rules out a truth'})",
        ]
        if self.evasion:
            lines.append(
                f"Evasion:     {self.evasion:.3g} of {self.evaders}, taken as known; ignored, it would "
                f"make the shares {', '.join(f'{share:.3g}' for share in self.apparent)}"
            )
        if self.cluster_size > 1:
            lines.append(
                f"Clusters:    {n // self.cluster_size:,} of {self.cluster_size:,}, with latent correlation "
                f"{self.icc:g}; the covariate varies {'between' if self.shared_covariate else 'within'} "
                f"them; design effect {self._variance / replace(self, cluster_size=1)._variance:.2f}"
            )
            lines += [f"Note: under {FEW_CLUSTERS} clusters give less power than this."] * (
                n < FEW_CLUSTERS * self.cluster_size
            )
        if n * self.expected.min() < FEW:
            lines.append(
                f"Note: a true category would have under {FEW} respondents, so these figures are rough."
            )
        return "\n".join(lines)

    def _power(self, shift: Any) -> Any:
        critical = -special.ndtri(self.alpha / 2)
        return special.ndtr(shift - critical) + special.ndtr(-shift - critical)


def _sizes(n: Any) -> np.ndarray:
    sizes = np.asarray(n, dtype=float)
    if not (sizes >= 1).all():
        raise ValueError(f"n is {n}, but a number of respondents must be at least 1.")
    return sizes
