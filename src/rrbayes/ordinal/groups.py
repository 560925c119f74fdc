"""Answers in groups, packed for compiled code: each distinct group once, and each distinct row of it once."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rrbayes.ordinal.link import Link

OWN = 0
FLOAT32_TRIALS = 1e5
"""Rounding adds about 1e-7 for each trial in a row. Past this, float64."""


class Rows(NamedTuple):
    x: np.ndarray
    """Whitened."""
    chances: np.ndarray
    """The rows' `OWN`. Under a device there follow the largest of them from each category upwards (at 1), and
    downwards (at -1). Those bound an answer's probability at every higher, or lower, intercept."""
    weights: np.ndarray
    starts: np.ndarray
    """Group g has the rows from `starts[g]` up to `starts[g + 1]`."""
    steepest: np.ndarray
    """The most that each group's log likelihood can curve downwards, by its intercept."""
    logit: bool


@dataclass(frozen=True)
class Groups:
    rows: Rows
    kinds: np.ndarray
    """Each original group's place among the distinct ones."""
    copies: np.ndarray
    """How many of the original groups each stands for."""
    originals: np.ndarray
    """For each row, an original one that it stands for."""

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        chances: np.ndarray,
        weights: np.ndarray,
        codes: np.ndarray,
        link: Link,
        direct: bool,
    ) -> Groups:
        table = np.concatenate([codes[None], x.T, chances.T, weights[None]])
        # One mixture of the columns brings equal rows together as well as sorting by each would.
        order = np.lexsort((_mixed(chances), _mixed(x), codes))
        table = table.take(order, axis=1)
        firsts = _run_starts(table[:-1])
        merged = table.T[firsts, 1:]
        merged[:, -1] = np.add.reduceat(table[-1], firsts)
        edges = table[0].take(firsts).searchsorted(np.arange(table[0, -1] + 2))
        places: dict[bytes, int] = {}
        packed, ends = merged.tobytes(), (edges * merged[0].nbytes).tolist()
        kinds = np.array([places.setdefault(packed[a:b], len(places)) for a, b in pairwise(ends)])
        kept, starts = rows_of(edges, _run_starts(np.maximum.accumulate(kinds)[None]))
        originals, weights = order[firsts[kept]], merged[kept, -1]
        own = chances.take(originals, axis=0)
        bounds = (
            [] if direct else [np.maximum.accumulate(own[:, ::-1], 1)[:, ::-1], np.maximum.accumulate(own, 1)]
        )
        # Only the share of an answer's probability that is above the device's floor can curve.
        curving = link.steepest(own.shape[1]) * (1 if direct else 1 - own.min(axis=1) / own.max(axis=1))
        steepest = np.add.reduceat(weights * curving, starts[:-1])
        rows = Rows(x.take(originals, 0), np.array([own, *bounds]), weights, starts, steepest, link.is_logit)
        return cls(rows, kinds, np.bincount(kinds).astype(float), originals)

    def only(self, kinds: np.ndarray) -> Rows:
        """The rows of these distinct groups."""
        x, chances, weights, starts, steepest, logit = self.rows
        kept, starts = rows_of(starts, kinds)
        return Rows(x[kept], chances.take(kept, axis=1), weights[kept], starts, steepest[kinds], logit)

    @cached_property
    def mean_x(self) -> np.ndarray:
        weights, firsts = self.rows.weights[:, None], self.rows.starts[:-1]
        return np.add.reduceat(weights * self.rows.x, firsts) / np.add.reduceat(weights, firsts)

    @cached_property
    def binomial(self) -> Rows:
        """Direct yeses and noes with equal covariates as one row, whose `chances` count each."""
        rows = self.rows
        group = np.arange(len(self.copies)).repeat(rows.starts[1:] - rows.starts[:-1])
        firsts = _run_starts(np.vstack([group, rows.x.T]))
        counts = np.add.reduceat(rows.chances * rows.weights[:, None], firsts, axis=1)
        starts = np.searchsorted(firsts, rows.starts)
        return rows._replace(x=rows.x[firsts], chances=counts, weights=counts[OWN].sum(axis=1), starts=starts)

    @cached_property
    def binomial_precision(self) -> type:
        """A row's rounding grows with its trials, and differs from the next row's."""
        trials = counted(self.binomial, self.copies)
        return np.float32 if trials @ trials <= FLOAT32_TRIALS**2 else np.float64


def counted(rows: Rows, copies: np.ndarray) -> np.ndarray:
    """How many answers each row stands for, in all the `copies` of its group."""
    return rows.weights * copies.repeat(rows.starts[1:] - rows.starts[:-1])


def rows_of(starts: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of these groups, one group after another, and the new `starts`."""
    sizes = starts[groups + 1] - starts[groups]
    new = np.concatenate([[0], sizes.cumsum()])
    return np.arange(new[-1]) + (starts[groups] - new[:-1]).repeat(sizes), new


def _mixed(columns: np.ndarray) -> np.ndarray:
    return columns @ _mixing(columns.shape[1])


@cache
def _mixing(size: int) -> np.ndarray:
    return np.cos(np.arange(size))


def _run_starts(keys: np.ndarray) -> np.ndarray:
    """The columns that differ from the one before."""
    new = np.ones(keys.shape[1], dtype=bool)
    new[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return new.nonzero()[0]
