"""The model's parameters."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rrbayes.inference.layout import Layout

TIED = 1e-7
"""Cuts closer than this have an empty category between them."""


class Blocks(NamedTuple):
    """One set of parameters, or one set per column. A block that the model lacks has no rows.

    On the usual scale, the latent error has the link's own spread and the slopes are those of the
    covariates. The engines work with `whitened` ones instead.
    """

    slopes: np.ndarray
    cuts: np.ndarray
    group_sd: np.ndarray
    evasion: np.ndarray
    """The share who give the lowest answer, whatever the device says."""

    def stacked(self) -> np.ndarray:
        return np.concatenate(self)

    def tied(self) -> np.ndarray:
        return self.cuts[1:] - self.cuts[:-1] < TIED

    def columns(self, chosen: Any) -> Blocks:
        return Blocks(*(block[:, chosen] for block in self))


@cache
def layout_of(*sizes: int) -> Layout:
    return Layout(**dict(zip(Blocks._fields, sizes, strict=True)))
