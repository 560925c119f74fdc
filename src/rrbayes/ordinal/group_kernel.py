"""The likelihood of groups for many draws at once, in float32, by the rule of `quadrature`.

Draws run in the inner loops, which have no branch and no library call. They are sorted by the groups' sd,
so that those which march together need about as many steps.
"""

import math
from typing import NamedTuple

import numpy as np

from rrbayes.inference.compiled import called, compiled, exp32, f32, inlined, log32
from rrbayes.inference.progress import track
from rrbayes.ordinal import binomial, kernel
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.groups import OWN, Rows, counted
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.quadrature import MAX_HALVINGS, curvature_to_resolve, longest_stride

LANES = 128
STEP, AGREEMENT = 1.03, 0.03
CONCAVE_STEP, CONCAVE_AGREEMENT = 1.3, 0.25
"""Near a normal curve, halving the step raises the error to the fourth power."""
NEGLIGIBLE, NEGLIGIBLE_SHELF = 7.0, 10.0
"""In logs, below the peak: one node, and the bound on a device's shelf, which can span many."""
ROWS_BY_DRAWS_PER_CALL = 2 * 10**7
LEAST_INFORMATION = 1.0
"""In units of the latent error's precision. It keeps the peak finite for a group of one mind."""
BINOMIAL = 0
"""In place of a number of factors per log: take the fast path."""


class Guide(NamedTuple):
    """Where each distinct group's likelihood peaks, by its intercept. It saves steps, and changes no sum."""

    offset: np.ndarray
    """From the intercept that would put the group's mean score at the mean cut."""
    information: np.ndarray
    resolution: float
    """The standard error of a typical group's own intercept. A much smaller sd looks like zero."""

    @classmethod
    def near(cls, whitened: Blocks, data: Responses) -> Guide:
        """From one set of parameters."""
        groups, noise = data.packed, data.link.noise_sd
        sd = max(abs(whitened.group_sd[0]), 0.1 * noise)
        given = data.intercepts_given(whitened._replace(group_sd=np.array([sd])))
        information = np.maximum(given.sd**-2 - sd**-2, 0) + LEAST_INFORMATION / noise**2
        peaks = given.mean * (1 + 1 / (sd * sd * information))
        level = data.every_cut(whitened).mean() - groups.mean_x @ whitened.slopes
        return cls(peaks - level, information, math.sqrt(len(groups.kinds) / (groups.copies @ information)))


def log_likelihoods(data: Responses, whitened: Blocks, guide: Guide, by_group: bool = False) -> np.ndarray:
    """One per column of `whitened`, whose sds are positive; or a row of them for each distinct group."""
    groups, draws = data.packed, whitened.group_sd.shape[1]
    if not draws:
        return np.empty(0)
    is_binomial = data.is_direct and data.categories == 2 and data.link.is_logit
    rows, factors = (
        (groups.binomial, BINOMIAL) if is_binomial else (groups.rows, kernel.factors_per_log(data))
    )
    real, summed = groups.binomial_precisions if is_binomial else (f32, np.float64)
    # The leading bits order them well enough, and small integers sort in linear time.
    order = (whitened.group_sd[0].astype(f32).view(np.int32) >> 16).astype(np.int16).argsort(kind="stable")
    padded = np.concatenate([order[:1].repeat(-draws % LANES), order])
    blocks = whitened.slopes, data.every_cut(whitened), np.maximum(whitened.group_sd, 1e-12)
    parameters: np.ndarray = np.concatenate(blocks, dtype=real).take(padded, axis=1)
    copies, totals = np.ones(len(groups.copies)) if by_group else groups.copies, []
    width = LANES * (1 + ROWS_BY_DRAWS_PER_CALL // (LANES * len(rows.x)))
    for first in track(range(0, len(padded), width), "Weighing draws"):
        some = np.ascontiguousarray(parameters[:, first : first + width])
        totals.append(np.zeros((1 + (len(copies) if by_group else 1), some.shape[1])))
        _integrate(
            rows, copies, groups.mean_x, guide, factors, some, np.empty((3, LANES), summed), totals[-1]
        )
    places = np.empty(draws, int)
    places[padded] = np.arange(len(padded))
    result = np.concatenate(totals, axis=1).take(places, axis=1)
    if by_group:
        return result[1:]
    doubts, total = result
    if not is_binomial:
        weights = counted(rows, copies)
        kernel.recompute(total, (doubts > 0) | (weights @ weights > kernel.HEAVY_WEIGHTS**2), data, whitened)
    return total


class _Lanes(NamedTuple):
    """The draws that march together. Each array's last axis has a lane for each."""

    cuts: np.ndarray
    precision: np.ndarray
    """Of the groups' prior."""
    eta: np.ndarray
    """The score of each row of the present group."""
    origin: np.ndarray
    unit: np.ndarray
    """About the standard deviation of its integrand."""
    shift: np.ndarray
    """The present node's intercept."""
    value: np.ndarray
    """Its log integrand."""
    ceiling: np.ndarray
    """On the log likelihood beyond it."""
    peak: np.ndarray
    mass: np.ndarray
    """The nodes' sum so far, relative to the peak."""
    alternating: np.ndarray
    """The even nodes' sum, less the odd ones'."""
    smallest: np.ndarray
    """Of the answers' probabilities at the present node."""
    rarest: np.ndarray
    """Likewise, at the peak."""
    work: np.ndarray
    factors_per_log: int


@compiled
def _integrate(
    rows: Rows,
    copies: np.ndarray,
    mean_x: np.ndarray,
    guide: Guide,
    factors_per_log: int,
    parameters: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
) -> None:
    """The first row of `totals` counts the groups whose peak is too far in the tails for float32."""
    real, longest = parameters.dtype.type, 0
    for group in range(len(copies)):
        longest = max(longest, rows.starts[group + 1] - rows.starts[group])
    block, eta = np.empty((len(parameters), LANES), real), np.empty((longest, LANES), real)
    own, rough = np.empty((4, LANES), real), np.ones((8, LANES), f32)
    given, marching = (
        (block[rows.x.shape[1] : -1], own[0], eta, own[1], own[2], own[3]),
        (sums[0], sums[1], sums[2]),
    )
    at, sd = (
        _Lanes(*given, *marching, rough[0], rough[1], rough[2], rough[3], rough[4:], factors_per_log),
        block[-1],
    )
    step, agreement = (CONCAVE_STEP, CONCAVE_AGREEMENT) if len(rows.chances) == 1 else (STEP, AGREEMENT)
    for start in range(0, parameters.shape[1], LANES):
        for i in range(len(parameters)):
            for lane in range(LANES):
                block[i, lane] = parameters[i, start + lane]
        for lane in range(LANES):
            at.precision[lane] = f32(1) / (sd[lane] * sd[lane])
        doubts = totals[0, start:]
        for group in range(len(copies)):
            _score(rows, group, at, mean_x, block)
            _aim(rows, group, at, guide)
            for halvings in range(MAX_HALVINGS + 1):
                fine = step / 2**halvings
                if _march(rows, group, at, fine, agreement):
                    break
            total = totals[min(group + 1, len(totals) - 1), start:]
            for lane in range(LANES):
                area = at.mass[lane] * f32(fine / math.sqrt(2 * math.pi)) * f32(at.unit[lane] / sd[lane])
                total[lane] += copies[group] * (at.peak[lane] + log32(area))
            for lane in range(LANES):
                doubts[lane] += at.rarest[lane] < kernel.TRUSTED


@inlined
def _aim(rows: Rows, group: int, at: _Lanes, guide: Guide) -> None:
    """Set each lane's `origin` and `unit`. A guide that points far into the prior's tail must beat zero."""
    real, is_far = at.eta.dtype.type, False
    evidence, offset = real(guide.information[group]), real(guide.offset[group])
    steepest = real(curvature_to_resolve(rows, group, guide.information[group]))
    for lane in range(LANES):
        at.origin[lane] = (at.origin[lane] + offset) * evidence / (evidence + at.precision[lane])
        at.unit[lane] = f32(1) / np.sqrt(steepest + at.precision[lane])
        is_far |= at.origin[lane] * at.origin[lane] * at.precision[lane] > f32(4 * NEGLIGIBLE)
    if is_far:
        for lane in range(LANES):
            at.shift[lane] = at.ceiling[lane] = 0
        _add_log_likelihoods(at.ceiling, rows, OWN, group, at)
        _move(rows, group, at, 0.0)
        for lane in range(LANES):
            at.origin[lane] = at.origin[lane] if at.value[lane] > at.ceiling[lane] else 0


@inlined
def _march(rows: Rows, group: int, at: _Lanes, step: float, agreement: float) -> bool:
    """Sum the nodes on both sides. True if the even and the odd ones agree."""
    for lane in range(LANES):
        at.peak[lane], at.mass[lane], at.alternating[lane] = -1e30, 0, 0
    for side in range(-1, 2, 2):
        position, stride, last = -1, 1, 0.0
        while True:
            _move(rows, group, at, side * (position + stride + 0.5) * step)
            if stride > 1 and stride > longest_stride(min(last, _depth(at)), step):
                stride //= 2
                continue
            position += stride
            if _accumulate(at, f32(side * (1 - 2 * (position & 1)))):
                stride = 1
            elif len(rows.chances) == 1 or _is_bounded(rows, group, at, side):
                break
            else:
                last = _depth(at)
                stride = longest_stride(last, step)
    disagree = False
    for lane in range(LANES):
        disagree |= abs(at.alternating[lane]) > f32(agreement) * at.mass[lane]
    return not disagree


@inlined
def _move(rows: Rows, group: int, at: _Lanes, units: float) -> None:
    """To the node so many units from the origin."""
    distance = at.eta.dtype.type(units)
    for lane in range(LANES):
        shift = at.origin[lane] + distance * at.unit[lane]
        at.shift[lane], at.value[lane] = shift, f32(-0.5) * shift * shift * at.precision[lane]
    _add_log_likelihoods(at.value, rows, OWN, group, at)


@inlined
def _add_log_likelihoods(value: np.ndarray, rows: Rows, which: int, group: int, at: _Lanes) -> None:
    """At the present node, under `which` chances."""
    if at.factors_per_log == BINOMIAL:
        binomial.add_log_likelihoods(value, rows, group, at.eta, at.shift, at.cuts[0], LANES)
    else:
        _add_log_chances(value, rows, which, group, at)


@called
def _add_log_chances(value: np.ndarray, rows: Rows, which: int, group: int, at: _Lanes) -> None:
    chances, first, end = rows.chances[which], rows.starts[group], rows.starts[group + 1]
    score, base, tails, product, factors = at.work[0], at.work[1], at.work[2], at.work[3], 0
    for lane in range(LANES):
        at.smallest[lane] = 1
    for row in range(first, end):
        for lane in range(LANES):
            score[lane] = at.eta[row - first, lane] + at.shift[lane]
        kernel.multiply_by_chance(product, chances, row, at.cuts, score, rows.logit, base, tails, LANES)
        factors, weight = factors + 1, rows.weights[row]
        if factors == at.factors_per_log or row + 1 == end or rows.weights[row + 1] != weight:
            factors = 0
            for lane in range(LANES):
                held, least = product[lane] if product[lane] > f32(1e-37) else f32(1e-37), at.smallest[lane]
                value[lane] += weight * log32(held)
                at.smallest[lane], product[lane] = held if held < least else least, 1


@inlined
def _accumulate(at: _Lanes, sign: np.float32) -> bool:
    """Add the present node to a running log-sum-exp. True if it matters in any lane."""
    if at.factors_per_log == 1:  # with more, a floor keeps every answer out of the tails
        for lane in range(LANES):
            here, before = at.smallest[lane], at.rarest[lane]
            at.rarest[lane] = here if at.value[lane] > at.peak[lane] else before
    matters = np.int32(0)
    for lane in range(LANES):
        new, old = at.value[lane], at.peak[lane]
        rise = f32(new - old)
        ratio = exp32(-abs(rise))
        kept, added = ratio if rise > 0 else f32(1), f32(1) if rise > 0 else ratio
        at.mass[lane] = at.mass[lane] * kept + added
        at.alternating[lane] = at.alternating[lane] * kept + sign * added
        at.peak[lane] = new if rise > 0 else old
        matters |= np.int32(rise > f32(-NEGLIGIBLE))
    return bool(matters)


@inlined
def _score(rows: Rows, group: int, at: _Lanes, mean_x: np.ndarray, block: np.ndarray) -> None:
    """Fill in `eta`; and in `origin`, the intercept that would put the mean score at the mean cut."""
    real, p, first = at.eta.dtype.type, rows.x.shape[1], rows.starts[group]
    for lane in range(LANES):
        at.origin[lane] = 0
    for i in range(p + len(at.cuts)):
        factor = real(-mean_x[group, i] if i < p else 1 / len(at.cuts))
        for lane in range(LANES):
            at.origin[lane] += factor * block[i, lane]
    for row in range(rows.starts[group + 1] - first):
        for lane in range(LANES):
            at.eta[row, lane] = 0
        for i in range(p):
            covariate = real(rows.x[first + row, i])
            for lane in range(LANES):
                at.eta[row, lane] += covariate * block[i, lane]


@inlined
def _depth(at: _Lanes) -> float:
    """How far the present node is below mattering, in the lane where it matters most."""
    depth = 1e30
    for lane in range(LANES):
        depth = min(depth, at.peak[lane] - NEGLIGIBLE - at.value[lane])
    return depth


@inlined
def _is_bounded(rows: Rows, group: int, at: _Lanes, side: int) -> bool:
    """Whether nothing further that way matters."""
    for lane in range(LANES):
        outwards = max(side * at.shift[lane], 0)
        at.ceiling[lane] = -0.5 * outwards * outwards * at.precision[lane]
    _add_log_chances(at.ceiling, rows, side, group, at)
    open_ended = False
    for lane in range(LANES):
        open_ended |= at.ceiling[lane] > at.peak[lane] - NEGLIGIBLE_SHELF
    return not open_ended
