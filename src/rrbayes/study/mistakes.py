"""Maximum likelihood done wrong, in the ways that an analyst of the ordinal model might."""

from dataclasses import replace
from typing import Literal

import numpy as np

from rrbayes.inference import newton
from rrbayes.inference.estimates import Maximum
from rrbayes.ordinal import ml
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.scales import Anchors

type Mistake = Literal["unit_sigma", "unit_sigma_and_anchors", "ignore_device"]


def maximum(mistake: Mistake, data: Responses, answers: np.ndarray, anchors: Anchors) -> Maximum:
    """A fit whose summary holds the slopes."""
    p = data.covariates
    if mistake == "unit_sigma":
        return replace(ml.maximum(data), watched=slice(p))
    if mistake == "ignore_device":
        direct = replace(data, chances=np.eye(data.categories)[answers])
        return replace(ml.maximum(direct, anchors), watched=slice(1, p + 1))
    return _with_unit_sigma_and_anchors(data, anchors)


def _with_unit_sigma_and_anchors(data: Responses, anchors: Anchors) -> Maximum:
    """One constraint too many: the last cut follows the first at the anchors' distance."""
    p, size = data.covariates, data.covariates + data.categories - 1
    expand = np.eye(size, size - 1)
    expand[p:, p] = 1
    offsets = np.r_[np.zeros(p), np.linspace(0, anchors[1] - anchors[0], size - p)]

    def objective(point: np.ndarray) -> newton.Derivatives:
        full = expand @ point + offsets
        value, gradient, hessian = data.log_likelihood(full[:p], full[p:], derivatives=True)
        return value, gradient @ expand, expand.T @ hessian @ expand

    start = np.zeros(size - 1)
    start[p] = -offsets[-1] / 2
    peak = newton.maximize(objective, start)
    failed = not peak.converged or bool(newton.flat_axes(objective, peak).any())
    to_slopes = data.basis.to_slopes
    root = to_slopes @ newton.covariance_root(peak)[:p]
    return Maximum(
        to_slopes @ peak.point[:p], root, np.full(p, not failed), peak.value, size - 1, {"failed": failed}
    )
