"""What the answers that respondents could have given say of a model without groups."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rrbayes.ordinal import scores
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses

CHUNK_CELLS = 4_000_000
IMPOSSIBLE = -200.0
"""A log probability. The score of such an answer is all rounding."""


class _Possible(NamedTuple):
    """For some rows. The arrays run by answer, then row."""

    rows: slice
    probabilities: np.ndarray
    chances: np.ndarray
    """By true category too."""
    scores: np.ndarray
    """By whitened parameter too."""


def expected(data: Responses, whitened: Blocks) -> np.ndarray:
    """Fisher's information."""
    return sum(
        _products(each.scores, each.probabilities * data.weights[each.rows])
        for each in _possible(data, whitened)
    )  # type: ignore[return-value]


def device_noise(data: Responses, whitened: Blocks, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of the scores' covariances over throws of the device, with each truth held fixed.

    The truths are unknown, so they are averaged over in the light of the answers.
    """
    total, given = np.zeros((data.layout.size,) * 2), data.chances_given(whitened.evasion)
    for rows, _, chances, found in _possible(data, whitened):
        truths = data.link.probabilities(data.whitened[rows] @ whitened.slopes, whitened.cuts) * given[rows]
        truths *= (weights[rows] / truths.sum(axis=1).clip(1e-300))[:, None]
        total += _products(found, (chances * truths).sum(axis=-1))
        total -= _products(np.einsum("ank,anp->knp", chances, found), truths.T)
    return total


def _possible(data: Responses, whitened: Blocks) -> Iterator[_Possible]:
    size = max(1, CHUNK_CELLS // (data.categories * (data.categories + data.covariates)))
    for first in range(0, len(data.x), size):
        rows, parts = slice(first, first + size), []
        x = data.whitened[rows]
        for answer in range(data.categories):
            chances = [device.take(rows).chances(np.full(len(x), answer)) for device in data.devices]
            found = scores.of(chances, x, whitened, data.link)
            kept = np.where((found.log_chance > IMPOSSIBLE)[:, None], found.by_parameter(x), 0)
            parts.append((np.exp(found.log_chance), scores.mixed(chances, whitened.evasion), kept))
        yield _Possible(rows, *map(np.array, zip(*parts, strict=True)))


def _products(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    vectors = vectors.reshape(-1, vectors.shape[-1])
    return (vectors.T * weights.ravel()) @ vectors
