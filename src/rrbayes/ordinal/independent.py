"""The likelihood of answers without groups, in float64, with derivatives."""

import numpy as np

from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.newton import Derivatives
from rrbayes.ordinal import answer
from rrbayes.ordinal.answer import Scratch

ROWS = 32
"""That are computed together."""


@compiled
def log_likelihood(
    x: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    slopes: np.ndarray,
    cuts: np.ndarray,
    logit: bool,
    derivatives: bool,
) -> Derivatives:
    """An `order` that brings like answers together leaves fewer cuts active."""
    p, size, at = len(slopes), len(slopes) + len(cuts), answer.scratch(len(cuts), ROWS)
    total, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    rows, work = np.empty(ROWS, np.int64), np.empty((p + 3, ROWS))
    covariates, weight, first, second = work[:p], work[p], work[p + 1], work[p + 2]
    for start in range(0, len(x), ROWS):
        for lane in range(ROWS):
            row = rows[lane] = order[min(start + lane, len(x) - 1)]
            at.eta[lane], weight[lane] = (
                answer.score_of(x, row, slopes),
                weights[row] * (start + lane < len(x)),
            )
            for i in range(p):
                covariates[i, lane] = x[row, i]
        count, is_possible = _chance_of_rows(chances, rows, cuts, logit, at), True
        for lane in range(ROWS):
            total += weight[lane] * answer.log_chance(at, lane)
            is_possible &= at.probability[lane] > 0
        if not is_possible:
            return -np.inf, gradient, hessian
        if not derivatives:
            continue
        answer.differentiate(count, at, ROWS)
        answer.add_among_cuts(hessian, p, 1.0, weight, count, at, ROWS)
        # A slope acts as minus a shift of all cuts, in proportion to its covariate.
        for lane in range(ROWS):
            second[lane] = 0
        for a in range(count):
            gradient[p + at.active[a]] += _dot(weight, at.first[a])
            for lane in range(ROWS):
                first[lane] = weight[lane] * answer.cross_derivative(at, a, lane)
                second[lane] += first[lane]
            for i in range(p):
                hessian[p + at.active[a], i] -= _dot(first, covariates[i])
        for i in range(p):
            for lane in range(ROWS):
                first[lane] = weight[lane] * covariates[i, lane]
            gradient[i] -= _dot(first, at.by_shift)
            for lane in range(ROWS):
                first[lane] = second[lane] * covariates[i, lane]
            for k in range(i + 1):
                hessian[i, k] += _dot(first, covariates[k])
    answer.mirror(hessian)
    return total, gradient, hessian


@inlined
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for lane in range(ROWS):
        total += one[lane] * other[lane]
    return total


@inlined
def _chance_of_rows(chances: np.ndarray, rows: np.ndarray, cuts: np.ndarray, logit: bool, at: Scratch) -> int:
    """As `answer.chance_of_row`, with a row in each lane. A cut is active if it is so for any of them."""
    count = 0
    for j in range(len(cuts)):
        is_active = False
        for lane in range(ROWS):
            below, above = chances[rows[lane], j], chances[rows[lane], j + 1]
            at.above[count, lane], at.change[count, lane] = above, below - above
            is_active |= below != above
        at.active[count], count = j, count + is_active
    for lane in range(ROWS):
        at.probability[lane] = chances[rows[lane], 0]
    answer.chance(count, cuts, logit, at, ROWS)
    return count
