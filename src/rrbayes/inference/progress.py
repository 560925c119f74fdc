"""A progress bar for work that is long enough to need one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

PATIENCE = 1.5
"""Seconds before the bar appears."""

_hidden = ContextVar("hidden", default=False)


def bar(description: str, steps: Iterable[object] | None = None, **options: object) -> tqdm:
    # One plain line, which terminals and Jupyter both show without widgets.
    return tqdm(steps, description, leave=False, delay=PATIENCE, **options)


def track[T](steps: Sequence[T], description: str) -> Iterable[T]:
    return bar(description, steps) if len(steps) > 1 and not _hidden.get() else steps


@contextmanager
def hidden() -> Iterator[None]:
    """No `track` shows inside, as for the parts of a task that has a bar of its own."""
    token = _hidden.set(True)
    try:
        yield
    finally:
        _hidden.reset(token)
