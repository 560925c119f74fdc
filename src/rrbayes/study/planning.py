"""Planning a survey: what a device costs in respondents, and what privacy it buys.

Everything follows from the Fisher information of one answer, so it holds for large samples.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from rrbayes import defaults
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.device_arguments import ROUNDING
from rrbayes.ordinal.link import LINKS
from rrbayes.study import parameters
from rrbayes.study.device_settings import DeviceSettings
from rrbayes.study.plan import Plan
from rrbayes.survey.arguments import check_choice

EFFECT_RANGE = (0.001, 10.0)
SMALLEST_SHARE = 1e-6


def plan_survey(
    device: Device,
    expected: Sequence[float],
    effect: float,
    *,
    covariate: str = defaults.COVARIATE,
    link: str = defaults.LINK,
    power: float = defaults.POWER,
    alpha: float = defaults.ALPHA,
    evasion: float = 0.0,
    evaders: str = defaults.EVADERS,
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
    power: parameters.Number = defaults.POWER
    alpha: parameters.Number = defaults.ALPHA


class _Allowances(parameters.Parameters):
    evasion: parameters.Number = Field(0.0, ge=0, le=0.99)
    evaders: defaults.Evaders = defaults.EVADERS
    cluster_size: int = Field(1, ge=1)
    icc: parameters.Number = Field(0.0, ge=0, le=0.99)
    shared_covariate: bool = True


class PlanSettings(DeviceSettings, _Goal, _Allowances):
    """The parameters of the planning notebook."""

    covariate: Literal["normal", "binary"] = defaults.COVARIATE
    link: defaults.LinkName = defaults.LINK
    compare: parameters.Numbers = (0.5, 2 / 3, 0.8, 1.0)

    def plan(self) -> Plan:
        """With no device stated, the plan is for the simulation study's: truthful two times in three."""
        device = (self if self.stated() else self.but(truthful=defaults.TRUTHFUL)).build(len(self.expected))
        options: dict[str, Any] = self.model_dump(
            include={"covariate", "link", "power", "alpha", *_Allowances.model_fields}
        )
        return plan_survey(device, self.expected, self.effect, **options)
