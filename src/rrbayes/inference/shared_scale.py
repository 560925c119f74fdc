"""The joint density of slopes that share an unknown scale, from a table of one slope's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rrbayes.inference import lanes
from rrbayes.inference.compiled import compiled, f32, inlined
from rrbayes.inference.elementary import exp32, log32
from rrbayes.inference.lanes import WIDTH, cast, load, padded, store

ROWS = 3072
SMALLEST, LARGEST = 1e-5, 1e9
LEAST, NEVER = -1e6, -1e30
"""They stand for any lower log density, and for the log of no weight."""


class SharedScale(NamedTuple):
    tables: np.ndarray
    """One slope's log density: by its kind, its size, evenly spaced in logs, and the scale. Flattened."""
    log_weights: np.ndarray
    scales: int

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
        # A run of lanes reads on past a row's end, where no scale has any weight.
        log_weights = np.pad(np.log(weights), (0, padded(len(weights)) - len(weights)), constant_values=NEVER)
        return cls(
            np.pad(tables.clip(LEAST).ravel(), (0, WIDTH)).astype(f32), log_weights.astype(f32), len(weights)
        )

    def log_density(self, slopes: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        places = np.log(np.maximum(np.abs(slopes, dtype=f32, order="C") / f32(SMALLEST), 1))
        return _log_density(places * f32((ROWS - 1) / np.log(LARGEST / SMALLEST)), kinds, *self)


@compiled
def _log_density(
    places: np.ndarray, kinds: np.ndarray, tables: np.ndarray, log_weights: np.ndarray, scales: int
) -> np.ndarray:
    result, terms = np.full(places.shape[1], -np.inf), np.empty_like(log_weights)
    for draw in range(len(result)):
        for slope in range(len(kinds)):
            if not places[slope, draw] < ROWS - 1:
                break
        else:
            result[draw] = _summed(places, draw, kinds, tables, log_weights, scales, terms)
    return result


@inlined
def _summed(
    places: np.ndarray,
    draw: int,
    kinds: np.ndarray,
    tables: np.ndarray,
    log_weights: np.ndarray,
    scales: int,
    terms: np.ndarray,
) -> float:
    """Over the scales, which run in lanes. `terms` is scratch space."""
    if scales == 1 and len(kinds) == 1:
        row = int(places[0, draw])
        return log_weights[0] + tables[row] + (places[0, draw] - f32(row)) * (tables[row + 1] - tables[row])
    highest, total = cast(NEVER, f32), cast(0, f32)
    for run in range(len(terms) // WIDTH):
        term = load(log_weights, run)
        for slope in range(len(kinds)):
            row = int(places[slope, draw])
            first = (kinds[slope] * ROWS + row) * scales
            below, above = load(tables[first:], run), load(tables[first + scales :], run)
            term += below + (places[slope, draw] - f32(row)) * (above - below)
        store(terms, run, term)
        highest = lanes.at_least(term, highest)
    peak = -lanes.least(-highest)
    for run in range(len(terms) // WIDTH):
        total += exp32(load(terms, run) - peak)
    return peak + log32(lanes.total(total))
