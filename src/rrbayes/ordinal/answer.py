"""One answer's probability in float64, with derivatives, accurate far into the tails.

A respondent's true category k has probability F(cut[k] - eta) - F(cut[k-1] - eta). The answer given
has probability `chances[k]` if the truth is k, so its probability is the sum over k of their products.
Rearranged, it is the chance for the category that eta falls in, plus or minus one tail of F for each
cut at which the chance changes. That form never subtracts two numbers close to 1.

Only those active cuts have derivatives. They are kept in the rows of a scratch array, `by_cut`.
"""

import math

import numpy as np

from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.newton import Derivatives

FAR_TAIL = 25.0
PLACE, FIRST, SECOND, CROSS = range(4)
"""The rows of `by_cut`. The last holds the second derivatives by a cut and by a shift of all cuts."""


@inlined
def _tail(distance: float, log_unit: float, logit: bool) -> tuple[float, float, float]:
    """F(-distance) and the density there, in units of exp(log_unit), and the log density's rate of decay."""
    if logit:
        odds = math.exp(-distance)
        near = 1 / (1 + odds)
        tail = (math.exp(-distance - log_unit) if log_unit else odds) * near
        return tail, tail * near, (1 - odds) * near
    density = math.exp(-0.5 * distance * distance - log_unit) / math.sqrt(2 * math.pi)
    if distance < FAR_TAIL:
        return 0.5 * math.erfc(distance / math.sqrt(2)), density, distance
    u = 1 / (distance * distance)
    return density / distance * (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))), density, distance


@inlined
def find_active(chances: np.ndarray, row: int, by_cut: np.ndarray) -> int:
    """Note where the row's active cuts are, and count them."""
    count = 0
    for j in range(chances.shape[1] - 1):
        if chances[row, j] != chances[row, j + 1]:
            by_cut[PLACE, count] = j
            count += 1
    return count


@inlined
def chance(
    chances: np.ndarray, row: int, cuts: np.ndarray, eta: float, logit: bool, count: int, by_cut: np.ndarray
) -> tuple[float, float]:
    """The probability, and the log of the unit that it is in."""
    nearest, probability = np.inf, chances[row, 0]
    for a in range(count):
        j = int(by_cut[PLACE, a])
        nearest = min(nearest, abs(cuts[j] - eta))
        probability = chances[row, j + 1] if cuts[j] < eta else probability
    log_unit = 0.0
    if probability == 0 and nearest > FAR_TAIL:  # it would underflow
        log_unit = -nearest if logit else -0.5 * nearest * nearest
    for a in range(count):
        j = int(by_cut[PLACE, a])
        change, side = chances[row, j] - chances[row, j + 1], 1.0 if cuts[j] < eta else -1.0
        tail, density, decay = _tail(abs(cuts[j] - eta), log_unit, logit)
        probability += side * change * tail
        by_cut[FIRST, a], by_cut[SECOND, a] = change * density, side * decay
    return probability, log_unit


@inlined
def differentiate(probability: float, count: int, by_cut: np.ndarray) -> tuple[float, float]:
    """After `chance`: fill in `by_cut`. Gives the log probability's derivatives by a shift of all cuts."""
    first = second = 0.0
    for a in range(count):
        by_cut[FIRST, a] /= probability
        by_cut[SECOND, a] *= by_cut[FIRST, a]
        first += by_cut[FIRST, a]
    for a in range(count):
        by_cut[CROSS, a] = by_cut[SECOND, a] - by_cut[FIRST, a] * first
        second += by_cut[CROSS, a]
    return first, second


@inlined
def add_among_cuts(hessian: np.ndarray, p: int, weight: float, count: int, by_cut: np.ndarray) -> None:
    """To the lower triangle, where the cuts follow `p` slopes."""
    for a in range(count):
        j = p + int(by_cut[PLACE, a])
        hessian[j, j] += weight * by_cut[SECOND, a]
        for b in range(a + 1):
            hessian[j, p + int(by_cut[PLACE, b])] -= weight * by_cut[FIRST, a] * by_cut[FIRST, b]


@inlined
def add_by_slopes(
    hessian: np.ndarray, x: np.ndarray, row: int, weight: float, count: int, by_cut: np.ndarray
) -> None:
    """A slope acts as minus a shift of all cuts, in proportion to its covariate."""
    p, second = x.shape[1], 0.0
    for a in range(count):
        j, cross = p + int(by_cut[PLACE, a]), weight * by_cut[CROSS, a]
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
    p, size, by_cut = len(slopes), len(slopes) + len(cuts), np.empty((4, len(cuts)))
    total, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    for row in range(len(x)):
        count, weight = find_active(chances, row, by_cut), weights[row]
        probability, log_unit = chance(chances, row, cuts, score_of(x, row, slopes), logit, count, by_cut)
        if not probability > 0:
            return -np.inf, gradient, hessian
        total += weight * (math.log(probability) + log_unit)
        if derivatives:
            first, _ = differentiate(probability, count, by_cut)
            for i in range(p):
                gradient[i] -= weight * first * x[row, i]
            for a in range(count):
                gradient[p + int(by_cut[PLACE, a])] += weight * by_cut[FIRST, a]
            add_among_cuts(hessian, p, weight, count, by_cut)
            add_by_slopes(hessian, x, row, weight, count, by_cut)
    mirror(hessian)
    return total, gradient, hessian
