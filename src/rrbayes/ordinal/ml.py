"""Maximum likelihood: the best interior maximum, and whether the boundary does better.

Under a device the likelihood is not concave. As the slopes grow it tends to that of a step function,
and on the way there small samples have local maxima, each shaped by a few answers.
"""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from rrbayes.inference import newton
from rrbayes.inference.estimates import Maximum
from rrbayes.inference.profile import Region
from rrbayes.inference.progress import track
from rrbayes.ordinal import kernel, scales, search
from rrbayes.ordinal.likelihood import NOISE_SD, Responses

LENGTHS = np.array([1.5, 4, 8, 16, 32, 64, 128, 256])
"""Of the whitened slopes, in standard deviations of the latent error: where other maxima are sought."""
CANDIDATES = 256
REFINEMENTS = (1.0, 0.4, 0.15)
WORTH_CLIMBING = 2.0
"""A candidate is climbed if its log likelihood is within this of the best interior maximum so far."""
REFUTED = 10.0
"""A local maximum this far below the boundary's log likelihood is no estimate."""
REACH = 1e4


def maximum(data: Responses, anchors: scales.Anchors | None = None) -> Maximum:
    p = data.covariates
    peak, flat, supremum = _search(data)

    def usual(points: np.ndarray) -> np.ndarray:
        return scales.from_whitened(*search.unpack(points, data), data.basis)

    point, jacobian = usual(peak.point[:, None]), newton.jacobian(usual, peak.point)
    finite = ~newton.unbounded(jacobian, peak, flat) & peak.converged
    tied = np.diff(point[p:, 0]) < 1e-7
    if anchors is not None:
        anchored = finite[p] and finite[-1] and not tied.all()
        finite = np.r_[True, finite, True] & anchored
        with np.errstate(all="ignore"):
            jacobian = newton.jacobian(
                lambda points: scales.to_reported(usual(points), p, anchors), peak.point
            )
            point = scales.to_reported(point, p, anchors)
    diagnostics = {
        "failed": not finite.all(),
        "better_boundary": bool(finite.any() and supremum > peak.value + 1e-6),
        "boundary_gain": supremum - peak.value,
        "tied_cuts": bool(tied.any()),
    }
    root = jacobian @ newton.covariance_root(peak, flat)
    size = len(peak.point)
    found = Maximum(
        point[:, 0], root, finite, peak.value, size, diagnostics, ends_in_sigma=anchors is not None
    )
    if not finite.all() or tied.any():
        outward = np.hstack([peak.axes[:, flat], np.eye(size)[:, p + 1 :][:, tied]])
        found.region = Region(
            search.objective(data),
            peak.point,
            np.linalg.qr(outward).Q if peak.converged else np.eye(size),
            partial(search.penalized_peak, data),
            lambda points: scales.to_reported(usual(points), p, anchors),
        )
    return found


def step_log_likelihood(data: Responses, direction: np.ndarray) -> float:
    """The best log likelihood of a step function of `direction`, which is the limit of no latent error."""
    eta = data.whitened @ direction
    order = np.argsort(eta)
    log_chances = np.log(np.maximum(data.chances[order], 1e-300)) * data.weights[order, None]
    # A step can fall only between different values.
    ends = np.r_[np.flatnonzero(np.diff(eta[order]) > 0), len(eta) - 1]
    running = np.vstack([np.zeros(data.categories), log_chances.cumsum(axis=0)[ends]])
    best = running[:, 0]
    for category in running.T[1:]:
        best = np.maximum.accumulate(best - category) + category
    return float(best[-1])


def _is_concave(data: Responses) -> bool:
    """True of direct questions, where each answer names its category."""
    return np.count_nonzero(data.chances) == len(data.chances)


def _search(data: Responses) -> tuple[newton.Peak, np.ndarray, float]:
    """The peak to report, its flat axes, and the highest log likelihood seen, the boundary's included."""
    p, objective = data.covariates, search.objective(data)
    interior: list[tuple[newton.Peak, np.ndarray]] = []
    runaway: list[tuple[newton.Peak, np.ndarray]] = []

    # On small data any delay is compilation, which is no reason for a progress bar.
    def shown[T](steps: Sequence[T], description: str) -> Iterable[T]:
        return track(steps, description) if len(data.x) > kernel.ROWS_PER_CALL else steps

    def climb(start: np.ndarray) -> newton.Peak:
        peak = newton.maximize(objective, start, reach=REACH)
        if np.abs(peak.point).max() > REACH:  # so far out, rounding alone can pass for a peak
            peak = peak._replace(converged=False)
        flat = newton.flat_axes(objective, peak)
        (interior if peak.converged and not _is_step(data, peak, flat) else runaway).append((peak, flat))
        return peak

    if p == 0 or _is_concave(data):
        supremum = climb(search.moment_start(data)).value
    else:
        peaks = [climb(search.moment_start(data, strength)) for strength in shown((1.0, 0.0), "Climbing")]
        best = max(peaks, key=lambda peak: peak.value)
        step = max(step_log_likelihood(data, sign * best.point[:p]) for sign in (1, -1))
        supremum = max(best.value, step)
        # Turning the slopes gains a little for each covariate. Past that, no step function is a rival.
        if step > best.value - REFUTED - 3 * p:
            for value, start in shown(_candidates(data), "Seeking other maxima"):
                if value > max((peak.value for peak, _ in interior), default=-np.inf) - WORTH_CLIMBING:
                    peak = climb(start)
                    supremum = max(supremum, peak.value, step_log_likelihood(data, peak.point[:p]))
    credible = [pair for pair in interior if pair[0].value > supremum - REFUTED]
    if not credible and not runaway:
        runaway = [(peak._replace(converged=False), flat) for peak, flat in interior]
    return *max(credible or runaway, key=lambda pair: pair[0].value), supremum


def _is_step(data: Responses, peak: newton.Peak, flat: np.ndarray) -> bool:
    """Whether the slopes ran away, or a cut lies loose between two rows. An end cut may run away alone."""
    if not flat.any():
        return False
    p = data.covariates
    jacobian = newton.jacobian(lambda points: np.concatenate(search.unpack(points, data)), peak.point)
    loose = newton.unbounded(jacobian, peak, flat)
    slopes, cuts = search.unpack(peak.point, data)
    eta = data.whitened @ slopes
    return bool(loose[:p].any() or (loose[p:] & (cuts > eta.min()) & (cuts < eta.max())).any())


def _candidates(data: Responses) -> list[tuple[float, np.ndarray]]:
    """For each of `LENGTHS`, the best log likelihood that a random search finds there, and its point."""
    p, rng = data.covariates, np.random.default_rng(0)
    peak = search.penalized_peak(data)
    root = newton.covariance_root(peak)
    lengths = NOISE_SD[data.link] * LENGTHS[:, None]
    centres = np.tile(peak.point[:, None], len(LENGTHS))
    for width in REFINEMENTS:
        moves = width * root @ rng.standard_normal((len(root), CANDIDATES))
        moves[:, 0] = 0
        points = centres[:, :, None] + moves[:, None]
        # Slopes and cuts grow together, which sharpens the boundaries between categories but keeps them put.
        growth = lengths / (np.linalg.norm(points[:p], axis=0) + 1e-9)
        grown = np.concatenate([points[: p + 1] * growth, points[p + 1 :] * np.sqrt(growth)])
        values = kernel.log_likelihoods(data, *search.unpack(grown.reshape(len(root), -1), data))
        values = np.nan_to_num(values, nan=-np.inf).reshape(len(LENGTHS), CANDIDATES)
        rungs, best = np.arange(len(LENGTHS)), values.argmax(axis=1)
        centres = points[:, rungs, best]
    return list(zip(values[rungs, best], grown[:, rungs, best].T.copy(), strict=True))
