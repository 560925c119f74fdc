"""The search for the likelihood's best interior maximum, and for a boundary that does better.

Under a device the likelihood is not concave. As the slopes grow it tends to that of a step function,
and on the way there small samples have local maxima, each shaped by a few answers.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rrbayes.inference import newton
from rrbayes.inference.progress import track
from rrbayes.ordinal import kernel, search
from rrbayes.ordinal.likelihood import Responses

LENGTHS = np.array([1.5, 4, 8, 16, 32, 64, 128, 256])
"""Of the whitened slopes, in standard deviations of the latent error: where other maxima are sought."""
CANDIDATES = 256
REFINEMENTS = (1.0, 0.4, 0.15)
WORTH_CLIMBING = 2.0
"""A candidate is climbed if its log likelihood is within this of the best interior maximum so far."""
REFUTED = 10.0
"""A local maximum this far below the boundary's log likelihood is no estimate."""
REACH = 1e4
RUNAWAY_SD = 110.0
"""In standard deviations of the latent error. A likelihood still rising here has no finite maximum."""


class Summit(NamedTuple):
    peak: newton.Peak
    flat: np.ndarray
    """Marks the peak's axes along which the likelihood levels off."""
    interior: bool


def best(data: Responses) -> tuple[Summit, float]:
    """The summit to report, and the highest log likelihood seen, the boundary's included."""
    summits, supremum = _without_groups(data.pooled)
    if data.groups is not None:
        summits = [_with_groups(data, _chosen(summits, supremum))]
        supremum = max(supremum, summits[0].peak.value)
    return _chosen(summits, supremum), supremum


def step_log_likelihood(data: Responses, direction: np.ndarray, chances: np.ndarray) -> float:
    """The best log likelihood of a step function of `direction`, which is the limit of no latent error."""
    eta = data.whitened @ direction
    order = np.argsort(eta)
    log_chances = np.log(np.maximum(chances[order], 1e-300)) * data.weights[order, None]
    # A step can fall only between different values.
    ends = np.r_[np.flatnonzero(np.diff(eta[order]) > 0), len(eta) - 1]
    running = np.vstack([np.zeros(data.categories), log_chances.cumsum(axis=0)[ends]])
    highest = running[:, 0]
    for category in running.T[1:]:
        highest = np.maximum.accumulate(highest - category) + category
    return float(highest[-1])


def _chosen(summits: list[Summit], supremum: float) -> Summit:
    """The best interior maximum, unless the boundary refutes it."""
    credible = [each for each in summits if each.interior and each.peak.value > supremum - REFUTED]
    runaway = [each for each in summits if not each.interior]
    refuted = [each._replace(peak=each.peak._replace(converged=False)) for each in summits if not credible]
    return max(credible or runaway or refuted, key=lambda each: each.peak.value)


def _climb(data: Responses, start: np.ndarray) -> Summit:
    objective = search.objective(data)
    reach = data.layout.filled(REACH, group_sd=RUNAWAY_SD * data.link.noise_sd)
    peak = newton.maximize(objective, start, reach=reach)
    if any(np.abs(peak.point) > reach):  # so far out, rounding alone can pass for a peak
        peak = peak._replace(converged=False)
    flat = newton.flat_axes(objective, peak)
    return Summit(peak, flat, peak.converged and not _is_step(data, peak, flat))


def _without_groups(data: Responses) -> tuple[list[Summit], float]:
    """Where the climbs ended, and the highest log likelihood seen, the boundary's included."""

    # On small data any delay is compilation, which is no reason for a progress bar.
    def shown[T](steps: Sequence[T], description: str) -> Iterable[T]:
        return track(steps, description) if len(data.x) > kernel.ROWS_PER_CALL else steps

    def step_beyond(summit: Summit, sign: int = 1) -> float:
        found = search.unpack(summit.peak.point, data)
        return step_log_likelihood(data, sign * found.slopes, data.chances_given(found.evasion))

    strengths = (1.0,) if data.is_direct or not data.covariates else (1.0, 0.0)
    summits = [_climb(data, search.moment_start(data, each)) for each in shown(strengths, "Climbing")]
    leading = max(summits, key=lambda each: each.peak.value)
    if len(summits) == 1:
        return summits, leading.peak.value
    step = max(step_beyond(leading), step_beyond(leading, -1))
    supremum = max(leading.peak.value, step)
    # Turning the slopes gains a little for each covariate. Past that, no step function is a rival.
    if step > leading.peak.value - REFUTED - 3 * data.covariates:
        for value, start in shown(_candidates(data), "Seeking other maxima"):
            if value > max((s.peak.value for s in summits if s.interior), default=-np.inf) - WORTH_CLIMBING:
                summits.append(_climb(data, start))
                supremum = max(supremum, summits[-1].peak.value, step_beyond(summits[-1]))
    return summits, supremum


def _with_groups(data: Responses, pooled: Summit) -> Summit:
    """The best climb from the fit without groups; or that fit itself, if a zero variance does as well."""
    starts = [search.with_group_sd(pooled.peak.point, search.FIRST_SD, data)]
    # Under a device, groups may draw the peak away from a boundary on which a climb would not move.
    if not data.is_direct and (
        not pooled.interior or pooled.flat.any() or search.unpack(pooled.peak.point, data).tied().any()
    ):
        starts.append(search.penalized_peak(data).point)
    summit = max((_climb(data, start) for start in starts), key=lambda each: each.peak.value)
    peak, place = summit.peak, data.layout["group_sd"]
    if peak.value > pooled.peak.value + 1e-8 + 1e-14 * abs(peak.value):
        signs = data.layout.filled(1.0, group_sd=np.copysign(1, peak.point[place]))
        return summit._replace(peak=peak._replace(point=signs * peak.point, axes=(signs * peak.axes.T).T))
    point, axes = np.append(pooled.peak.point, 0), np.eye(data.layout.size)
    axes[: place.start, : place.start] = pooled.peak.axes
    bend = abs(search.objective(data)(point)[2][place, place]) + 1e-14
    peak = pooled.peak._replace(point=point, curvatures=np.append(pooled.peak.curvatures, bend), axes=axes)
    # Parameters that predict every answer leave nothing to say about the groups.
    return Summit(peak, np.append(pooled.flat, pooled.flat.all()), pooled.interior)


def _is_step(data: Responses, peak: newton.Peak, flat: np.ndarray) -> bool:
    """Whether the slopes ran away, or a cut lies loose between two rows. An end cut may run away alone."""
    if not any(flat):
        return False
    jacobian = newton.jacobian(lambda points: search.unpack(points, data).stacked(), peak.point)
    loose = data.split(newton.unbounded(jacobian, peak, flat))
    slopes, cuts, *_ = search.unpack(peak.point, data)
    eta = data.whitened @ slopes
    return bool(loose.slopes.any() or (loose.cuts & (cuts > eta.min()) & (cuts < eta.max())).any())


def _candidates(data: Responses) -> list[tuple[float, np.ndarray]]:
    """For each of `LENGTHS`, the best log likelihood that a random search finds there, and its point."""
    rng = np.random.default_rng(0)
    peak = search.penalized_peak(data)
    root = newton.covariance_root(peak)
    lengths = data.link.noise_sd * LENGTHS[:, None]
    centres = np.tile(peak.point[:, None], len(LENGTHS))
    for width in REFINEMENTS:
        moves = width * root @ rng.standard_normal((len(root), CANDIDATES))
        moves[:, 0] = 0
        points = centres[:, :, None] + moves[:, None]
        growth = lengths / (np.linalg.norm(data.split(points).slopes, axis=0) + 1e-9)
        grown = search.stretched(points, growth, data)
        values = kernel.log_likelihoods(data, search.unpack(grown.reshape(len(root), -1), data))
        values = np.nan_to_num(values, nan=-np.inf).reshape(len(LENGTHS), CANDIDATES)
        rungs, top = np.arange(len(LENGTHS)), values.argmax(axis=1)
        centres = points[:, rungs, top]
    return list(zip(values[rungs, top], grown[:, rungs, top].T.copy(), strict=True))
