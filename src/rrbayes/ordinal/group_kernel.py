"""The likelihood of groups for many draws at once, in float32, by the rule of `quadrature`.

Draws run in the inner loops, which have no branch and no library call. They are sorted by the groups' sd,
so that those which march together need about as many steps.
"""

import math
from typing import NamedTuple

import numpy as np

from rrbayes.inference.compiled import compiled, exp32, f32, inlined, log32
from rrbayes.inference.progress import track
from rrbayes.ordinal import binomial, kernel
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.groups import OWN, Rows
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.quadrature import MAX_HALVINGS, curvature_to_resolve, longest_stride

LANES = 128
STEP, AGREEMENT = 1.03, 0.03
CONCAVE_STEP, CONCAVE_AGREEMENT = 1.25, 0.2
"""Near a normal curve, halving the step raises the error to the fourth power."""
NEGLIGIBLE = 7.5
ROWS_BY_DRAWS_PER_CALL = 2 * 10**7


class Guide(NamedTuple):
    """Where each distinct group's likelihood peaks, by its intercept. It saves steps, and changes no sum."""

    offset: np.ndarray
    """From the intercept that would put the group's mean score at the mean cut."""
    information: np.ndarray
    resolution: float
    """The standard error of a typical group's own intercept. A much smaller sd looks like zero."""

    @classmethod
    def near(cls, whitened: Blocks, data: Responses) -> "Guide":
        """From one set of parameters."""
        groups, noise = data.packed, data.link.noise_sd
        sd = max(abs(whitened.group_sd[0]), 0.1 * noise)
        given = data.intercepts_given(whitened._replace(group_sd=np.array([sd])))
        information = np.maximum(given.sd**-2 - sd**-2, 0) + _least_information(data.link.is_logit)
        peaks = given.mean * (1 + 1 / (sd * sd * information))
        level = data.every_cut(whitened).mean() - groups.mean_x @ whitened.slopes
        return cls(peaks - level, information, math.sqrt(len(groups.kinds) / (groups.copies @ information)))


def log_likelihoods(data: Responses, whitened: Blocks, guide: Guide, by_group: bool = False) -> np.ndarray:
    """One per column of `whitened`, whose sds are positive; or a row of them for each distinct group."""
    groups, draws = data.packed, whitened.group_sd.shape[1]
    if not draws:
        return np.empty(0)
    is_binomial = data.is_direct and data.categories == 2 and data.link.is_logit
    rows = groups.binomial if is_binomial else groups.rows
    real, summed = binomial.precisions(rows, groups.copies) if is_binomial else (f32, np.float64)
    order = np.argsort(whitened.group_sd[0])
    padded = np.concatenate([order[:1].repeat(-draws % LANES), order])
    blocks = whitened.slopes, data.every_cut(whitened), whitened.group_sd.clip(1e-12)
    parameters: np.ndarray = np.concatenate(blocks, dtype=real).take(padded, axis=1)
    copies, totals = np.ones(len(groups.copies)) if by_group else groups.copies, []
    given = (
        rows,
        copies,
        groups.mean_x,
        guide.offset,
        guide.information,
        is_binomial,
        kernel.factors_per_log(data),
    )
    width = LANES * (1 + ROWS_BY_DRAWS_PER_CALL // (LANES * len(rows.x)))
    for first in track(range(0, len(padded), width), "Weighing draws"):
        some = np.ascontiguousarray(parameters[:, first : first + width])
        totals.append(np.zeros((1 + (len(copies) if by_group else 1), some.shape[1])))
        _integrate(*given, some, np.empty((3, LANES), summed), totals[-1])
    result = np.empty((len(copies) + 1 if by_group else 2, draws))
    result[:, padded] = np.hstack(totals)
    if by_group:
        return result[1:]
    doubts, total = result
    if not is_binomial:
        weights = rows.weights * copies.repeat(np.diff(rows.starts))
        doubtful = (doubts > 0) | (weights @ weights > kernel.HEAVY_WEIGHTS**2)
        kernel.recompute(total, doubtful, data, whitened)
    return total


@inlined
def _least_information(logit: bool) -> float:
    """Keeps the peak finite for a group of one mind."""
    return 0.3 if logit else 1.0


@inlined
def _add_log_likelihoods(
    value: np.ndarray,
    rows: Rows,
    which: int,
    group: int,
    eta: np.ndarray,
    shift: np.ndarray,
    cuts: np.ndarray,
    factors_per_log: int,
    work: np.ndarray,
) -> None:
    """The last row of `work` is left with the smallest probability, or product of several."""
    chances, first, end = rows.chances[which], rows.starts[group], rows.starts[group + 1]
    score, base, tails, product, smallest = work[0], work[1], work[2], work[3], work[4]
    for lane in range(LANES):
        product[lane] = smallest[lane] = 1
    factors = 0
    for row in range(first, end):
        for lane in range(LANES):
            score[lane] = eta[row - first, lane] + shift[lane]
        kernel.multiply_by_chance(product, chances, row, cuts, score, rows.logit, base, tails, LANES)
        factors, weight = factors + 1, rows.weights[row]
        if factors == factors_per_log or row + 1 == end or rows.weights[row + 1] != weight:
            factors = 0
            for lane in range(LANES):
                held = product[lane] if product[lane] > f32(1e-37) else f32(1e-37)
                value[lane] += weight * log32(held)
                smallest[lane], product[lane] = held if held < smallest[lane] else smallest[lane], 1


@compiled
def _integrate(
    rows: Rows,
    copies: np.ndarray,
    mean_x: np.ndarray,
    offsets: np.ndarray,
    information: np.ndarray,
    is_binomial: bool,
    factors_per_log: int,
    parameters: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
) -> None:
    """The first row of `totals` counts the groups whose peak is too far in the tails for float32."""
    real, p, concave = parameters.dtype.type, rows.x.shape[1], len(rows.chances) == 1
    eta = np.empty(((rows.starts[1:] - rows.starts[:-1]).max(), LANES), parameters.dtype)
    block, lanes = (
        np.empty((len(parameters), LANES), parameters.dtype),
        np.empty((4, LANES), parameters.dtype),
    )
    cuts, sd, precision, origin, unit, shift = block[p:-1], block[-1], lanes[0], lanes[1], lanes[2], lanes[3]
    value, peak, ceiling = sums[0], sums[1], sums[2]
    work, state = np.ones((5, LANES), f32), np.empty((3, LANES), f32)
    mass, alternating, rarest, smallest = state[0], state[1], state[2], work[4]
    watches_tails = factors_per_log == 1 and not is_binomial
    first_step, agreement = (CONCAVE_STEP, CONCAVE_AGREEMENT) if concave else (STEP, AGREEMENT)
    for start in range(0, parameters.shape[1], LANES):
        for i in range(len(parameters)):
            for lane in range(LANES):
                block[i, lane] = parameters[i, start + lane]
        for lane in range(LANES):
            precision[lane] = f32(1) / (sd[lane] * sd[lane])
        for group in range(len(copies)):
            _score(eta, origin, rows, group, mean_x, block)
            evidence, offset = real(information[group]), real(offsets[group])
            steepest = real(curvature_to_resolve(rows, group, information[group]))
            for lane in range(LANES):
                origin[lane] = (origin[lane] + offset) * evidence / (evidence + precision[lane])
                unit[lane] = f32(1) / np.sqrt(steepest + precision[lane])
            if not concave:
                _prefer_zero(origin, rows, group, eta, cuts, precision, factors_per_log, sums, shift, work)
            for halvings in range(MAX_HALVINGS + 1):
                step = first_step / 2**halvings
                for lane in range(LANES):
                    peak[lane], mass[lane], alternating[lane] = -1e30, 0, 0
                for side in range(-1, 2, 2):
                    position, stride, last = -1, 1, 0.0
                    for lane in range(LANES):
                        ceiling[lane] = 0
                    while True:
                        distance = real(side * (position + stride + 0.5) * step)
                        for lane in range(LANES):
                            shift[lane] = origin[lane] + distance * unit[lane]
                            value[lane] = f32(-0.5) * shift[lane] * shift[lane] * precision[lane]
                        if is_binomial:
                            binomial.add_log_likelihoods(value, rows, group, eta, shift, cuts[0], LANES)
                        else:
                            _add_log_likelihoods(
                                value, rows, OWN, group, eta, shift, cuts, factors_per_log, work
                            )
                        if stride > 1 and stride > longest_stride(min(last, _depth(value, peak)), step):
                            stride //= 2
                            continue
                        position += stride
                        if watches_tails:
                            for lane in range(LANES):
                                rarest[lane] = smallest[lane] if value[lane] > peak[lane] else rarest[lane]
                        if _accumulate(value, peak, mass, alternating, f32(side * (1 - 2 * (position & 1)))):
                            stride = 1
                            continue
                        if concave or _is_bounded(ceiling, peak, shift, precision, side):
                            break
                        for lane in range(LANES):
                            ceiling[lane] = 0
                        _add_log_likelihoods(
                            ceiling, rows, side, group, eta, shift, cuts, factors_per_log, work
                        )
                        if _is_bounded(ceiling, peak, shift, precision, side):
                            break
                        last = _depth(value, peak)
                        stride = longest_stride(last, step)
                disagree = False
                for lane in range(LANES):
                    disagree |= abs(alternating[lane]) > f32(agreement) * mass[lane]
                if not disagree:
                    break
            doubts, total = totals[0, start:], totals[min(group + 1, len(totals) - 1), start:]
            for lane in range(LANES):
                area = mass[lane] * f32(step / math.sqrt(2 * math.pi)) * f32(unit[lane] / sd[lane])
                total[lane] += copies[group] * (peak[lane] + log32(area))
                doubts[lane] += watches_tails and rarest[lane] < kernel.TRUSTED


@inlined
def _score(
    eta: np.ndarray, level: np.ndarray, rows: Rows, group: int, mean_x: np.ndarray, block: np.ndarray
) -> None:
    """Fill in each row's score, and the intercept that would put the group's mean score at the mean cut."""
    real, p, first = eta.dtype.type, rows.x.shape[1], rows.starts[group]
    for lane in range(LANES):
        level[lane] = 0
    for i in range(len(block) - 1):
        factor = real(-mean_x[group, i] if i < p else 1 / (len(block) - 1 - p))
        for lane in range(LANES):
            level[lane] += factor * block[i, lane]
    for row in range(rows.starts[group + 1] - first):
        for lane in range(LANES):
            eta[row, lane] = 0
        for i in range(p):
            covariate = real(rows.x[first + row, i])
            for lane in range(LANES):
                eta[row, lane] += covariate * block[i, lane]


@inlined
def _accumulate(
    value: np.ndarray, peak: np.ndarray, mass: np.ndarray, alternating: np.ndarray, sign: np.float32
) -> bool:
    """Add a node to a running log-sum-exp, and to one with alternating signs. True if it matters anywhere."""
    matters = np.int32(0)
    for lane in range(LANES):
        new, old = value[lane], peak[lane]
        rise = f32(new - old)
        ratio = exp32(-abs(rise))
        kept, added = ratio if rise > 0 else f32(1), f32(1) if rise > 0 else ratio
        mass[lane], alternating[lane] = mass[lane] * kept + added, alternating[lane] * kept + sign * added
        peak[lane] = new if rise > 0 else old
        matters |= np.int32(rise > f32(-NEGLIGIBLE))
    return bool(matters)


@inlined
def _prefer_zero(
    origin: np.ndarray,
    rows: Rows,
    group: int,
    eta: np.ndarray,
    cuts: np.ndarray,
    precision: np.ndarray,
    factors_per_log: int,
    sums: np.ndarray,
    zero: np.ndarray,
    work: np.ndarray,
) -> None:
    """A guide that points far into the prior's tail is ignored if blaming the device does better."""
    there, here, is_far = sums[0], sums[1], False
    for lane in range(LANES):
        there[lane], here[lane], zero[lane] = -0.5 * origin[lane] ** 2 * precision[lane], 0, 0
        is_far |= there[lane] < -2 * NEGLIGIBLE
    if is_far:
        _add_log_likelihoods(there, rows, OWN, group, eta, origin, cuts, factors_per_log, work)
        _add_log_likelihoods(here, rows, OWN, group, eta, zero, cuts, factors_per_log, work)
        for lane in range(LANES):
            origin[lane] = origin[lane] if there[lane] > here[lane] else 0


@inlined
def _depth(value: np.ndarray, peak: np.ndarray) -> float:
    """How far the integrand is below mattering, in the lane where it matters most."""
    depth = 1e30
    for lane in range(LANES):
        depth = min(depth, peak[lane] - NEGLIGIBLE - value[lane])
    return depth


@inlined
def _is_bounded(
    ceiling: np.ndarray, peak: np.ndarray, shift: np.ndarray, precision: np.ndarray, side: int
) -> bool:
    """Whether nothing further that way matters, given a `ceiling` on the log likelihood there."""
    open_ended = False
    for lane in range(LANES):
        outwards = max(side * shift[lane], 0)
        open_ended |= ceiling[lane] - 0.5 * outwards * outwards * precision[lane] > peak[lane] - NEGLIGIBLE
    return not open_ended
