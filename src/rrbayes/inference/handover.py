"""Choosing between the fast engine and NUTS for a user's model."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from rrbayes.inference import checks, weighted
from rrbayes.inference.estimates import Posterior

NUTS_SETTINGS = {"chains": 4, "tune": 1000, "draws": 2000, "target_accept": 0.9}
"""Longer and more careful than the study's chains, which often fall just short of the diagnostics."""
DRAWS_RANGE = (1000, 100_000)


def check_draws(draws: Any) -> None:
    if draws is not None and not (
        isinstance(draws, Integral) and DRAWS_RANGE[0] <= int(draws) <= DRAWS_RANGE[1]
    ):
        raise ValueError(
            f"draws is {draws!r}, but must be a whole number from {DRAWS_RANGE[0]:,} to "
            f"{DRAWS_RANGE[1]:,}, or None."
        )


def sample(
    method: str, draws: int | None, fast: Callable[[int], Posterior], nuts: Callable[..., Posterior]
) -> tuple[Posterior, str]:
    """The posterior, and the method that gave it.

    NUTS helps where the fast engine's chains move slowly through one mode. It is no help with other modes
    or far tails, which it explores worse; so the fast engine also serves as a check on it.
    """
    first = fast(draws if draws and method != "nuts" else checks.MIN_EFFECTIVE_SIZE)
    if method != "nuts" and not _is_only_slow(first.diagnostics):
        return first, method
    second = nuts(**NUTS_SETTINGS | ({"draws": draws, "tune": max(1000, draws // 4)} if draws else {}))
    if not first.diagnostics["failed"]:
        second.diagnostics["gap"] = _gap(second, first)
    elif "unseen" in first.diagnostics:
        second.diagnostics["unseen"] = first.diagnostics["unseen"]
    second.diagnostics["failed"] = checks.any_failed(second.diagnostics)
    if method == "nuts" or checks.shortfall(second.diagnostics) < checks.shortfall(first.diagnostics):
        return second, "nuts"
    return first, method


def _is_only_slow(diagnostics: dict[str, float]) -> bool:
    failed = {check.key for check in checks.of(diagnostics) if not check.passed}
    return "ess" in failed and "unseen" not in failed and diagnostics.get("rough", 0) < 0.01


def _gap(posterior: Posterior, other: Posterior) -> float:
    """The largest difference of a median or an interval's end, in spreads."""
    ours, theirs = (weighted.describe(each.draws, each.weights) for each in (posterior, other))
    differences = np.abs([ours[name] - theirs[name] for name in ("lower", "median", "upper")])
    return float(weighted.in_spreads(differences, theirs["spread"]).max())
