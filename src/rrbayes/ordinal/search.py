"""Climbing the likelihood.

A point holds the whitened slopes, the middle cut, the square roots of the gaps between cuts, the groups'
sd with either sign, and the angle whose squared sine is the share that evades. Roots keep the cuts in order.
They make a category with no share an ordinary stationary point, as the free sign does a zero variance and
the angle no evasion. Measured from the middle, an end cut can run off to infinity without dragging another
coordinate with it.
"""

import numpy as np

from rrbayes.inference.compiled import compiled
from rrbayes.inference.newton import Derivatives, Objective, Peak, maximize
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.likelihood import Responses

PENALTY = 0.02
FIRST_SD = 0.55
"""Of the groups, in standard deviations of the latent error."""
FIRST_EVASION = 0.15


def unpack(points: np.ndarray, data: Responses) -> Blocks:
    """The whitened parameters, of one point or of each column."""
    slopes, coded, group_sd, angle = data.split(points)
    evasion = np.sin(angle) ** 2 if len(angle) else angle
    if len(coded) < 2:
        return Blocks(slopes, coded, group_sd, evasion)
    gaps = coded**2
    gaps[0] = 0
    offsets = gaps.cumsum(axis=0)
    return Blocks(slopes, offsets - offsets[data.middle_cut] + coded[0], group_sd, evasion)


def objective(data: Responses, **precisions: float) -> Objective:
    """The log likelihood. Ridges on any blocks, with a barrier, keep its peak off every boundary.

    Their `precisions` are in units of the latent error's.
    """
    ridges = data.layout.filled(0.0, **precisions) / data.link.noise_sd**2
    first_cut, barrier = data.layout["cuts"].start, bool(precisions)

    def evaluate(point: np.ndarray) -> Derivatives:
        whitened = unpack(point, data)
        derivatives = data.log_likelihood(whitened, derivatives=True)
        if data.evaded is not None:
            derivatives = _by_angle(point, data.layout["evasion"].start, *derivatives, barrier)
        return _by_roots(point, whitened.cuts, first_cut, data.middle_cut, *derivatives, ridges, barrier)

    return evaluate


def penalized_peak(data: Responses) -> Peak:
    """A rough peak that is always finite, for a search or a sampler to start from."""
    penalized = objective(data, slopes=PENALTY, cuts=PENALTY, group_sd=1)
    return maximize(penalized, moment_start(data), tolerance=0.01)


def stretched(points: np.ndarray, growth: np.ndarray | float, data: Responses) -> np.ndarray:
    """Slopes and cuts grow together, which sharpens the boundaries between categories but keeps them put."""
    slopes, coded, _, angle = data.split(points)
    return np.concatenate([slopes * growth, coded[:1] * growth, coded[1:] * np.sqrt(growth), angle])


def with_group_sd(point: np.ndarray, sd: float, data: Responses) -> np.ndarray:
    """A point without groups, given so many error sds between them, and stretched to keep its shares."""
    return np.append(stretched(point, np.sqrt(1 + sd * sd), data), sd * data.link.noise_sd)


def moment_start(data: Responses, strength: float = 1.0) -> np.ndarray:
    """A rough estimate from the answers' shares and correlations; `strength` multiplies its slopes."""
    shares = data.rough_shares
    below = shares.cumsum()
    ranks = below - shares / 2 - 0.5
    score = data.chances @ (shares * ranks) / (data.chances @ shares)
    weighted = data.weights * score
    correlations = (
        weighted @ data.whitened.clip(-5.0, 5.0) * (np.sqrt(shares @ ranks**2) / (weighted @ score + 1e-9))
    )
    correlations /= max(1.0, np.sqrt(correlations @ correlations))
    slopes = strength * correlations / np.sqrt(max(1 - correlations @ correlations, 0.15))
    cuts = data.link.quantile(below[:-1]) * np.sqrt(1 + slopes @ slopes)
    middle = [] if data.through_origin else cuts[[data.middle_cut]]
    point = np.concatenate([slopes * data.link.noise_sd, middle, np.sqrt(cuts[1:] - cuts[:-1])])
    if data.evaded is not None:
        return np.append(point, np.arcsin(np.sqrt(FIRST_EVASION)))
    return with_group_sd(point, FIRST_SD, data) if data.groups is not None else point


def _by_angle(
    point: np.ndarray, place: int, value: float, gradient: np.ndarray, hessian: np.ndarray, barrier: bool
) -> Derivatives:
    """`_by_roots` adds the barrier at no evasion, so this one is at the other end."""
    angle = point[place]
    hessian[place] *= np.sin(2 * angle)
    hessian[:, place] *= np.sin(2 * angle)
    hessian[place, place] += 2 * np.cos(2 * angle) * gradient[place] - barrier / np.cos(angle) ** 2
    gradient[place] = np.sin(2 * angle) * gradient[place] - barrier * np.tan(angle)
    return value + barrier * np.log(abs(np.cos(angle))), gradient, hessian


@compiled
def _by_roots(
    point: np.ndarray,
    cuts: np.ndarray,
    p: int,
    middle: int,
    value: float,
    gradient: np.ndarray,
    hessian: np.ndarray,
    ridges: np.ndarray,
    barrier: bool,
) -> Derivatives:
    size, end = len(point), p + len(cuts)
    for i in range(size):
        natural, ridge = cuts[i - p] if p <= i < end else point[i], ridges[i]
        value -= 0.5 * ridge * natural**2
        gradient[i] -= ridge * natural
        hessian[i, i] -= ridge
    # Each gap moves the later cuts up or, below the middle cut, the earlier ones down.
    for i in range(end - 2, p - 1, -1):
        gradient[i] += gradient[i + 1]
        for k in range(size):
            hessian[i, k] += hessian[i + 1, k]
        for k in range(size):
            hessian[k, i] += hessian[k, i + 1]
    for i in range(p + 1, p + 1 + middle):
        gradient[i] -= gradient[p]
        for k in range(size):
            hessian[i, k] -= hessian[p, k]
        for k in range(size):
            hessian[k, i] -= hessian[k, p]
    for i in range(p + 1, end):
        for k in range(size):
            hessian[i, k] *= 2 * point[i]
            hessian[k, i] *= 2 * point[i]
        hessian[i, i] += 2 * gradient[i]
        gradient[i] *= 2 * point[i]
    if barrier:
        for i in range(min(p + 1, end), size):
            power = 2 if i < end else 1
            value += power * np.log(abs(point[i]))
            gradient[i] += power / point[i]
            hessian[i, i] -= power / point[i] ** 2
    return value, gradient, hessian
