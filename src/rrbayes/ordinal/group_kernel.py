"""The likelihood of groups for many draws at once, in float32, by the rule of `quadrature`.

Draws march together in `lanes`. They are sorted by the groups' sd, so that they need about as many steps.
"""

import math
from typing import NamedTuple

import numpy as np

from rrbayes.inference import lanes
from rrbayes.inference.compiled import called, compiled, f32, inlined
from rrbayes.inference.elementary import exp32, log32
from rrbayes.inference.lanes import WIDTH, Lanes, anywhere, at_least, at_most, cast, load, store, where
from rrbayes.inference.progress import track
from rrbayes.ordinal import binomial, kernel
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.groups import OWN, Rows, counted
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.quadrature import MAX_HALVINGS, curvature_to_resolve, longest_stride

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
    real = groups.binomial_precision if is_binomial else f32
    # The leading bits order them well enough, and small integers sort in linear time.
    order = (whitened.group_sd[0].astype(f32).view(np.int32) >> 16).astype(np.int16).argsort(kind="stable")
    blocks = whitened.slopes, data.every_cut(whitened), np.maximum(whitened.group_sd, 1e-12)
    parameters: np.ndarray = np.concatenate(blocks, dtype=real)
    copies = np.ones(len(groups.copies)) if by_group else groups.copies
    result = np.empty((1 + (len(copies) if by_group else 1), draws))
    width = WIDTH * (1 + ROWS_BY_DRAWS_PER_CALL // (WIDTH * len(rows.x)))
    for first in track(range(0, draws, width), "Weighing draws"):
        _integrate(
            rows, copies, groups.mean_x, guide, factors, parameters, order[first : first + width], result
        )
    if by_group:
        return result[1:]
    doubts, total = result
    if not is_binomial:
        weights = counted(rows, copies)
        kernel.recompute(total, (doubts > 0) | (weights @ weights > kernel.HEAVY_WEIGHTS**2), data, whitened)
    return total


class _Draws(NamedTuple):
    """Those that march together, one in each lane."""

    cuts: np.ndarray
    precision: Lanes
    """Of the groups' prior."""
    eta: np.ndarray
    """The score of each row of the present group."""
    factors_per_log: int


@compiled
def _integrate(
    rows: Rows,
    copies: np.ndarray,
    mean_x: np.ndarray,
    guide: Guide,
    factors_per_log: int,
    parameters: np.ndarray,
    chosen: np.ndarray,
    result: np.ndarray,
) -> None:
    """The first row of `result` counts the groups whose peak is too far in the tails for float32."""
    longest = 0
    for group in range(len(copies)):
        longest = max(longest, rows.starts[group + 1] - rows.starts[group])
    block, eta = (
        np.empty((len(parameters), WIDTH), parameters.dtype),
        np.empty((longest, WIDTH), parameters.dtype),
    )
    totals = np.empty((len(result), WIDTH))
    step, agreement = (CONCAVE_STEP, CONCAVE_AGREEMENT) if len(rows.chances) == 1 else (STEP, AGREEMENT)
    for start in range(0, len(chosen), WIDTH):
        for lane in range(WIDTH):
            for i in range(len(block)):
                block[i, lane] = parameters[i, chosen[min(start + lane, len(chosen) - 1)]]
        for i in range(len(totals)):
            store(totals, i, 0)
        sd = load(block, len(block) - 1)
        at = _Draws(block[rows.x.shape[1] : -1], 1 / (sd * sd), eta, factors_per_log)
        for group in range(len(copies)):
            origin, unit = _aim(rows, group, at, guide, _score(rows, group, at, mean_x, block))
            fine = step
            while True:
                peak, mass, alternating, rarest = _march(rows, group, at, origin, unit, fine)
                if not anywhere(abs(alternating) > agreement * mass) or fine <= step / 2**MAX_HALVINGS:
                    break
                fine /= 2
            area, place = (
                mass * cast(unit / sd, f32) * (fine / math.sqrt(2 * math.pi)),
                min(group + 1, len(totals) - 1),
            )
            store(totals, place, load(totals, place) + copies[group] * (peak + log32(area)))
            store(totals, 0, load(totals, 0) + where(rarest < kernel.TRUSTED, cast(1, f32), 0))
        for lane in range(min(WIDTH, len(chosen) - start)):
            for i in range(len(totals)):
                result[i, chosen[start + lane]] = totals[i, lane]


@inlined
def _score(rows: Rows, group: int, at: _Draws, mean_x: np.ndarray, block: np.ndarray) -> Lanes:
    """Fill in `eta`, and give the intercept that would put the mean score at the mean cut."""
    first, level = rows.starts[group], -kernel.score(mean_x, group, block)
    for row in range(rows.starts[group + 1] - first):
        store(at.eta, row, kernel.score(rows.x, first + row, block))
    for j in range(len(at.cuts)):
        level += load(at.cuts, j) * (1 / len(at.cuts))
    return level


@inlined
def _aim(rows: Rows, group: int, at: _Draws, guide: Guide, level: Lanes) -> tuple[Lanes, Lanes]:
    """About the integrand's peak and its width. A guess far in the prior's tail must beat zero."""
    evidence = guide.information[group]
    origin = (level + guide.offset[group]) * evidence / (evidence + at.precision)
    penalty = 0.5 * origin * origin * at.precision
    if anywhere(penalty > 2 * NEGLIGIBLE):
        gain = cast(-penalty, np.float64)
        for moved in range(2):
            gain += (2 * moved - 1) * _log_likelihood(rows, group, at, origin * moved)[0]
        origin = where(gain > 0, origin, 0)
    return origin, 1 / lanes.sqrt(curvature_to_resolve(rows, group, evidence) + at.precision)


@inlined
def _march(rows: Rows, group: int, at: _Draws, origin: Lanes, unit: Lanes, step: float) -> tuple[Lanes, ...]:
    """Go through the nodes on both sides, `step` units apart.

    Gives the log integrand's peak; relative to that, the nodes' sum, and the even ones' less the odd ones';
    and the smallest of the answers' probabilities at the peak.
    """
    peak, mass, alternating, rarest = cast(-1e30, np.float64), cast(0, f32), cast(0, f32), cast(1, f32)
    for side in range(-1, 2, 2):
        position, stride, last = -1, 1, 0.0
        while True:
            shift = origin + side * (position + stride + 0.5) * step * unit
            value, smallest = _log_likelihood(rows, group, at, shift)
            value -= 0.5 * shift * shift * at.precision
            rise = cast(value - peak, f32)
            if stride > 1 and stride > longest_stride(min(last, _depth(rise)), step):
                stride //= 2
                continue
            position += stride
            ratio = exp32(-abs(rise))
            kept, added = where(rise > 0, ratio, 1), where(rise > 0, 1, ratio)
            mass, alternating = (
                mass * kept + added,
                alternating * kept + side * (1 - 2 * (position & 1)) * added,
            )
            peak, rarest = at_least(value, peak), where(rise > 0, smallest, rarest)
            if anywhere(rise > -NEGLIGIBLE):
                stride = 1
            elif len(rows.chances) == 1 or not anywhere(
                _ceiling(rows, group, at, shift, side) > peak - NEGLIGIBLE_SHELF
            ):
                break
            else:
                last = _depth(rise)
                stride = longest_stride(last, step)
    return peak, mass, alternating, rarest


@inlined
def _depth(rise: Lanes) -> float:
    """How far a node is below mattering, in the lane where it matters most."""
    return float(lanes.least(at_most(-rise, 1e30))) - NEGLIGIBLE


@inlined
def _ceiling(rows: Rows, group: int, at: _Draws, shift: Lanes, side: int) -> Lanes:
    """On the log integrand further that way."""
    outwards = at_least(side * shift, 0)
    return _log_chances(rows, side, group, at, shift)[0] - 0.5 * outwards * outwards * at.precision


@inlined
def _log_likelihood(rows: Rows, group: int, at: _Draws, shift: Lanes) -> tuple[Lanes, Lanes]:
    """With the intercept `shift`; and the smallest of the answers' probabilities, where that can matter."""
    if at.factors_per_log == BINOMIAL:
        return binomial.log_likelihood(rows, group, at.eta, shift - load(at.cuts, 0)), cast(1, f32)
    return _log_chances(rows, OWN, group, at, shift)


@called
def _log_chances(rows: Rows, which: int, group: int, at: _Draws, shift: Lanes) -> tuple[Lanes, Lanes]:
    chances, first, end = rows.chances[which], rows.starts[group], rows.starts[group + 1]
    total, smallest, product, factors = cast(0, np.float64), cast(1, f32), cast(1, f32), 0
    for row in range(first, end):
        product *= kernel.chance(chances, row, at.cuts, load(at.eta, row - first) + shift, rows.logit)
        factors, weight = factors + 1, rows.weights[row]
        if factors == at.factors_per_log or row + 1 == end or rows.weights[row + 1] != weight:
            total += weight * cast(log32(at_least(product, kernel.SMALLEST)), np.float64)
            smallest, product, factors = at_most(product, smallest), cast(1, f32), 0
    # With more factors, a floor keeps every answer out of the tails.
    return total, smallest if at.factors_per_log == 1 else cast(1, f32)
