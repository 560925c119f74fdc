"""Mixtures of multivariate Student-t distributions: the proposals of the importance sampler.

Points are columns throughout, so that loops over them vectorize.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from rrbayes.inference.compiled import compiled
from rrbayes.inference.lanes import WIDTH, cast, load, padded, read, store

QUANTILE_BITS = 14


def degrees_of_freedom(dimension: int) -> int:
    """Heavy tails cost more in many dimensions. The sum with `dimension` is even: densities need no logs."""
    return dimension + 2 if dimension > 2 else dimension + 4


class Mixture(NamedTuple):
    shares: np.ndarray
    centres: np.ndarray
    roots: np.ndarray
    """Lower Cholesky factors of the components' scale matrices."""

    def densities(self, points: np.ndarray) -> np.ndarray:
        """Each component's density times its share, up to a constant that depends on the dimension alone."""
        return _densities(points, *self, degrees_of_freedom(len(points)), len(self.shares))[
            :, : points.shape[1]
        ]

    def density(self, points: np.ndarray) -> np.ndarray:
        """The sum of the `densities`."""
        return _densities(points, *self, degrees_of_freedom(len(points)), 1)[0, : points.shape[1]]

    def joined(self, other: Mixture, share: float) -> Mixture:
        """Both mixtures as one, of which `other` makes up `share`."""
        shares = (
            self.shares * ((1 - share) / self.shares.sum()),
            other.shares * (share / other.shares.sum()),
        )
        centres, roots = (self.centres, other.centres), (self.roots, other.roots)
        return Mixture(np.concatenate(shares), np.concatenate(centres), np.concatenate(roots))

    def plus(self, other: Mixture) -> Mixture:
        """Their sum, in which a component that both have is there once."""
        shares, centres, roots = (np.concatenate(pair) for pair in zip(self, other, strict=True))
        firsts: dict[bytes, int] = {}
        places = [firsts.setdefault(centres[k].tobytes() + roots[k].tobytes(), k) for k in range(len(shares))]
        kept = list(firsts.values())
        return Mixture(np.bincount(places, shares)[kept], centres[kept], roots[kept])

    def draw(self, size: int, rng: np.random.Generator) -> tuple[np.ndarray, Mixture]:
        """Quasi-random points, and this mixture with each component's count of them as its share."""
        dimension = self.centres.shape[1]
        ends = np.rint(np.cumsum(self.shares) * (size / self.shares.sum())).astype(np.int64)
        # A random digital shift keeps the Sobol net's balance and makes each point uniform.
        shifts = rng.integers(2**QUANTILE_BITS, size=dimension + 1)
        points = _draw(
            _sobol(dimension, size), shifts, *_quantiles(dimension), ends, self.centres, self.roots
        )
        counts = ends.astype(float)
        counts[1:] -= ends[:-1]
        return points, self._replace(shares=counts)


def fit_mixture(points: np.ndarray, components: int, rng: np.random.Generator, steps: int = 4) -> Mixture:
    """A few steps of EM on equally weighted points, from randomly chosen centres."""
    dimension, size = points.shape
    centre = points.sum(axis=1) / size
    deviations = points - centre[:, None]
    overall = deviations @ deviations.T / size + 1e-14 * np.eye(dimension)
    root = np.linalg.cholesky(overall)
    if components == 1:
        return Mixture(np.ones(1), centre[None], root[None])
    centres = points[:, rng.integers(size, size=components)].T.copy()
    mixture = Mixture(np.ones(components), centres, np.repeat(0.7 * root[None], components, axis=0))
    for _ in range(steps):
        mixture = Mixture(*_refitted(points, np.ascontiguousarray(mixture.densities(points)), overall))
    return mixture


@cache
def _sobol(dimension: int, size: int) -> np.ndarray:
    from scipy.stats import qmc  # slow to import, and maximum likelihood does without it

    uniform = qmc.Sobol(dimension + 1, rng=0).random_base2((size - 1).bit_length())[:size]
    return np.ascontiguousarray(uniform.T * 2**QUANTILE_BITS, dtype=np.int16)


@cache
def _quantiles(dimension: int) -> tuple[np.ndarray, np.ndarray]:
    """Tables of normal quantiles, and of the factors that stretch a normal vector into a Student-t one."""
    levels = (np.arange(2**QUANTILE_BITS) + 0.5) / 2**QUANTILE_BITS
    df = degrees_of_freedom(dimension)
    return special.ndtri(levels), np.sqrt(df / special.chdtri(df, levels))


@compiled
def _draw(
    sobol: np.ndarray,
    shifts: np.ndarray,
    normal: np.ndarray,
    stretch: np.ndarray,
    ends: np.ndarray,
    centres: np.ndarray,
    roots: np.ndarray,
) -> np.ndarray:
    dimension, size = len(sobol) - 1, sobol.shape[1]
    points, factors = np.empty((dimension, size)), np.empty(size)
    for n in range(size):
        factors[n] = stretch[np.uint16(sobol[0, n] ^ shifts[0])]
    for i in range(dimension):
        row, levels, shift = points[i], sobol[i + 1], shifts[i + 1]
        for n in range(size):
            row[n] = factors[n] * normal[np.uint16(levels[n] ^ shift)]
    for component in range(len(ends)):
        first, end = ends[component - 1] if component else 0, ends[component]
        # From the last row up, so that those it needs are still standard.
        for i in range(dimension - 1, -1, -1):
            row, centre, factor = points[i, first:end], centres[component, i], roots[component, i, i]
            for n in range(len(row)):
                row[n] = centre + factor * row[n]
            for j in range(i):
                earlier, factor = points[j, first:end], roots[component, i, j]
                for n in range(len(row)):
                    row[n] += factor * earlier[n]
    return points


@compiled
def _densities(
    points: np.ndarray, shares: np.ndarray, centres: np.ndarray, roots: np.ndarray, df: int, rows: int
) -> np.ndarray:
    """With one row, their sum."""
    dimension, size = points.shape
    result, heights, inverses = np.zeros((rows, padded(size))), shares.copy(), np.empty(centres.shape)
    for component in range(len(shares)):
        for i in range(dimension):
            inverses[component, i] = 1 / roots[component, i, i]
            heights[component] *= inverses[component, i]
    block, standard = np.empty((dimension, WIDTH)), np.empty((dimension, WIDTH))
    for first in range(0, size, WIDTH):
        read(block, points, first)
        for component in range(len(shares)):
            squares = cast(df, np.float64)
            for i in range(dimension):
                z = load(block, i) - centres[component, i]
                for j in range(i):
                    z -= roots[component, i, j] * load(standard, j)
                z *= inverses[component, i]
                store(standard, i, z)
                squares += z * z
            ratio, density = df / squares, cast(heights[component], np.float64)
            for _ in range((df + dimension) // 2):
                density *= ratio
            row = result[min(component, rows - 1)]
            store(row, first // WIDTH, load(row, first // WIDTH) + density)
    return result


@compiled
def _refitted(points: np.ndarray, densities: np.ndarray, overall: np.ndarray) -> tuple[np.ndarray, ...]:
    """The M step. Each scale matrix is shrunk towards `overall`, so that no component collapses."""
    dimension, size = points.shape
    components = len(densities)
    shares, centres = np.empty(components), np.empty((components, dimension))
    scales = np.empty((components, dimension, dimension))
    total, membership, roots = np.full(size, 1e-300), np.empty(size), np.empty(size)
    deviations = np.empty((dimension, size))
    for component in range(components):
        for n in range(size):
            total[n] += densities[component, n]
    pull = math.sqrt(dimension)
    for component in range(components):
        share = 1e-9
        for n in range(size):
            membership[n] = densities[component, n] / total[n]
            roots[n] = math.sqrt(membership[n])
            share += membership[n]
        shares[component] = share
        for i in range(dimension):
            centre = 0.0
            for n in range(size):
                centre += membership[n] * points[i, n]
            centre /= share
            centres[component, i] = centre
            for n in range(size):
                deviations[i, n] = roots[n] * (points[i, n] - centre)
        moments = np.dot(deviations, deviations.T)
        for i in range(dimension):
            for j in range(dimension):
                scales[component, i, j] = (moments[i, j] + pull * overall[i, j]) / (share + pull)
        root = np.linalg.cholesky(scales[component])
        for i in range(dimension):
            for j in range(dimension):
                scales[component, i, j] = root[i, j]
    return shares, centres, scales
