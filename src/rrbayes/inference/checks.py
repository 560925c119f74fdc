"""The checks of a posterior: each one's limit, how it is printed, and what to do when it fails.

Errors are standard errors, in units of the posterior's spread.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

MIN_EFFECTIVE_SIZE = 1000
MAX_PARETO_K = 0.7
HARMLESS_WEIGHT = 0.005
"""Pareto k ignores scale, so it counts only if some point holds more of the mass than this."""
MAX_END_ERROR = 0.17
MAX_MEAN_ERROR = 0.05
"""Both are a third of the error that the accuracy standard allows."""
STUDY_END_ERROR = 0.25
"""A study averages over its fits, so each may be rougher. It checks no means."""
MAX_TRIMMED_ERROR = 0.075
"""Beyond this a far tail rules the trimmed mean. More draws barely help, so it is flagged instead."""
MAX_UNSEEN = 0.001
MIN_EFFECTIVE_PER_SHORT_CHAIN = 6
"""That puts R-hat below 1.09."""
MAX_DRIFT = 0.15
MIN_EFFECTIVE_PER_NUTS_CHAIN = 100
MAX_R_HAT = 1.01
MAX_DIVERGENT_SHARE = 0.01
MAX_GAP = 0.5

_LONGER = "Ask for more draws, narrow the prior with prior_scale, or fit fewer terms."
OTHER_MODES = (
    "The data cannot rule out huge slopes that blame every answer on the device. Use the default prior, "
    "a smaller prior_scale, or fewer terms."
)


class Check(NamedTuple):
    key: str
    name: str
    value: str
    limit: str
    excess: float
    """The value as a multiple of what the limit allows."""
    remedy: str

    @property
    def passed(self) -> bool:
        return self.excess <= 1


def of(diagnostics: Mapping[str, float]) -> list[Check]:
    """Every check that an engine's diagnostics hold a figure for."""
    found: list[Check] = []

    def at_most(key: str, name: str, limit: float, form: str = "{:.3f}", remedy: str = _LONGER) -> None:
        if key in diagnostics:
            value = diagnostics[key]
            found.append(Check(key, name, form.format(value), f"at most {limit:g}", value / limit, remedy))

    nuts = "r_hat" in diagnostics
    per_chain = MIN_EFFECTIVE_PER_NUTS_CHAIN if nuts else MIN_EFFECTIVE_PER_SHORT_CHAIN
    least = per_chain * diagnostics["chains"] if "chains" in diagnostics else MIN_EFFECTIVE_SIZE
    size = diagnostics["ess"]
    found.append(
        Check(
            "ess", "effective size", f"{size:,.0f}", f"at least {least:,}", least / max(size, 1e-9), _LONGER
        )
    )
    if "pareto_k" in diagnostics:
        k, weight = diagnostics["pareto_k"], diagnostics["largest_weight"]
        limit = f"k at most {MAX_PARETO_K}, or weight at most {HARMLESS_WEIGHT}"
        excess = min(weight / HARMLESS_WEIGHT, k / MAX_PARETO_K)
        found.append(
            Check("pareto_k", "Pareto k, largest weight", f"{k:.2f}, {weight:.4f}", limit, excess, _LONGER)
        )
    at_most("r_hat", "R-hat", MAX_R_HAT)
    at_most(
        "divergences",
        "divergences",
        MAX_DIVERGENT_SHARE * diagnostics["draws"],
        "{:,.0f}",
        "Narrow the prior, or use method 'bayes'.",
    )
    at_most("drift", "drift of the chains", MAX_DRIFT)
    at_most(
        "end_error",
        "error of an interval's end",
        MAX_END_ERROR if "mean_error" in diagnostics else STUDY_END_ERROR,
    )
    at_most("mean_error", "error of a mean", MAX_MEAN_ERROR)
    at_most("unseen", "mass missed elsewhere", MAX_UNSEEN, "{:.5f}", OTHER_MODES)
    at_most(
        "gap",
        "gap from method 'bayes'",
        MAX_GAP,
        remedy="NUTS has missed a mode or a tail: use method 'bayes'.",
    )
    return found


def any_failed(diagnostics: Mapping[str, float]) -> bool:
    return not all(check.passed for check in of(diagnostics))


def shortfall(diagnostics: Mapping[str, float]) -> float:
    """The worst check's `excess`, by which two attempts at one posterior are ranked."""
    return max(math.inf if math.isnan(check.excess) else check.excess for check in of(diagnostics))
