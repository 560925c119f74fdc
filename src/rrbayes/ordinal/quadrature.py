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
from typing import NamedTuple

import numpy as np

from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.elementary import exp64
from rrbayes.ordinal import answer
from rrbayes.ordinal.answer import Scratch
from rrbayes.ordinal.groups import OWN, Rows

LANES = 32
"""Nodes that are computed together."""
STEP = 0.68
"""In standard deviations of the integrand."""
AGREEMENT = 1e-4
"""Of the two coarser rules. Halving a step at least squares the error of so smooth an integrand."""
NEGLIGIBLE, NOTHING = 18.0, 28.0
"""In logs, below the integrand's peak: where the march stops, and which nodes it does not even keep."""
MAX_HALVINGS = 6
SLIGHT = 6.0
"""A group whose answers can narrow its prior's variance by less than this is marched through from z = 0."""
Z, SHARE = 0, 1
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


class Given(NamedTuple):
    """The parameters, as the rule needs them, and its scratch space."""

    eta: np.ndarray
    """Each row's score."""
    cuts: np.ndarray
    sd: float
    at: Scratch
    z: np.ndarray
    values: np.ndarray


@compiled
def given(rows: Rows, slopes: np.ndarray, cuts: np.ndarray, sd: float) -> Given:
    eta = np.empty(len(rows.x))
    for row in range(len(eta)):
        eta[row] = answer.score_of(rows.x, row, slopes)
    return Given(eta, cuts, abs(sd), answer.scratch(len(cuts), LANES), np.empty(LANES), np.empty(LANES))


@inlined
def _log_integrand(rows: Rows, group: int, given: Given, first: float, step: float) -> float:
    """Fill in `z` and `values` for a run of nodes, and give the highest value."""
    chances, at, z, values = rows.chances[OWN], given.at, given.z, given.values
    for lane in range(LANES):
        z[lane] = first + lane * step
        values[lane] = -z[lane] * z[lane] / 2
    for row in range(rows.starts[group], rows.starts[group + 1]):
        eta, weight = given.eta[row], rows.weights[row]
        for lane in range(LANES):
            at.eta[lane] = eta + given.sd * z[lane]
        answer.chance_of_row(chances, row, given.cuts, rows.logit, at, LANES)
        for lane in range(LANES):
            values[lane] += weight * answer.log_chance(at, lane)
    highest = -np.inf
    for lane in range(LANES):
        highest = max(highest, values[lane])
    return highest


@inlined
def _may_matter_beyond(rows: Rows, group: int, given: Given, z: float, side: int, least: float) -> bool:
    """Whether the log integrand could pass `least` further that way."""
    ceiling = -0.5 * max(side * z, 0.0) ** 2
    for row in range(rows.starts[group], rows.starts[group + 1]):
        if not ceiling > least:
            break
        given.at.eta[0] = given.eta[row] + given.sd * z
        answer.chance_of_row(rows.chances[side], row, given.cuts, rows.logit, given.at, 1)
        ceiling += rows.weights[row] * answer.log_chance(given.at, 0)
    return ceiling > least


@inlined
def _keep(table: np.ndarray, count: int, given: Given, least: float) -> int:
    for lane in range(LANES):
        table[Z, count], table[SHARE, count] = given.z[lane], given.values[lane]
        count += given.values[lane] > least
    return count


@inlined
def mode(rows: Rows, group: int, given: Given, z: float, tolerance: float) -> tuple[float, float]:
    """The mode that a climb from `z` reaches, and the log likelihood's curvature there, by the intercept."""
    chances, at, sd = rows.chances[OWN], given.at, given.sd
    low, high, last = -np.inf, np.inf, np.inf
    for _ in range(200):
        slope, curvature = -z, 0.0
        for row in range(rows.starts[group], rows.starts[group + 1]):
            at.eta[0] = given.eta[row] + sd * z
            count = answer.chance_of_row(chances, row, given.cuts, rows.logit, at, 1)
            answer.differentiate(count, at, 1)
            slope -= rows.weights[row] * at.by_shift[0] * sd
            for a in range(count):
                curvature -= rows.weights[row] * answer.cross_derivative(at, a, 0)
        curvature = max(curvature, 0.0)
        step = slope / (1 + sd * sd * curvature)
        if not step * slope > tolerance:
            return z + step, curvature
        # Newton's step, unless bisection would do better.
        low, high = (z, high) if slope > 0 else (low, z)
        if high - low < np.inf and (abs(step) > 0.9 * last or not low <= z + step <= high):
            step = (low + high) / 2 - z
        step = math.copysign(min(abs(step), 3 + abs(z)), step)
        z, last = z + step, abs(step)
    return z, curvature


@inlined
def nodes(rows: Rows, group: int, given: Given, table: np.ndarray) -> tuple[int, float, float]:
    """Fill in the rows `Z` and `SHARE` of `table`. Gives the number of nodes, the step and the log integral.

    The number is 0 if the table is too short. `LANES` more nodes, of no share, pad out the last run.
    """
    variance, concave, z, values = given.sd**2, len(rows.chances) == 1, given.z, given.values
    origin, curvature = 0.0, rows.steepest[group] / 2
    if variance * rows.steepest[group] > SLIGHT:
        origin, curvature = mode(rows, group, given, 0.0, 2.0)
    unit = 1 / math.sqrt(1 + variance * curvature_to_resolve(rows, group, curvature))
    for halvings in range(MAX_HALVINGS + 1):
        relative = STEP / 2**halvings
        step, reach = relative * unit, (LANES - 1) / 2 * relative * unit
        peak = _log_integrand(rows, group, given, origin - reach, step)
        count = _keep(table, 0, given, peak - NOTHING)
        for side, last in ((-1, values[0]), (1, values[-1])):
            edge, allowed = origin + side * reach, 2**40
            while last > peak - NEGLIGIBLE or (
                not concave and _may_matter_beyond(rows, group, given, edge, side, peak - NEGLIGIBLE)
            ):
                stride = min(allowed, longest_stride(peak - NEGLIGIBLE - last, relative))
                highest = _log_integrand(
                    rows, group, given, edge + side * stride * step, side * stride * step
                )
                allowed = longest_stride(peak - NEGLIGIBLE - highest, relative)
                if stride <= allowed:
                    edge, last, peak = z[-1], values[-1], max(peak, highest)
                    if count + 2 * LANES > table.shape[1]:
                        return 0, 0.0, 0.0
                    count = _keep(table, count, given, peak - NOTHING)
        if not count:  # parameters so far out that nothing is finite
            table[Z, 0], table[SHARE, 0], count = origin, peak, 1
        mass = odd = 0.0
        for k in range(count):
            table[SHARE, k] = exp64(table[SHARE, k] - peak)
            mass += table[SHARE, k]
            odd += table[SHARE, k] * (math.floor((table[Z, k] - origin) / step) & 1)
        if not abs(mass - 2 * odd) > AGREEMENT * mass:
            break
    for k in range(count):
        table[SHARE, k] /= mass
    for k in range(count, count + LANES):
        table[Z, k], table[SHARE, k] = origin, 0
    return count, step, peak + math.log(mass * step / math.sqrt(2 * math.pi))
