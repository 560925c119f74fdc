"""Integrating out one group's intercept, by a trapezoid rule that checks its own error.

Write the intercept as sd * z, with z standard normal. Under a device the integrand can have several modes:
one where the answers are true, and one where the device gave them all. So the rule assumes no shape.

- It marches outwards from a mode until a bound on all that lies beyond is negligible.
- Its step comes from a bound on the curvature, so no peak can hide between two nodes. Where the integrand
  is negligible, the same bound allows longer strides.
- The odd nodes and the even ones are two coarser rules. If they disagree, the step is halved.

Direct answers make the integrand log-concave, so there it is its own bound, and its mode sets the step.
"""

import math

import numpy as np

from rrbayes.inference.compiled import compiled, inlined
from rrbayes.ordinal import answer
from rrbayes.ordinal.groups import OWN, Rows

STEP = 0.68
"""In standard deviations of the integrand."""
AGREEMENT = 1e-4
"""Of the two coarser rules. Halving a step at least squares the error of so smooth an integrand."""
NEGLIGIBLE = 25.0
"""In logs, below the integrand's peak."""
MAX_HALVINGS = 6
TYPICAL = 1 / 3
"""The share of a group's `steepest` that sets its step under a device."""


@inlined
def curvature_to_resolve(rows: Rows, group: int, at_mode: float) -> float:
    """Of the group's log likelihood, by its intercept. Even a group of one mind has an edge to resolve."""
    edge = 1.0 if rows.logit else 3.0
    return at_mode + edge if len(rows.chances) == 1 else TYPICAL * rows.steepest[group] + edge / 4


@inlined
def longest_stride(depth: float, step: float) -> int:
    """In nodes: the furthest apart that two points can lie with no peak `depth` higher between them."""
    return max(1, int(math.sqrt(8 * TYPICAL * min(max(depth, 0.0), 1e12)) / step))


@inlined
def _log_likelihood(
    rows: Rows, which: int, group: int, eta: np.ndarray, shift: float, cuts: np.ndarray, by_cut: np.ndarray
) -> float:
    """Given the group's intercept, `shift`. Under `which` chances: their own, or a bound."""
    chances, total, product = rows.chances[which], 0.0, 1.0
    for row in range(rows.starts[group], rows.starts[group + 1]):
        count = answer.find_active(chances, row, by_cut)
        probability, log_unit = answer.chance(chances, row, cuts, eta[row] + shift, rows.logit, count, by_cut)
        if rows.weights[row] == 1 and probability > 1e-100 and product > 1e-200:
            product, total = product * probability, total + log_unit
        else:
            total += rows.weights[row] * (math.log(max(probability, 1e-300)) + log_unit)
    return total + math.log(product)


@compiled
def mode(
    rows: Rows,
    group: int,
    eta: np.ndarray,
    cuts: np.ndarray,
    sd: float,
    by_cut: np.ndarray,
    z: float,
    tolerance: float,
) -> tuple[float, float]:
    """The mode that a climb from `z` reaches, and the log likelihood's curvature there, by the intercept."""
    chances, low, high, last = rows.chances[OWN], -np.inf, np.inf, np.inf
    for _ in range(200):
        slope, curvature = -z, 0.0
        for row in range(rows.starts[group], rows.starts[group + 1]):
            count = answer.find_active(chances, row, by_cut)
            probability, _ = answer.chance(chances, row, cuts, eta[row] + sd * z, rows.logit, count, by_cut)
            first, second = answer.differentiate(max(probability, 1e-300), count, by_cut)
            slope -= rows.weights[row] * first * sd
            curvature -= rows.weights[row] * second
        curvature = max(curvature, 0.0)
        step = slope / (1 + sd * sd * curvature)
        if not step * slope > tolerance:
            break
        # Newton's step, unless bisection would do better.
        low, high = (z, high) if slope > 0 else (low, z)
        if high - low < np.inf and (abs(step) > 0.9 * last or not low <= z + step <= high):
            step = (low + high) / 2 - z
        step = math.copysign(min(abs(step), 3 + abs(z)), step)
        z, last = z + step, abs(step)
    return z, curvature


@compiled
def nodes(
    rows: Rows,
    group: int,
    eta: np.ndarray,
    cuts: np.ndarray,
    sd: float,
    by_cut: np.ndarray,
    table: np.ndarray,
) -> tuple[np.ndarray, int, float, float]:
    """A `table` whose first rows hold each node's z and its share; their number; the step; the log integral.

    The table that is given is filled, or replaced if it is too short.
    """
    origin, curvature = mode(rows, group, eta, cuts, sd, by_cut, 0.0, 0.05)
    unit, concave = (
        1 / math.sqrt(1 + sd * sd * curvature_to_resolve(rows, group, curvature)),
        len(rows.chances) == 1,
    )
    for halvings in range(MAX_HALVINGS + 1):
        relative = STEP / 2**halvings
        step, count, peak = relative * unit, 0, -np.inf
        for side in range(-1, 2, 2):
            position, stride, last, ceiling = -1, 1, np.inf, 0.0
            while True:
                z = origin + side * (position + stride + 0.5) * step
                value = _log_likelihood(rows, OWN, group, eta, sd * z, cuts, by_cut) - z * z / 2
                if stride > longest_stride(peak - NEGLIGIBLE - max(last, value), relative):
                    stride //= 2
                    continue
                position, last, peak = position + stride, value, max(peak, value)
                if value > peak - NEGLIGIBLE:
                    if count == len(table):
                        table = np.concatenate((table, table))
                    table[count, 0], table[count, 1], count, stride = z, value, count + 1, 1
                    continue
                prior = -0.5 * max(side * z, 0.0) ** 2
                if not concave and ceiling + prior > peak - NEGLIGIBLE:
                    ceiling = _log_likelihood(rows, side, group, eta, sd * z, cuts, by_cut)
                if concave or not ceiling + prior > peak - NEGLIGIBLE:
                    break
                stride = longest_stride(peak - NEGLIGIBLE - value, relative)
        mass = odd = 0.0
        for k in range(count):
            table[k, 1] = math.exp(table[k, 1] - peak)
            mass += table[k, 1]
            odd += table[k, 1] * (math.floor((table[k, 0] - origin) / step) & 1)
        if not abs(mass - 2 * odd) > AGREEMENT * mass:
            break
    for k in range(count):
        table[k, 1] /= mass
    return table, count, step, peak + math.log(mass * step / math.sqrt(2 * math.pi))
