"""Planning a survey: what a device costs in respondents, and what privacy it buys.

Everything follows from the Fisher information of one answer, so it holds for large samples.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import optimize, special

from rrbayes.inference.weighted import WALD_MULTIPLE
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.device_arguments import ROUNDING
from rrbayes.ordinal.link import LINKS
from rrbayes.study import parameters
from rrbayes.study.device_settings import DeviceSettings
from rrbayes.study.precision import Precision
from rrbayes.survey.arguments import check_choice

EFFECT_RANGE = (0.001, 10.0)
SMALLEST_SHARE = 1e-6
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


def plan_survey(
    device: Device,
    expected: Sequence[float],
    effect: float,
    *,
    covariate: str = "normal",
    link: str = "probit",
    power: float = 0.8,
    alpha: float = 0.05,
    evasion: float = 0.0,
    evaders: str = "anyone",
    cluster_size: int = 1,
    icc: float = 0.0,
    shared_covariate: bool = True,
) -> Plan:
    """The respondents needed to find one covariate's effect through a device, and the privacy given.

    Args:
        device: The same for all respondents.
        expected: The share of the population expected in each true category.
        effect: The slope, as `fit_ordinal` reports it without anchors.
        covariate: "normal", for an effect per standard deviation, or "binary", for two equal groups.
        link: "probit" or "logit".
        power: The wanted chance of finding the effect.
        alpha: The level of the two-sided test.
        evasion: The share who will give the lowest answer whatever the device says. The analysis is taken
            to know it, as in `device.with_evasion`; estimating it costs more.
        evaders: Who may evade: "anyone" or "carriers".
        cluster_size: How many respondents are drawn together, as from one village.
        icc: The correlation between the latent errors of two of them.
        shared_covariate: Whether they also share their covariate, which is the worse case.
    """
    arguments = locals()
    if not isinstance(device, Device) or device.choice is not None:
        raise ValueError(
            f"device is {device!r}, but must be one Device for all, such as Device.forced(2/3, 3)."
        )
    check_choice("covariate", covariate, ("normal", "binary"))
    check_choice("link", link, LINKS)
    goal = _Goal(expected=np.ravel(expected).tolist(), effect=effect, power=power, alpha=alpha)
    allowed = _Allowances(**{name: arguments[name] for name in _Allowances.model_fields})
    if allowed.icc and allowed.cluster_size == 1:
        raise ValueError(f"icc is {icc}, which needs a cluster_size above 1.")
    shares = np.array(goal.expected)
    if len(shares) < 2 or shares.min() < SMALLEST_SHARE or abs(shares.sum() - 1) > ROUNDING:
        raise ValueError(
            f"expected is {goal.expected}, but must give each category a positive share, summing to 1."
        )
    device = device.sized(len(shares))
    if device.categories != len(shares):
        raise ValueError(
            f"expected has {len(shares)} shares, but the device has {device.categories} categories."
        )
    if not EFFECT_RANGE[0] <= abs(goal.effect) <= EFFECT_RANGE[1]:
        raise ValueError(
            f"effect is {effect}, but its size must be from {EFFECT_RANGE[0]} to {EFFECT_RANGE[1]:g}."
        )
    if not 0 < goal.alpha < goal.power < 1:
        raise ValueError(f"power is {power} and alpha is {alpha}, but they must have 0 < alpha < power < 1.")
    aims: dict[str, Any] = {"target_power": goal.power, "alpha": goal.alpha}
    return Plan(device, shares / shares.sum(), goal.effect, covariate, link, **allowed.model_dump(), **aims)


class _Goal(parameters.Parameters):
    expected: parameters.Numbers = (0.6, 0.25, 0.15)
    effect: parameters.Number = 0.2
    power: parameters.Number = 0.8
    alpha: parameters.Number = 0.05


class _Allowances(parameters.Parameters):
    evasion: parameters.Number = Field(0.0, ge=0, le=0.99)
    evaders: Literal["anyone", "carriers"] = "anyone"
    cluster_size: int = Field(1, ge=1)
    icc: parameters.Number = Field(0.0, ge=0, le=0.99)
    shared_covariate: bool = True


class PlanSettings(DeviceSettings, _Goal, _Allowances):
    """The parameters of the planning notebook."""

    covariate: Literal["normal", "binary"] = "normal"
    link: Literal["probit", "logit"] = "probit"
    compare: parameters.Numbers = (0.5, 2 / 3, 0.8, 1.0)

    def plan(self) -> Plan:
        """With no device stated, the plan is for the simulation study's: truthful two times in three."""
        device = (self if self.stated() else self.but(truthful=2 / 3)).build(len(self.expected))
        options: dict[str, Any] = self.model_dump(
            include={"covariate", "link", "power", "alpha", *_Allowances.model_fields}
        )
        return plan_survey(device, self.expected, self.effect, **options)


def _sizes(n: Any) -> np.ndarray:
    sizes = np.asarray(n, dtype=float)
    if not (sizes >= 1).all():
        raise ValueError(f"n is {n}, but a number of respondents must be at least 1.")
    return sizes
