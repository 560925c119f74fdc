"""Randomizing devices: the chance of each answer, given the truth."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rrbayes import defaults
from rrbayes.ordinal.device_arguments import (
    MAX_CATEGORIES,
    count,
    probabilities,
    shared_index,
    summing_to_one,
)

EVADERS = get_args(defaults.Evaders.__value__)


@dataclass(frozen=True, eq=False, repr=False)
class Device:
    """How respondents' true categories become their answers. Build one with a class method.

    Any probability may be a column with one value per row of the data, for a device that differs by row.
    Categories run from the lowest to the highest, so "no" comes before "yes".
    """

    name: str
    matrices: np.ndarray
    """The distinct matrices, stacked. Empty for a direct question with any number of categories."""
    choice: np.ndarray | None = None
    """If the device differs by row: which matrix each row used, or -1 where that is missing."""
    index: pd.Index | None = None
    """The rows' labels, if they came from pandas."""
    items: int | None = 1
    """How many questions' answers it adds up, or None for a matrix that the user gave."""
    arms: tuple[tuple[Hashable, str], ...] = ()
    """After `by_label`: for each matrix, its label and its device's name."""

    @classmethod
    def forced(
        cls, truthful: ArrayLike, categories: int | None = None, shares: ArrayLike | None = None
    ) -> Device:
        """Tell the truth with probability `truthful`, or else give an answer drawn from `shares`.

        `shares` are the shares among forced answers, so they sum to 1. They are equal unless given.
        """
        g = probabilities("truthful", truthful, (0, 1))
        if shares is None:
            if categories is None:
                raise ValueError("A forced-response device needs categories (how many) or shares.")
            q = np.full(count(categories), 1 / categories)
        else:
            q = probabilities("shares", shares, (1, 2))
            if count(q.shape[-1]) != (categories if categories is not None else q.shape[-1]):
                raise ValueError(
                    f"shares has {q.shape[-1]} values but categories is {categories}: give one each."
                )
            q = summing_to_one(
                q,
                "shares sum to {:.4g}, not 1. Give the shares among the forced answers only: "
                "forced chances of 1/6 and 1/6 are shares of 1/2 and 1/2.",
            )
        name = "forced response" + (f", truthful {g:.3g}" if g.ndim == 0 else "")
        if shares is not None and q.ndim == 1:
            name += ", forced shares " + ", ".join(f"{share:.3g}" for share in q)
        if g.ndim == 1 and q.ndim == 2 and len(g) != len(q):
            raise ValueError(f"truthful has {len(g)} rows but shares has {len(q)}: give one value per row.")
        g, index = g[..., None, None], shared_index(truthful, shares if q.ndim == 2 else None)
        return cls._of(name, g * np.eye(q.shape[-1]) + (1 - g) * q[..., None, :], index)

    @classmethod
    def direct(cls, categories: int | None = None) -> Device:
        """No randomization. Without `categories`, the data decide how many there are."""
        name = "direct question"
        return cls(name, np.empty((0, 0, 0)) if categories is None else np.eye(count(categories))[None])

    @classmethod
    def warner(cls, p: ArrayLike) -> Device:
        """Answer the sensitive statement with probability `p`, or else its negation."""
        return cls._mirrored("Warner's device", p)

    @classmethod
    def crosswise(cls, p: ArrayLike) -> Device:
        """Say whether the sensitive answer matches an innocuous one that is yes with probability `p`.

        The higher answer is "the same" (both yes or both no); the lower is "different".
        """
        return cls._mirrored("crosswise", p)

    @classmethod
    def unrelated(cls, truthful: ArrayLike, prevalence: ArrayLike) -> Device:
        """Answer the sensitive question with probability `truthful`, or else one of known `prevalence`."""
        yes = probabilities("prevalence", prevalence, (0, 1))
        device = cls.forced(truthful, shares=np.stack([1 - yes, yes], axis=-1))
        name = device.name.replace("forced response", "unrelated question").replace("forced shares", "shares")
        return replace(device, name=name, index=shared_index(truthful, prevalence))

    @classmethod
    def triangular(cls, p: ArrayLike) -> Device:
        """Say whether either is true: the sensitive statement, or an innocuous one of prevalence `p`."""
        return cls._by_yeses("triangular", 1, probabilities("p", p, (0, 1)), p=p)

    @classmethod
    def mangat(cls, p: ArrayLike) -> Device:
        """Carriers say yes. The others say no with probability `p`, or else yes."""
        return cls._by_yeses("Mangat's device", 1, 1 - probabilities("p", p, (0, 1)), p=p)

    @classmethod
    def kuk(cls, p1: ArrayLike, p2: ArrayLike) -> Device:
        """Name the colour of one card. Carriers draw from a deck whose share of red is `p1`, the others `p2`.

        The higher answer is "red".
        """
        decks = probabilities("p1", p1, (0, 1)), probabilities("p2", p2, (0, 1))
        return cls._by_yeses("Kuk's device", *decks, p1=p1, p2=p2)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Device:
        """`matrix[truth][answer]` is the chance of that answer. Stack n matrices for n rows."""
        values = probabilities("matrix", matrix, (2, 3))
        if values.shape[-1] != values.shape[-2]:
            raise ValueError(f"matrix has shape {values.shape}: give one row and one column per category.")
        count(values.shape[-1])
        values = summing_to_one(
            values,
            "A row of matrix sums to {:.4g}, not 1. Each row holds the chances of the answers for one "
            "true category, so transpose a matrix whose columns sum to 1.",
        )
        return replace(cls._of("given matrix", values), items=None)

    @classmethod
    def sum_of(cls, device: Device, items: int) -> Device:
        """The number of yeses to `items` yes-or-no questions, each randomized alone by `device`."""
        if not isinstance(device, Device) or device.sized(2).categories != 2:
            raise ValueError(f"device is {device!r}, but must be that of one yes-or-no question.")
        if not isinstance(items, Integral) or not 2 <= int(items) < MAX_CATEGORIES:
            raise ValueError(f"items must be a whole number from 2 to {MAX_CATEGORIES - 1}, not {items!r}.")
        single = device.sized(2).matrices
        sums = np.zeros((len(single), items + 1, items + 1))
        sums[:, :, 0] = 1
        for item in range(items):
            yes = single[
                :, (np.arange(items + 1) > item).astype(int), 1, None
            ]  # the first `truth` items are true
            sums = sums * (1 - yes) + np.roll(sums, 1, axis=-1) * yes
        return replace(
            device, name=f"sum of {items} items, each by {device.name}", matrices=sums, items=items
        )

    @classmethod
    def by_label(cls, labels: Any, devices: Mapping[Hashable, Device]) -> Device:
        """Give each row the device that its label names, as in an experiment with several arms.

        A device that itself differs by row may be built from its own arm's rows, or from all rows.
        """
        column = pd.Series(labels)
        unknown = column[column.notna() & ~column.isin(list(devices))]
        if len(unknown) or not devices:
            raise ValueError(
                f"devices has no entry for the labels {unknown.unique()[:5].tolist()}: add them."
            )
        sizes = {device.categories for device in devices.values()} - {0}
        if len(sizes) != 1:
            raise ValueError(f"devices must state one number of categories, not {sorted(sizes) or 'none'}.")
        (categories,), choice = sizes, np.full(len(column), -1)
        stacks: list[np.ndarray] = []
        arms: list[tuple[Hashable, str]] = []
        for label, device in devices.items():
            rows = column.isin([label]).to_numpy()
            whole = device.choice is not None and len(device.choice) == len(column)
            arm = device.aligned(column.index).take(rows) if whole else device.aligned(column.index[rows])
            device = arm.sized(categories)
            own = np.zeros(1, int) if device.choice is None else device.choice
            choice[rows] = np.where(own < 0, -1, own + sum(map(len, stacks)))
            stacks.append(device.matrices)
            arms += [(label, device.name)] * len(device.matrices)
        items = {device.items for device in devices.values() if not device.is_direct}
        shared = 1 if 1 in items else items.pop() if len(items) == 1 else None
        return cls(
            "several devices", np.concatenate(stacks), choice, shared_index(labels), shared, tuple(arms)
        )

    def with_evasion(self, share: float, who: str = defaults.EVADERS) -> Device:
        """This device, where a known `share` gives the lowest answer whatever it says.

        `who` evades is "anyone", or only "carriers": those whose truth is not the lowest category.
        """
        if not (isinstance(share, Real) and 0 <= float(share) < 1):
            raise ValueError(f"The share that evades is {share!r}, but must be from 0 to below 1.")
        matrices = (1 - share) * self.matrices + share * self.evaded(who).matrices
        return replace(self, name=f"{self.name}; {share:.3g} of {who} evading", matrices=matrices)

    def evaded(self, who: str) -> Device:
        """What becomes of this device among those who evade it."""
        if who not in EVADERS:
            raise ValueError(f"Who evades is {who!r}, but must be one of {', '.join(map(repr, EVADERS))}.")
        matrices = self.matrices.copy()
        matrices[:, int(who == "carriers") :] = np.eye(self.categories or len(self.matrix))[0]
        return replace(self, matrices=matrices)

    @property
    def categories(self) -> int:
        """0 for a direct question that leaves the number open."""
        return self.matrices.shape[-1]

    @property
    def is_direct(self) -> bool:
        return bool((self.matrices == np.eye(self.categories)).all())

    @property
    def is_symmetric(self) -> bool:
        """Whether it stays the same when the categories are put in reverse order."""
        return bool(np.abs(self.matrices - self.matrices[:, ::-1, ::-1]).max(initial=0) < 1e-9)

    @property
    def matrix(self) -> np.ndarray:
        """`matrix[truth][answer]`, with a leading axis of rows if the device differs by row."""
        if not self.categories:
            raise ValueError("This needs the number of categories: use Device.direct(categories).")
        if self.choice is None:
            return self.matrices[0]
        return np.where(self.choice[:, None, None] < 0, np.nan, self.matrices[self.choice])

    @property
    def epsilon(self) -> float:
        """The log of the most that any answer can multiply the odds between two truths."""
        used = (
            self.matrices if self.choice is None else self.matrices[np.unique(self.choice[self.choice >= 0])]
        )
        if not used.size or used.min() == 0:
            return np.inf
        return float(np.log(used.max(axis=1) / used.min(axis=1)).max())

    def chances(self, answers: ArrayLike) -> np.ndarray:
        """For each answer (0, 1, ...), its probability under each true category."""
        matrices, answers = self._look_up("answers", answers)
        return np.ascontiguousarray(self.matrices[matrices, :, answers])

    def respond(self, truths: ArrayLike, rng: np.random.Generator) -> np.ndarray:
        """Simulate the answers (0, 1, ...) of respondents with these true categories (0, 1, ...)."""
        matrices, truths = self._look_up("truths", truths)
        below = self.matrices.cumsum(axis=-1)[matrices, truths, :-1]
        return (rng.random(len(truths))[:, None] >= below).sum(axis=1)

    def sized(self, categories: int) -> Device:
        """This device, with the number of categories filled in if it was left open."""
        return self if self.categories else Device.direct(categories)

    def aligned(self, index: pd.Index) -> Device:
        """This device for a table with that index: matched by label if it has labels, else by position."""
        if self.choice is None:
            return self
        if self.index is None or self.index.equals(index):
            if len(self.choice) != len(index):
                raise ValueError(
                    f"device has {len(self.choice)} rows but the data have {len(index)}: "
                    "build it from the same rows."
                )
            return self
        if not self.index.is_unique or (rows := self.index.get_indexer(index)).min(initial=0) < 0:
            raise ValueError(
                "device's rows are labelled differently from the data's: build it from the same table."
            )
        return self.take(rows)

    def take(self, rows: np.ndarray | slice) -> Device:
        """This device for some of its rows."""
        return self if self.choice is None else replace(self, choice=self.choice[rows], index=None)

    def __str__(self) -> str:
        return self.name if self.choice is None else f"{self.name}, differing by row"

    def __repr__(self) -> str:
        return f"Device({self}; {self.categories or 'any number of'} categories)"

    def _look_up(self, name: str, codes: ArrayLike) -> tuple[np.ndarray | int, np.ndarray]:
        codes = np.asarray(codes)
        categories = self.categories or len(self.matrix)
        if codes.ndim != 1 or codes.dtype.kind not in "iub" or ((codes < 0) | (codes >= categories)).any():
            raise ValueError(
                f"{name} must be a list of whole numbers from 0 to {categories - 1}, not {codes}."
            )
        if self.choice is not None and (len(self.choice) != len(codes) or (self.choice < 0).any()):
            known = (self.choice >= 0).sum()
            raise ValueError(f"The device is known for {known} rows, but there are {len(codes)} {name}.")
        return 0 if self.choice is None else self.choice, codes.astype(np.intp, copy=False)

    @classmethod
    def _mirrored(cls, name: str, p: ArrayLike) -> Device:
        same = probabilities("p", p, (0, 1))
        name += f", p {same:.3g}" if same.ndim == 0 else ""
        same = same[..., None, None]
        return cls._of(name, np.where(np.eye(2), same, 1 - same), shared_index(p))

    @classmethod
    def _by_yeses(cls, name: str, carriers: Any, others: np.ndarray, **stated: Any) -> Device:
        """From the chance of a yes for each kind of respondent."""
        if np.ndim(carriers) == others.ndim == 1 and len(carriers) != len(others):
            raise ValueError(f"p1 has {len(carriers)} rows but p2 has {len(others)}: give one value per row.")
        name += "".join(f", {key} {float(value):.3g}" for key, value in stated.items() if not np.ndim(value))
        yes = np.stack(np.broadcast_arrays(others, carriers), axis=-1)
        return cls._of(name, np.stack([1 - yes, yes], axis=-1), shared_index(*stated.values()))

    @classmethod
    def _of(cls, name: str, matrix: np.ndarray, index: pd.Index | None = None) -> Device:
        choice, matrices = None, matrix[None]
        if matrix.ndim == 3:
            cells = pd.DataFrame(matrix.reshape(len(matrix), -1))
            choice = cells.groupby(list(cells), sort=False).ngroup().fillna(-1).to_numpy(int)
            kinds, first = np.unique(choice, return_index=True)
            matrices = matrix[first[kinds >= 0]]
        if not len(matrices) or np.isnan(matrices).any():
            raise ValueError(f"The device ({name}) has missing probabilities: give them as numbers.")
        deficient = np.linalg.matrix_rank(matrices, tol=1e-9) < matrix.shape[-1]
        if deficient.any():
            raise ValueError(
                f"The device ({name}) carries no information about some categories: with the matrix "
                f"{matrices[deficient][0].round(3).tolist()}, different truths give the same answers. "
                "Check its probabilities: truthful must be above 0, Warner's or a crosswise p must not be "
                "1/2, and carriers must say yes more or less often than the others."
            )
        return cls(name, matrices, choice, index)
