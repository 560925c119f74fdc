"""The joint density of slopes that share an unknown scale, from a table of one slope's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rrbayes.inference.compiled import compiled, exp32, f32, log32

ROWS = 3072
SMALLEST, LARGEST = 1e-5, 1e9
LEAST = -1e6
"""Stands for any lower log density, so that sums stay within whole numbers' range."""


class SharedScale(NamedTuple):
    tables: np.ndarray
    """One slope's log density: by its kind, its size, evenly spaced in logs, and the scale."""
    log_weights: np.ndarray

    @classmethod
    def of(
        cls,
        kinds: list[Callable[[np.ndarray], np.ndarray]],
        scales: np.ndarray,
        weights: np.ndarray,
        slopes: int,
    ) -> SharedScale:
        """Each of `kinds` is a symmetric log density, at a scale of 1."""
        sizes = np.geomspace(SMALLEST, LARGEST, ROWS)[:, None] / scales
        tables = np.array([log_density(sizes) for log_density in kinds]) - np.log(scales)
        if slopes == 1:  # with nothing to share it, the scale can be summed out now
            tables, weights = (
                np.logaddexp.reduce(tables + np.log(weights), axis=-1, keepdims=True),
                np.ones(1),
            )
        return cls(tables.clip(LEAST).astype(f32), np.log(weights).astype(f32))

    def log_density(self, slopes: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        places = np.log(np.abs(slopes.T, dtype=f32, order="C").clip(SMALLEST) / f32(SMALLEST))
        return _log_density(places * f32((ROWS - 1) / np.log(LARGEST / SMALLEST)), kinds, *self)


@compiled
def _log_density(
    places: np.ndarray, kinds: np.ndarray, tables: np.ndarray, log_weights: np.ndarray
) -> np.ndarray:
    nodes = len(log_weights)
    result, terms = np.full(len(places), -np.inf), np.empty(nodes, f32)
    for draw in range(len(places)):
        for node in range(nodes):
            terms[node] = log_weights[node]
        for slope in range(len(kinds)):
            place, kind = places[draw, slope], kinds[slope]
            if not place < ROWS - 1:
                break
            row = int(place)
            below, above, share = tables[kind, row], tables[kind, row + 1], place - f32(row)
            for node in range(nodes):
                terms[node] += below[node] + share * (above[node] - below[node])
        else:
            whole = np.int32(-(2**31))  # the largest of whole numbers vectorizes, and is near enough
            for node in range(nodes):
                whole = max(whole, np.int32(terms[node]))
            peak, total = f32(whole), f32(0)
            for node in range(nodes):
                total += exp32(terms[node] - peak)
            result[draw] = peak + log32(total)
    return result
