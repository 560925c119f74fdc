"""One rule for judging every replicated cell against the published one."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.study.performance import Estimate

PUBLISHED_REPLICATES = 1000
VERDICTS = ("reproduced", "inconclusive", "differs", "reconstructed")


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv")


def tolerance(mcse: float, replicates: int, rounding: float) -> float:
    """Three standard errors of the difference between their average and ours, plus their rounding."""
    return float(3 * mcse * np.sqrt(1 + replicates / PUBLISHED_REPLICATES) + rounding)


def proportion_error(proportion: float, replicates: int) -> float:
    return float(np.sqrt(proportion * (1 - proportion) / replicates))


def is_vague(published: float, allowed: float) -> bool:
    return not allowed <= abs(published) / 2  # also when too few finite estimates leave no standard error


def judge(
    published: float, ours: Estimate, allowed: float, vague: bool, reconstructed: bool
) -> dict[str, Any]:
    if reconstructed:
        verdict = "reconstructed"
    elif abs(ours.value - published) > allowed:
        verdict = "differs"
    else:
        verdict = "inconclusive" if vague else "reproduced"
    return {
        "published": published,
        "replicated": ours.value,
        "mcse": ours.mcse,
        "verdict": verdict,
        "tolerance": allowed,
    }


def cell(
    measure: str,
    published: float,
    ours: Estimate,
    replicates: int,
    rounding: float,
    reconstructed: bool = False,
) -> dict[str, Any]:
    """Judge a cell that is an average over replicates."""
    mcse = proportion_error(published, replicates) if measure == "coverage" else ours.mcse
    allowed = tolerance(mcse, replicates, rounding)
    return {"measure": measure} | judge(published, ours, allowed, is_vague(published, allowed), reconstructed)
