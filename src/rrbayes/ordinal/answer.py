"""One answer's probability in float64, with derivatives, accurate far into the tails.

A respondent's true category k has probability F(cut[k] - eta) - F(cut[k-1] - eta). The answer given
has probability `chances[k]` if the truth is k, so its probability is the sum over k of their products.
Rearranged, it is the chance for the category that eta falls in, plus or minus one tail of F for each
cut at which the chance changes. That form never subtracts two numbers close to 1.

Only those active cuts have derivatives. The helpers work on several values of eta at once, one in each of
so many `lanes`: the nodes of a group's intercept, or just one.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from rrbayes.inference.compiled import compiled, exp64, inlined, log64
from rrbayes.inference.newton import Derivatives

FAR_TAIL = 25.0
SMALLEST = 1e-300
KNEE = 5.0
"""The normal tail over its density, times z + KNEE, is all but a polynomial in (z - KNEE) / (z + KNEE)."""


def _stretched_mills_ratio(t: np.ndarray) -> np.ndarray:
    z = KNEE * (1 + t) / (1 - t)
    return (z + KNEE) * special.erfcx(z / math.sqrt(2)) * math.sqrt(math.pi / 2)


_MILLS = np.polynomial.Chebyshev.interpolate(_stretched_mills_ratio, 19).convert(
    kind=np.polynomial.Polynomial
)
_MILLS_PAIRS = tuple(map(tuple, _MILLS.coef.reshape(-1, 2)[::-1].tolist()))


class Scratch(NamedTuple):
    active: np.ndarray
    """The places of a row's active cuts."""
    first: np.ndarray
    """By active cut and lane: the log probability's derivative."""
    second: np.ndarray
    """Likewise, the probability's second derivative, over the probability."""
    cross: np.ndarray
    """For each active cut: the log probability's second derivative by it and by a shift of all cuts."""
    eta: np.ndarray
    probability: np.ndarray
    log_unit: np.ndarray
    """Of the unit that the probability is in, where it would underflow."""
    by_shift: np.ndarray
    """The log probability's derivative by a shift of all cuts."""


@compiled
def scratch(cuts: int, lanes: int) -> Scratch:
    by_cut, by_lane = np.zeros((2, cuts, lanes)), np.zeros((4, lanes))
    return Scratch(
        np.zeros(cuts, np.int64),
        by_cut[0],
        by_cut[1],
        np.zeros(cuts),
        by_lane[0],
        by_lane[1],
        by_lane[2],
        by_lane[3],
    )


@inlined
def _tail(distance: float, log_unit: float, logit: bool) -> tuple[float, float, float]:
    """F(-distance) and the density there, in units of exp(log_unit), and the log density's rate of decay."""
    if logit:
        odds = exp64(-distance - log_unit)
        near = 1.0 if log_unit else 1 / (1 + odds)
        return odds * near, odds * near * near, 2 * near - 1
    density, inverse = (
        exp64(-0.5 * distance * distance - log_unit) / math.sqrt(2 * math.pi),
        1 / (distance + KNEE),
    )
    t, even, odd = (distance - KNEE) * inverse, 0.0, 0.0
    for even_coefficient, odd_coefficient in _MILLS_PAIRS:
        even, odd = even * (t * t) + even_coefficient, odd * (t * t) + odd_coefficient
    return density * (even + t * odd) * inverse, density, distance


@inlined
def chance(chances: np.ndarray, row: int, cuts: np.ndarray, logit: bool, at: Scratch, lanes: int) -> int:
    """Fill in the probability of the row's answer at each `eta`, and count its active cuts."""
    count = 0
    for j in range(len(cuts)):
        at.active[count] = j
        count += chances[row, j] != chances[row, j + 1]
    for lane in range(lanes):
        at.probability[lane], at.log_unit[lane] = chances[row, 0], np.inf
    for a in range(count):
        cut, above = cuts[at.active[a]], chances[row, at.active[a] + 1]
        for lane in range(lanes):
            distance, held, nearest = abs(cut - at.eta[lane]), at.probability[lane], at.log_unit[lane]
            at.probability[lane] = above if cut < at.eta[lane] else held
            at.log_unit[lane] = distance if distance < nearest else nearest
    for lane in range(lanes):
        nearest = at.log_unit[lane]
        far = (at.probability[lane] == 0) & (nearest > FAR_TAIL)
        at.log_unit[lane] = (-nearest if logit else -0.5 * nearest * nearest) if far else 0.0
    for a in range(count):
        cut, change = cuts[at.active[a]], chances[row, at.active[a]] - chances[row, at.active[a] + 1]
        for lane in range(lanes):
            side = 1.0 if cut < at.eta[lane] else -1.0
            tail, density, decay = _tail(abs(cut - at.eta[lane]), at.log_unit[lane], logit)
            at.probability[lane] += side * change * tail
            at.first[a, lane], at.second[a, lane] = change * density, side * decay
    return count


@inlined
def log_chance(at: Scratch, lane: int) -> float:
    return log64(at.probability[lane] if at.probability[lane] > SMALLEST else SMALLEST) + at.log_unit[lane]


@inlined
def differentiate(count: int, at: Scratch, lanes: int) -> None:
    """After `chance`."""
    for lane in range(lanes):
        at.by_shift[lane] = 0
    for a in range(count):
        for lane in range(lanes):
            first = at.first[a, lane] / (
                at.probability[lane] if at.probability[lane] > SMALLEST else SMALLEST
            )
            at.first[a, lane], at.second[a, lane] = first, first * at.second[a, lane]
            at.by_shift[lane] += first


@inlined
def cross_derivative(at: Scratch, a: int, lane: int) -> float:
    return at.second[a, lane] - at.first[a, lane] * at.by_shift[lane]


@inlined
def add_among_cuts(
    hessian: np.ndarray, p: int, weight: float, shares: np.ndarray, count: int, at: Scratch, lanes: int
) -> None:
    """The lanes' average, to the lower triangle, where the cuts follow `p` slopes."""
    for a in range(count):
        for b in range(a + 1):
            total, own = 0.0, 1.0 if a == b else 0.0
            for lane in range(lanes):
                total += shares[lane] * (own * at.second[a, lane] - at.first[a, lane] * at.first[b, lane])
            hessian[p + at.active[a], p + at.active[b]] += weight * total


@inlined
def add_by_slopes(
    hessian: np.ndarray, x: np.ndarray, row: int, weight: float, count: int, at: Scratch
) -> None:
    """A slope acts as minus a shift of all cuts, in proportion to its covariate."""
    p, second = x.shape[1], 0.0
    for a in range(count):
        j, cross = p + at.active[a], weight * at.cross[a]
        second += cross
        for i in range(p):
            hessian[j, i] -= cross * x[row, i]
    for i in range(p):
        factor = second * x[row, i]
        for k in range(i + 1):
            hessian[i, k] += factor * x[row, k]


@inlined
def score_of(x: np.ndarray, row: int, slopes: np.ndarray) -> float:
    eta = 0.0
    for i in range(len(slopes)):
        eta += x[row, i] * slopes[i]
    return eta


@inlined
def mirror(hessian: np.ndarray) -> None:
    for i in range(len(hessian)):
        for k in range(i):
            hessian[k, i] = hessian[i, k]


@compiled
def log_likelihood(
    x: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    cuts: np.ndarray,
    logit: bool,
    derivatives: bool,
) -> Derivatives:
    """Of independent answers."""
    p, size, at, whole = len(slopes), len(slopes) + len(cuts), scratch(len(cuts), 1), np.ones(1)
    total, product, gradient, hessian = 0.0, 1.0, np.zeros(size), np.zeros((size, size))
    for row in range(len(x)):
        at.eta[0], weight = score_of(x, row, slopes), weights[row]
        count = chance(chances, row, cuts, logit, at, 1)
        if not at.probability[0] > 0:
            return -np.inf, gradient, hessian
        if weight == 1 and at.probability[0] > 1e-100 and product > 1e-200:  # which saves most logarithms
            total, product = total + at.log_unit[0], product * at.probability[0]
        else:
            total += weight * log_chance(at, 0)
        if derivatives:
            differentiate(count, at, 1)
            for i in range(p):
                gradient[i] -= weight * at.by_shift[0] * x[row, i]
            for a in range(count):
                gradient[p + at.active[a]] += weight * at.first[a, 0]
                at.cross[a] = cross_derivative(at, a, 0)
            add_among_cuts(hessian, p, weight, whole, count, at, 1)
            add_by_slopes(hessian, x, row, weight, count, at)
    mirror(hessian)
    return total + math.log(product), gradient, hessian
