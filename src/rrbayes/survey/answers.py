"""A survey once its table has been read: all that a fit needs, and the labels to report it with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.design import Design
from rrbayes.data.groups import Grouping
from rrbayes.data.sampling import Sampling
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses


@dataclass(frozen=True)
class Answers:
    design: Design
    device: Device
    levels: list[Any]
    codes: np.ndarray
    """Each row's answer, as its place among the `levels`."""
    responses: Responses
    table: pd.DataFrame
    """The user's, with the columns that the model does not use."""
    positions: np.ndarray
    """Each row's, in that table."""
    widened: Callable[[str], Any]
    """Fits the same model with one more term."""
    grouping: Grouping | None = None
    log_orderings: float = 0.0
    """The log binomial coefficients, where a row of the table counted both successes and failures."""
    sampling: Sampling | None = None
    evaders: str | None = None
    subset: str | None = None
    outside: int = 0
    """How many of the table's rows the subset leaves out."""


def with_term(fit: Callable[..., Any], formula: str, arguments: dict[str, Any], term: str) -> Any:
    return fit(f"{formula} + {term}", **arguments)
