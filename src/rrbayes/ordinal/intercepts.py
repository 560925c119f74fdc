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
from rrbayes.ordinal.answer import CROSS, FIRST, PLACE
from rrbayes.ordinal.groups import OWN, Rows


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
    eta, by_cut, table = _scores(rows, slopes), np.empty((4, len(cuts))), np.empty((64, 2))
    scores, own, sums = np.empty((size + 2, 0)), np.empty((size + 1, size + 1)), np.empty((2, size + 1))
    for group in range(len(copies)):
        table, count, _, log_integral = quadrature.nodes(rows, group, eta, cuts, abs(sd), by_cut, table)
        total += copies[group] * log_integral
        if not derivatives:
            continue
        if scores.shape[1] < count:
            scores = np.empty((size + 2, len(table)))
        if sd < 0:
            table[:count, 0] *= -1
        _given_nodes(rows, group, eta, cuts, sd, table, count, by_cut, sums, scores, own)
        _add_louis(table, count, scores, own, sums, copies[group], gradient, hessian)
    answer.mirror(hessian)
    return total, gradient, hessian


@inlined
def _scores(rows: Rows, slopes: np.ndarray) -> np.ndarray:
    eta = np.empty(len(rows.x))
    for row in range(len(eta)):
        eta[row] = answer.score_of(rows.x, row, slopes)
    return eta


@inlined
def _given_nodes(
    rows: Rows,
    group: int,
    eta: np.ndarray,
    cuts: np.ndarray,
    sd: float,
    table: np.ndarray,
    nodes: int,
    by_cut: np.ndarray,
    sums: np.ndarray,
    scores: np.ndarray,
    mean_hessian: np.ndarray,
) -> None:
    """Fill in the log integrand's `scores` by node, and its `mean_hessian`: by the parameters, then z."""
    x, chances, p = rows.x, rows.chances[OWN], rows.x.shape[1]
    by_sd, by_z, by_shift = p + len(cuts), p + len(cuts) + 1, p + len(cuts) + 2
    mean_hessian[:] = 0
    for i in range(by_shift):
        for k in range(nodes):
            scores[i, k] = 0
    for row in range(rows.starts[group], rows.starts[group + 1]):
        count, weight = answer.find_active(chances, row, by_cut), rows.weights[row]
        for a in range(count):
            sums[0, a] = sums[1, a] = 0
        for k in range(nodes):
            z, share = table[k, 0], weight * table[k, 1]
            probability, _ = answer.chance(chances, row, cuts, eta[row] + sd * z, rows.logit, count, by_cut)
            first, second = answer.differentiate(max(probability, 1e-300), count, by_cut)
            answer.add_among_cuts(mean_hessian, p, share, count, by_cut)
            scores[by_shift, k] = weight * first
            mean_hessian[by_sd, by_sd] += share * z * z * second
            for a in range(count):
                scores[p + int(by_cut[PLACE, a]), k] += weight * by_cut[FIRST, a]
                sums[0, a] += share * by_cut[CROSS, a]
                sums[1, a] += share * z * by_cut[CROSS, a]
        for k in range(nodes):
            scores[by_z, k] -= scores[by_shift, k]
        for i in range(p):
            for k in range(nodes):
                scores[i, k] -= x[row, i] * scores[by_shift, k]
        for a in range(count):
            j, plain, times_z = p + int(by_cut[PLACE, a]), sums[0, a], sums[1, a]
            by_cut[CROSS, a] = plain
            mean_hessian[by_sd, j] -= times_z
            mean_hessian[by_z, j] -= sd * plain
            mean_hessian[by_z, by_sd] += sd * times_z
            mean_hessian[by_z, by_z] += sd * sd * plain
            for i in range(p):
                mean_hessian[by_sd, i] += times_z * x[row, i]
                mean_hessian[by_z, i] += sd * plain * x[row, i]
        answer.add_by_slopes(mean_hessian, x, row, 1.0, count, by_cut)
    mean_hessian[by_z, by_z] -= 1
    for k in range(nodes):
        z, by_intercept = table[k, 0], scores[by_z, k]
        mean_hessian[by_z, by_sd] += table[k, 1] * by_intercept
        scores[by_sd, k], scores[by_z, k] = z * by_intercept, sd * by_intercept - z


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
            mean += table[k, 1] * scores[i, k]
        means[i] = mean
        for k in range(nodes):
            scores[i, k] -= mean
            scores[z + 1, k] = table[k, 1] * scores[i, k]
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
    eta, by_cut, table = _scores(rows, slopes), np.empty((4, len(cuts))), np.empty((64, 2))
    for group in range(groups):
        table, count, step, _ = quadrature.nodes(rows, group, eta, cuts, sd, by_cut, table)
        mean = variance = 0.0
        highest = lower_side = 0
        for k in range(count):
            mean += table[k, 1] * table[k, 0]
            highest = k if table[k, 1] > table[highest, 1] else highest
            lower_side += table[k, 0] <= table[0, 0]
        for k in range(count):
            variance += table[k, 1] * (table[k, 0] - mean) ** 2
        found.mean[group], found.sd[group] = sd * mean, sd * math.sqrt(variance)
        if with_modes:
            found.mode[group] = (
                sd * quadrature.mode(rows, group, eta, cuts, sd, by_cut, table[highest, 0], 1e-14)[0]
            )
        # Spreading each node's share over its cell adds variance, which shrinking takes out again.
        shrinking, below, level = math.sqrt(variance / (variance + step * step / 12)), 0.0, 0
        for rank in range(count):
            k = lower_side - 1 - rank if rank < lower_side else rank  # the march went down, and then up
            while level < len(levels) and levels[level] <= below + table[k, 1]:
                z = table[k, 0] + step * ((levels[level] - below) / table[k, 1] - 0.5)
                found.quantiles[group, level], level = sd * (mean + shrinking * (z - mean)), level + 1
            below += table[k, 1]
    return found
