"""A survey once its table has been read: all that a fit needs, and the labels to report it with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rrbayes.data.design import Design
from rrbayes.data.groups import Grouping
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
    grouping: Grouping | None = None
    log_orderings: float = 0.0
    """The log binomial coefficients, where a row of the table counted both successes and failures."""
