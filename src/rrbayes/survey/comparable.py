"""A LOO result that `arviz.compare` will pair only with one for the same respondents.

ArviZ pairs answers by position and checks only their number. But it refuses results of unequal `kind`.
"""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.utils import ELPDDataLOO


class _Kind(str):
    """Equal to plain "loo", but not to that of other respondents."""

    respondents = ""

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) and getattr(other, "respondents", self.respondents) == self.respondents

    __hash__ = str.__hash__

    def __repr__(self) -> str:
        advice = "fit every model to the same rows and groups, complete for all"
        return f"<loo of respondents {self.respondents}: {advice}>"


@dataclass(kw_only=True, repr=False)
class ComparableLoo(ELPDDataLOO):
    respondents: str

    @property
    def kind(self) -> str:
        kind = _Kind("loo")
        kind.respondents = self.respondents
        return kind


def fingerprint(outcome: pd.Series, counts: np.ndarray, groups: Any = -1) -> str:
    rows = pd.DataFrame({"answer": pd.factorize(outcome)[0], "count": counts, "group": groups}, outcome.index)
    return hashlib.sha256(pd.util.hash_pandas_object(rows).to_numpy().tobytes()).hexdigest()[:8]
