"""Maximum likelihood, on the scale that is reported, and which boundaries it lies on."""

from functools import partial

import numpy as np

from rrbayes.inference import newton, sandwich
from rrbayes.inference.estimates import Maximum
from rrbayes.inference.profile import Region
from rrbayes.ordinal import design_based, search, summits
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.scales import USUAL, Scale

EDGE = 1e-7
"""A share that evades is taken for 0 or 1 if it is this near."""


def maximum(data: Responses, scale: Scale = USUAL, watched: slice = slice(None)) -> Maximum:
    (peak, flat, _), supremum = summits.best(data)
    size, axes, influence = data.layout.size, newton.covariance_root(peak, flat), None
    if data.clusters:
        spread = design_based.at_peak(data, peak.point, axes)
        influence = spread.influence(np.eye(axes.shape[1]))
        axes = axes @ sandwich.square_root(spread.variance)

    def usual_and_terms(points: np.ndarray) -> np.ndarray:
        usual = data.unwhitened(search.unpack(points, data))
        return np.concatenate([*usual, scale.terms(usual)])

    with np.errstate(all="ignore"):  # an anchored scale may not exist
        values, jacobian = newton.linearized(usual_and_terms, peak.point)
        root, usual = jacobian @ axes, data.split(values[:size])
        bounded = ~newton.unbounded(jacobian[:size], peak, flat) & peak.converged
        finite = scale.finite(data.split(np.where(bounded, values[:size], np.nan)))
    tied, at_zero = usual.tied(), usual.group_sd == 0
    failed, has_ties, is_zero = not all(finite), any(tied), any(at_zero)
    all_or_none = any(min(share, 1 - share) < EDGE for share in usual.evasion)
    diagnostics: dict[str, float] = {"failed": failed, "tied_cuts": has_ties}
    if data.groups is None or not data.is_direct:
        gain = diagnostics["boundary_gain"] = supremum - peak.value
        diagnostics["better_boundary"] = bool(finite.any() and gain > 1e-6)
    if data.groups is not None:
        diagnostics["zero_variance"] = is_zero and all(data.split(bounded).group_sd)
    if data.evaded is not None:
        diagnostics["evasion_at_edge"] = all_or_none
    if all_or_none:
        values[[data.layout["evasion"].start, -1]] = usual.evasion.round()
    layout, df = scale.layout(data.layout), data.clusters.df if data.clusters else np.inf
    limits = layout.filled(-np.inf, sigma=0, group_sd=0, evasion=0), layout.filled(np.inf, evasion=1)
    own = Maximum(values[:size], root[:size], bounded, peak.value, diagnostics, df=df)
    found = Maximum(values[size:], root[size:], finite, peak.value, diagnostics, watched, limits, own)
    found.searched, found.df, found.influence = peak.point, df, influence
    if failed or has_ties or is_zero or all_or_none:
        edges = data.layout.filled(False, cuts=np.r_[False, tied], group_sd=at_zero)
        outward = np.linalg.qr(np.hstack([peak.axes[:, flat], np.eye(size)[:, edges]])).Q
        # Every other parameter moves with the share that evades.
        outward = outward if peak.converged and data.evaded is None else np.eye(size)
        found.region = region(data, peak.point, outward, scale)
    return found


def region(data: Responses, point: np.ndarray, outward: np.ndarray, scale: Scale = USUAL) -> Region:
    """About a maximum, in the search's coordinates."""

    def terms(points: np.ndarray) -> np.ndarray:
        usual = data.unwhitened(search.unpack(points, data))
        return scale.terms(usual._replace(group_sd=np.abs(usual.group_sd)))

    inflation = design_based.Inflation(data) if data.clusters else None
    penalized = partial(search.penalized_peak, data)
    return Region(search.objective(data), point, outward, penalized, terms, inflation)
