"""One answer's probability in float64, with derivatives, accurate far into the tails.

A respondent's true category k has probability F(cut[k] - eta) - F(cut[k-1] - eta). The answer given
has probability `chances[k]` if the truth is k, so its probability is the sum over k of their products.
Rearranged, it is the chance for the category that eta falls in, plus or minus one tail of F for each
cut at which the chance changes. That form never subtracts two numbers close to 1.

Only those active cuts have derivatives. The helpers work on several values of eta at once, one in each of
so many `lanes`: the nodes of a group's intercept, or a run of rows.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.elementary import exp64, log64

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
    above: np.ndarray
    """By active cut and lane: the answer's chance in the category above the cut."""
    change: np.ndarray
    """Likewise, how much greater its chance is in the category below."""
    first: np.ndarray
    """Likewise, the log probability's derivative."""
    second: np.ndarray
    """Likewise, the probability's second derivative, over the probability."""
    eta: np.ndarray
    probability: np.ndarray
    log_unit: np.ndarray
    """Of the unit that the probability is in, where it would underflow."""
    by_shift: np.ndarray
    """The log probability's derivative by a shift of all cuts."""


@compiled
def scratch(cuts: int, lanes: int) -> Scratch:
    active, cut, lane = np.zeros(cuts, np.int64), np.zeros((4, cuts, lanes)), np.zeros((4, lanes))
    return Scratch(active, cut[0], cut[1], cut[2], cut[3], lane[0], lane[1], lane[2], lane[3])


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
def chance_of_row(
    chances: np.ndarray, row: int, cuts: np.ndarray, logit: bool, at: Scratch, lanes: int
) -> int:
    """Fill in the probability of one row's answer at each `eta`, and count its active cuts."""
    count = 0
    for j in range(len(cuts)):
        below, above = chances[row, j], chances[row, j + 1]
        if below != above:
            for lane in range(lanes):
                at.above[count, lane], at.change[count, lane] = above, below - above
            at.active[count], count = j, count + 1
    lowest = chances[row, 0]
    for lane in range(lanes):
        at.probability[lane] = lowest
    chance(count, cuts, logit, at, lanes)
    return count


@inlined
def chance(count: int, cuts: np.ndarray, logit: bool, at: Scratch, lanes: int) -> None:
    """From `active`, `above` and `change`. `probability` starts as the chance in the lowest category."""
    for lane in range(lanes):
        at.log_unit[lane] = np.inf
    for a in range(count):
        cut = cuts[at.active[a]]
        for lane in range(lanes):
            distance, held, nearest = abs(cut - at.eta[lane]), at.probability[lane], at.log_unit[lane]
            above, is_nearer = at.above[a, lane], (distance < nearest) & (at.change[a, lane] != 0)
            at.probability[lane] = above if cut < at.eta[lane] else held
            at.log_unit[lane] = distance if is_nearer else nearest
    for lane in range(lanes):
        nearest = at.log_unit[lane]
        far = (at.probability[lane] == 0) & (nearest > FAR_TAIL)
        at.log_unit[lane] = (-nearest if logit else -0.5 * nearest * nearest) if far else 0.0
    for a in range(count):
        cut = cuts[at.active[a]]
        for lane in range(lanes):
            side, change = 1.0 if cut < at.eta[lane] else -1.0, at.change[a, lane]
            tail, density, decay = _tail(abs(cut - at.eta[lane]), at.log_unit[lane], logit)
            at.above[a, lane] = (
                side * change * tail
            )  # free now; a loop that writes to more would not vectorize
            at.first[a, lane], at.second[a, lane] = change * density, side * decay
        for lane in range(lanes):
            at.probability[lane] += at.above[a, lane]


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
