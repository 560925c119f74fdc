"""The column that says which rows share a random intercept."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rrbayes.data.design import Design

MAX_MEMBERS = 10**9
"""In one group. Beyond it, rounding spoils the standard errors."""


class Grouping(NamedTuple):
    codes: np.ndarray
    labels: pd.Index
    """Named after the column."""


def code_groups(column: pd.Series, design: Design, counts: np.ndarray, notes: list[str]) -> Grouping:
    """Refuses groups whose variance no answers could show."""
    codes, labels = pd.factorize(column)
    sizes = np.bincount(codes, counts)
    if len(labels) < 2:
        raise ValueError(f"Column {column.name!r} has one group, {labels[0]!r}, but sigma needs two or more.")
    if sizes.max() < 2:
        raise ValueError(
            f"Every group in {column.name!r} has a single trial, so sigma cannot be estimated. "
            "Group by a column whose values repeat, or give trials=."
        )
    if sizes.max() > MAX_MEMBERS:
        raise ValueError(
            f"Group {labels[sizes.argmax()]!r} in {column.name!r} has {sizes.max():,.0f} trials, over the "
            f"limit of {MAX_MEMBERS:,}: use a sample of them."
        )
    if len(labels) <= len(design.names) + design.has_intercept and _spans_groups(design, codes):
        raise ValueError(
            f"The fixed effects already give each of the {len(labels)} groups in {column.name!r} its own "
            "intercept, so sigma cannot be estimated. Remove the terms that tell the groups apart."
        )
    if column.dtype.kind == "O" and len({str(label).strip().casefold() for label in labels}) < len(labels):
        notes.append(f"In {column.name!r}, labels that differ only in case or spacing are different groups.")
    return Grouping(codes, pd.Index(labels, name=column.name))


def _spans_groups(design: Design, codes: np.ndarray) -> bool:
    """Whether projecting on the fixed terms leaves every group's indicator its full length."""
    x = np.column_stack([np.ones(len(codes)), design.x]) if design.has_intercept else design.x
    sums = pd.DataFrame(np.linalg.qr(x).Q).groupby(codes).sum().to_numpy()
    return bool(((sums**2).sum(axis=1) > (1 - 1e-8) * np.bincount(codes)).all())
