"""A task whose answer can be checked, and the hints for getting it wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

type Week = tuple[dict[str, Any], dict[str, Task]]
"""The data, and the tasks by name."""

MAX_R_HAT, MIN_ESS = 1.02, 400


class Unusable(Exception):
    """An answer that cannot be compared. The message is the hint."""


@dataclass(frozen=True)
class Task:
    expected: Any
    hint: str
    tolerance: Any = 1e-3
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    """A hint for each common mistake, and the answer that the mistake gives."""
    read: Callable[[Any], Any] = np.asarray
    """Turns an answer, such as a function or some chains, into numbers."""

    def hint_for(self, answer: Any) -> str | None:
        """None if the answer is right."""
        if answer is None or answer is Ellipsis:
            return "not answered yet."
        try:
            found = np.asarray(self.read(answer), float).ravel()
        except Unusable as error:
            return str(error)
        except Exception as error:  # the student's own code may fail in any way
            return f"that answer cannot be read ({type(error).__name__}: {error}). {self.hint}"
        if found.size != (size := np.size(self.expected)):
            return f"give {size} number{'s' * (size > 1)}, not {found.size}. {self.hint}"
        if self._is_near(found, self.expected):
            return None
        return next((hint for hint, value in self.mistakes.items() if self._is_near(found, value)), self.hint)

    def _is_near(self, found: np.ndarray, value: Any) -> bool:
        return bool((np.abs(found - np.ravel(value)) <= self.tolerance).all())


def converged(chains: Any) -> np.ndarray:
    """The mean and sd of one parameter's draws, by chain and step, if they can be trusted."""
    import arviz as az

    chains = np.asarray(chains, float)
    if chains.ndim != 2 or not 4 <= len(chains) < chains.shape[1]:
        raise Unusable(f"give four or more chains, one to a row. Yours have the shape {chains.shape}.")
    with np.errstate(all="ignore"):
        r_hat, size = float(az.rhat(chains)), float(az.ess(chains))
    if not (r_hat < MAX_R_HAT and size > MIN_ESS):
        raise Unusable(
            f"R-hat is {r_hat:.3f} and the effective size {size:.0f}. Drop the warm-up, change the step, or "
            "run for longer."
        )
    return np.array([chains.mean(), chains.std()])


def from_trace(name: str) -> Callable[[Any], np.ndarray]:
    def read(trace: Any) -> np.ndarray:
        if name not in getattr(trace, "posterior", ()):
            raise Unusable(f"give what pm.sample returns, with a variable named {name!r}.")
        if (lost := trace.sample_stats["diverging"]).mean() > 0.002:
            raise Unusable(
                f"{int(lost.sum())} draws diverged. Change the coordinates, or raise target_accept."
            )
        return converged(trace.posterior[name])

    return read
