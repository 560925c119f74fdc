"""Maximum likelihood: the best interior maximum, and whether the boundary does better."""

import numpy as np

from rrbayes.inference import newton
from rrbayes.inference.estimates import Maximum
from rrbayes.inference.progress import track
from rrbayes.ordinal import scales, search
from rrbayes.ordinal.likelihood import Responses

STRENGTHS = (1.0, 0.0, 2.5, 6.0)
RANDOM_STARTS = 6
MANY_ROWS = 20_000


def maximum(data: Responses, anchors: scales.Anchors | None = None) -> Maximum:
    p = data.covariates
    objective = search.objective(data)
    starts = track(_starts(data), "Climbing")
    peaks = sorted((newton.maximize(objective, start) for start in starts), key=lambda peak: -peak.value)
    # An interior maximum if there is one; then one with finite slopes; then the highest.
    peak, flat = min(
        ((peak, newton.flat_axes(objective, peak)) for peak in peaks), key=lambda pair: _rank(*pair, p)
    )

    def usual(points: np.ndarray) -> np.ndarray:
        return scales.from_whitened(*search.unpack(points, p), data.basis)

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
    supremum = max(peaks[0].value, step_log_likelihood(data, peak.point[:p]))
    diagnostics = {
        "failed": not finite.all(),
        "better_boundary": bool(finite.any() and supremum > peak.value + 1e-6),
        "boundary_gain": supremum - peak.value,
        "tied_cuts": bool(tied.any()),
    }
    root = jacobian @ newton.covariance_root(peak, flat)
    return Maximum(point[:, 0], root, finite, peak.value, len(peak.point), diagnostics)


def step_log_likelihood(data: Responses, direction: np.ndarray) -> float:
    """The best log likelihood of a step function of `direction`, which is the limit of no latent error."""
    if data.floor == 0 and _is_concave(data):
        return -np.inf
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


def _starts(data: Responses) -> list[np.ndarray]:
    if data.covariates == 0 or _is_concave(data):
        return [search.moment_start(data, 0.0)]
    if len(data.x) > MANY_ROWS:
        return [search.moment_start(data, strength) for strength in STRENGTHS[:2]]
    starts = [search.moment_start(data, strength) for strength in STRENGTHS]
    rng = np.random.default_rng(0)
    for number in range(RANDOM_STARTS):
        start = starts[2 * (number % 2)].copy()
        size = 1 + np.linalg.norm(start[: data.covariates])
        start[: data.covariates + 1] += 0.4 * size * rng.standard_normal(data.covariates + 1)
        start[data.covariates + 1 :] *= rng.lognormal(0, 0.3, data.categories - 2)
        starts.append(start)
    return starts


def _rank(peak: newton.Peak, flat: np.ndarray, covariates: int) -> tuple[bool, bool]:
    slopes = np.eye(len(peak.point))[:covariates]
    return not peak.converged, bool(newton.unbounded(slopes, peak, flat).any())
