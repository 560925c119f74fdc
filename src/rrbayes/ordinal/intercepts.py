"""The likelihood of groups in float64, and what their answers say of their intercepts.

At each node z of the quadrature the model has no groups, but one more covariate, z, whose slope is the
groups' sd. Louis's identity turns that model's score and information into the integral's: the mean score,
and the mean information less the score's variance.
"""

import math
from typing import NamedTuple

import numpy as np

from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.newton import Derivatives
from rrbayes.ordinal import answer, quadrature
from rrbayes.ordinal.groups import OWN, Rows
from rrbayes.ordinal.quadrature import LANES, SHARE, Given, Z


class Conditional(NamedTuple):
    """The distribution of each distinct group's intercept, given its answers and the parameters."""

    mode: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    quantiles: np.ndarray


@compiled
def log_likelihood(
    rows: Rows, copies: np.ndarray, slopes: np.ndarray, cuts: np.ndarray, sd: float, derivatives: bool
) -> Derivatives:
    """Derivatives are by the slopes, the cuts and `sd`, whose sign makes no difference to the value."""
    size = len(slopes) + len(cuts) + 1
    total, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    given, table = quadrature.given(rows, slopes, cuts, sd), np.empty((2, 8 * LANES))
    scores, own, sums = np.empty((size + 2, 0)), np.empty((size + 1, size + 1)), np.empty((2, size + 1))
    for group in range(len(copies)):
        count = 0
        while not count:
            count, _, log_integral = quadrature.nodes(rows, group, given, table)
            table = table if count else np.empty((2, 4 * table.shape[1]))
        total += copies[group] * log_integral
        if derivatives:
            if scores.shape[1] < table.shape[1]:
                scores = np.empty((size + 2, table.shape[1]))
            padded = -(-count // LANES) * LANES
            _given_nodes(rows, group, given, table, padded, scores, own)
            _add_louis(table, padded, scores, own, sums, copies[group], gradient, hessian)
    if sd < 0:
        gradient[-1] *= -1
        for i in range(size - 1):
            hessian[-1, i] *= -1
    answer.mirror(hessian)
    return total, gradient, hessian


@inlined
def _given_nodes(
    rows: Rows,
    group: int,
    given: Given,
    table: np.ndarray,
    nodes: int,
    scores: np.ndarray,
    hessian: np.ndarray,
) -> None:
    """Fill in the log integrand's `scores` by node, and its mean `hessian`: by the parameters, then z."""
    x, chances, p, at, sd = rows.x, rows.chances[OWN], rows.x.shape[1], given.at, given.sd
    by_sd, by_z = len(hessian) - 2, len(hessian) - 1
    for i in range(len(hessian)):
        for j in range(len(hessian)):
            hessian[i, j] = 0
        for k in range(nodes):
            scores[i, k] = 0
    for first in range(0, nodes, LANES):
        z, shares, by_intercept = table[Z, first:], table[SHARE, first:], scores[by_z, first:]
        for row in range(rows.starts[group], rows.starts[group + 1]):
            eta, weight = given.eta[row], rows.weights[row]
            for lane in range(LANES):
                at.eta[lane] = eta + sd * z[lane]
            count = answer.chance_of_row(chances, row, given.cuts, rows.logit, at, LANES)
            answer.differentiate(count, at, LANES)
            answer.add_among_cuts(hessian, p, weight, shares, count, at, LANES)
            _add(by_intercept, -weight, at.by_shift)
            for i in range(p):
                _add(scores[i, first:], -weight * x[row, i], at.by_shift)
            second = 0.0
            for a in range(count):
                j, plain, times_z, times_square = p + at.active[a], 0.0, 0.0, 0.0
                _add(scores[j, first:], weight, at.first[a])
                for lane in range(LANES):
                    cross = weight * shares[lane] * answer.cross_derivative(at, a, lane)
                    plain += cross
                    times_z += cross * z[lane]
                    times_square += cross * z[lane] * z[lane]
                second += plain
                hessian[by_sd, j] -= times_z
                hessian[by_sd, by_sd] += times_square
                hessian[by_z, j] -= sd * plain
                hessian[by_z, by_sd] += sd * times_z
                hessian[by_z, by_z] += sd * sd * plain
                for i in range(p):
                    hessian[j, i] -= plain * x[row, i]
                    hessian[by_sd, i] += times_z * x[row, i]
                    hessian[by_z, i] += sd * plain * x[row, i]
            for i in range(p):
                factor = second * x[row, i]
                for k in range(i + 1):
                    hessian[i, k] += factor * x[row, k]
    mean = 0.0
    for k in range(nodes):
        mean += table[SHARE, k] * scores[by_z, k]
        scores[by_sd, k], scores[by_z, k] = table[Z, k] * scores[by_z, k], sd * scores[by_z, k] - table[Z, k]
    hessian[by_z, by_sd] += mean
    hessian[by_z, by_z] -= 1


@inlined
def _add(totals: np.ndarray, factor: float, values: np.ndarray) -> None:
    for lane in range(LANES):
        totals[lane] += factor * values[lane]


@inlined
def _add_louis(
    table: np.ndarray,
    nodes: int,
    scores: np.ndarray,
    hessian_of_group: np.ndarray,
    sums: np.ndarray,
    copies: float,
    gradient: np.ndarray,
    hessian: np.ndarray,
) -> None:
    """In a large group the mean information and the score's variance are huge, and all but cancel.

    The integral does not depend on z, so its derivatives by z are pure error. They serve as control
    variates, and take that error out of the others.
    """
    z, own, means, control = len(gradient), hessian_of_group, sums[0], sums[1]
    for i in range(z + 1):
        mean = 0.0
        for k in range(nodes):
            mean += table[SHARE, k] * scores[i, k]
        means[i] = mean
        for k in range(nodes):
            scores[i, k] -= mean
            scores[z + 1, k] = table[SHARE, k] * scores[i, k]
        for j in range(i + 1):
            covariance = 0.0
            for k in range(nodes):
                covariance += scores[z + 1, k] * scores[j, k]
            own[i, j] += covariance
            control[j] = covariance
    for i in range(z):
        control[i] /= -control[z]
        gradient[i] += copies * (means[i] + control[i] * means[z])
        for j in range(i + 1):
            correction = control[i] * own[z, j] + control[j] * (own[z, i] + control[i] * own[z, z])
            hessian[i, j] += copies * (own[i, j] + correction)


@compiled
def conditional(
    rows: Rows, slopes: np.ndarray, cuts: np.ndarray, sd: float, levels: np.ndarray, with_modes: bool
) -> Conditional:
    """`levels` are those of the quantiles, in increasing order."""
    groups, sd = len(rows.steepest), abs(sd)
    found = Conditional(np.zeros(groups), np.zeros(groups), np.zeros(groups), np.zeros((groups, len(levels))))
    given, table = quadrature.given(rows, slopes, cuts, sd), np.empty((2, 8 * LANES))
    for group in range(groups):
        count = 0
        while not count:
            count, step, _ = quadrature.nodes(rows, group, given, table)
            table = table if count else np.empty((2, 4 * table.shape[1]))
        mean = variance = 0.0
        highest = 0
        for k in range(count):
            mean += table[SHARE, k] * table[Z, k]
            highest = k if table[SHARE, k] > table[SHARE, highest] else highest
        for k in range(count):
            variance += table[SHARE, k] * (table[Z, k] - mean) ** 2
        found.mean[group], found.sd[group] = sd * mean, sd * math.sqrt(variance)
        if with_modes:
            found.mode[group] = sd * quadrature.mode(rows, group, given, table[Z, highest], 1e-14)[0]
        # Spreading each node's share over its cell adds variance, which shrinking takes out again.
        shrinking, below, level = math.sqrt(variance / (variance + step * step / 12)), 0.0, 0
        for rank in range(-count, count):
            k = -1 - rank if rank < 0 else rank
            if (table[Z, k] < table[Z, 0]) != (rank < 0):  # only those below the first were found downwards
                continue
            while level < len(levels) and levels[level] <= below + table[SHARE, k]:
                z = table[Z, k] + step * ((levels[level] - below) / table[SHARE, k] - 0.5)
                found.quantiles[group, level], level = sd * (mean + shrinking * (z - mean)), level + 1
            below += table[SHARE, k]
    return found
