"""A progress bar for work that is long enough to need one."""

from collections.abc import Iterable, Sequence

from tqdm import tqdm

PATIENCE = 1.5
"""Seconds before the bar appears."""


def track[T](steps: Sequence[T], description: str) -> Iterable[T]:
    # One plain line, which terminals and Jupyter both show without widgets.
    return tqdm(steps, description, leave=False, delay=PATIENCE) if len(steps) > 1 else steps
