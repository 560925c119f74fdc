"""The column that says which rows share a random intercept."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rrbayes.data.columns import cell, is_missing, label_key, spelling
from rrbayes.data.design import Design

MAX_MEMBERS = 10**9
"""In one group. Beyond it, rounding spoils the standard errors."""


class Grouping(NamedTuple):
    codes: np.ndarray
    labels: pd.Index
    """Named after the column."""

    @classmethod
    def of(cls, column: pd.Series, notes: list[str], exact: bool = False) -> Grouping:
        """Unless labels are matched `exact`ly, spacing is ignored, and a doubt about case is refused."""
        codes, distinct = pd.factorize(column, sort=True)
        labels = pd.Index(np.asarray(distinct), name=column.name)
        if column.dtype.kind != "O" or not (spelt := labels.map(spelling)).str.casefold().has_duplicates:
            return cls(codes, labels)
        if exact:
            notes.append(
                f"In {column.name!r}, labels that differ only in case or spacing are different groups."
            )
            return cls(codes, labels)
        merged, labels = pd.factorize(spelt, sort=True)
        if len(alike := labels[labels.str.casefold().duplicated(keep=False)]):
            first, second = alike[alike.str.casefold() == alike[0].casefold()][:2]
            raise ValueError(
                f"In {column.name!r}, the groups {first!r} and {second!r} differ only in case. If they are "
                "one group, spell them alike. If they are two, give the groups numbers."
            )
        notes.append(f"In {column.name!r}, labels that differ only in spacing were merged.")
        return cls(merged[codes], labels.rename(column.name))

    @classmethod
    def of_used_rows(cls, column: Any, design: Design) -> Grouping:
        """From a column of the whole table that `design` was made from."""
        whole = isinstance(column, pd.Series) and len(column) == len(design.kept)
        if not (whole and column.index[design.kept].equals(design.outcome.index)):
            raise ValueError("groups must be a column of the table that was fitted, such as data['school'].")
        if (missing := is_missing(column) & design.kept).any():
            raise ValueError(
                f"{cell(column, missing)}, so it is in no group: fit only the rows that have one."
            )
        return cls.of(column[design.kept], [])

    def place_of(self, label: Any) -> int:
        """The label itself, or else the only one that differs in case, spacing or how a number is written."""
        places = [place for place, each in enumerate(self.labels) if np.isscalar(label) and each == label]
        places = places or [
            place for place, each in enumerate(self.labels) if label_key(each) == label_key(label)
        ]
        if len(places) != 1:
            raise ValueError(
                f"group is {label!r:.60}, which is not one of the {len(self.labels):,} groups in "
                f"{self.labels.name!r}: see group_effects(). For a new group, leave it out."
            )
        return places[0]

    def check_identified(self, design: Design, counts: np.ndarray) -> None:
        """Refuse groups whose variance no answers could show. `counts` are the rows' answers or trials."""
        name, sizes = self.labels.name, np.bincount(self.codes, counts)
        unidentified = "so the variance between groups cannot be estimated"
        if name in design.formula.outcome.columns:
            raise ValueError(f"Column {name!r} is the outcome, so it cannot also be the group.")
        if len(sizes) < 2:
            raise ValueError(f"Column {name!r} has one group, {unidentified}. Fit without groups.")
        if sizes.max() < 2:
            raise ValueError(
                f"Every group in {name!r} has a single trial or answer, {unidentified}. Group by a column "
                "whose values repeat, or say how many each row stands for."
            )
        if sizes.max() > MAX_MEMBERS:
            raise ValueError(
                f"A group in {name!r} has {sizes.max():,.0f} trials, over the limit of {MAX_MEMBERS:,}: "
                "use a sample of them."
            )
        if len(sizes) <= len(design.names) + design.has_intercept and _spans_groups(design, self.codes):
            raise ValueError(
                f"The fixed effects already give each of the {len(sizes)} groups in {name!r} its own "
                f"intercept, {unidentified}. Remove the terms that tell the groups apart."
            )


def _spans_groups(design: Design, codes: np.ndarray) -> bool:
    """Whether projecting on the fixed terms leaves every group's indicator its full length."""
    x = np.column_stack([np.ones(len(codes)), design.x]) if design.has_intercept else design.x
    sums = pd.DataFrame(np.linalg.qr(x).Q).groupby(codes).sum().to_numpy()
    return bool(((sums**2).sum(axis=1) > (1 - 1e-8) * np.bincount(codes)).all())
