"""Maximum likelihood by adaptive Gauss-Hermite quadrature, with nodes added until the estimate stays put."""

from functools import partial

import numpy as np

from rrbayes.inference import newton
from rrbayes.inference.estimates import Maximum
from rrbayes.inference.profile import Region
from rrbayes.mixed.likelihood import Groups

NODES = (20, 40, 80)
SETTLED = 1e-4
"""How far an estimate may move when the nodes are doubled."""
HERMITE_REACH = 10.0
"""The trapezoid rule takes over from a search that passes this, or that does not settle."""
RUNAWAY_SIGMA = 200.0


def maximum(data: Groups, watched: slice = slice(None)) -> Maximum:
    p = data.coefficients
    without_groups = partial(_at_zero_variance, data)
    pooled = newton.maximize(without_groups, np.zeros(p))
    peak, objective = _climb(data, np.append(pooled.point, 1))
    at_zero = peak.value <= pooled.value + 1e-8 + 1e-14 * abs(pooled.value)
    if at_zero:
        peak, objective = pooled, without_groups
    size = len(peak.point)
    to_terms = np.eye(p + 1, size)
    to_terms[:p, :p] = data.from_whitened
    flat = newton.flat_axes(objective, peak) if peak.converged else np.ones(size, dtype=bool)
    finite = ~newton.unbounded(to_terms, peak, flat)
    point, root = to_terms @ peak.point, to_terms @ newton.covariance_root(peak, flat)
    point[p] = abs(point[p])
    if at_zero:
        # Coefficients that predict every outcome leave nothing to say about sigma.
        finite[p] = not flat.all()
        curvature = -data.log_likelihood(np.append(peak.point, 0), 2)[2][p, p]
        root = np.column_stack([root, np.zeros(p + 1)])
        root[p, -1] = curvature**-0.5 if curvature > 1e-4 else np.nan
    diagnostics: dict[str, float] = {"failed": not finite.all(), "zero_variance": bool(at_zero and finite[p])}
    value = peak.value + data.constant
    found = Maximum(point, root, finite, value, p + 1, diagnostics, watched, ends_in_sigma=True)
    if at_zero or not finite.all():
        axes = np.eye(p + 1)
        outward = np.hstack([axes[:, :size] @ peak.axes[:, flat], axes[:, size:]])
        best = axes[:, :size] @ peak.point
        found.region = Region(
            data.log_likelihood, best, outward, partial(_penalized_peak, data), partial(_terms, data)
        )
    return found


def _terms(data: Groups, points: np.ndarray) -> np.ndarray:
    return np.vstack([data.from_whitened @ points[:-1], np.abs(points[-1])])


def _penalized_peak(data: Groups) -> newton.Peak:
    """Weak normal priors keep it finite, and sigma's keeps that off zero."""
    size = data.coefficients + 1
    means, precisions = np.eye(size)[-1], np.append(np.full(size - 1, 0.01), 1)
    return newton.maximize(
        newton.with_normal_prior(data.log_likelihood, np.eye(size), means, precisions), means
    )


def _at_zero_variance(data: Groups, coefficients: np.ndarray) -> newton.Derivatives:
    """Ordinary logistic regression, for which two nodes are exact."""
    value, gradient, hessian = data.log_likelihood(np.append(coefficients, 0), 2)
    return value, gradient[:-1], hessian[:-1, :-1]


def _climb(data: Groups, point: np.ndarray) -> tuple[newton.Peak, newton.Objective]:
    """The peak, and the quadrature that was fine enough for it."""
    for nodes in NODES:
        objective = partial(data.log_likelihood, nodes=nodes)
        peak = newton.maximize(objective, point, reach=HERMITE_REACH)
        if nodes > NODES[0] and peak.converged and np.abs(peak.point - point).max() < SETTLED:
            return peak, objective
        point = peak.point
    reach = RUNAWAY_SIGMA
    while True:
        peak = newton.maximize(data.log_likelihood, point, reach=reach)
        point = peak.point
        # A coefficient may be larger than any sigma and still be finite.
        if peak.converged or abs(point[-1]) > RUNAWAY_SIGMA or np.abs(point).max() <= reach:
            return peak, data.log_likelihood
        reach *= 2
