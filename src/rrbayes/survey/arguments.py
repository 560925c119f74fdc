"""Checks of the arguments that the public functions share."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from rrbayes.inference.handover import check_draws
from rrbayes.ordinal.methods import METHODS


@dataclass(frozen=True)
class Engine:
    """How a user wants the model fitted."""

    method: str
    draws: int | None
    seed: int | None
    centred: bool | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_draws(self.draws)
        if self.centred is not None:
            check_flag("centred", self.centred)
        try:
            np.random.default_rng(self.seed)
        except TypeError, ValueError:
            raise ValueError(
                f"seed is {self.seed!r}, but must be a whole number from 0 up, or None."
            ) from None


def check_choice(name: str, value: Any, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, options))}.")


def check_flag(name: str, value: Any) -> None:
    if value not in (True, False):
        raise ValueError(f"{name} is {value!r}, but must be True or False.")
