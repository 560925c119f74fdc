"""The model in PyMC: the plainest statement of it, and the one that NUTS samples.

The likelihood sums over the true category, which the device hides. Unlike the fast engine, NUTS samples
each group's intercept. The centred form samples these directly, which suits groups that are large or far
apart. The other form samples standard normals and scales them, which suits the rest.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from rrbayes.inference import nuts
from rrbayes.inference.estimates import Posterior
from rrbayes.ordinal import groups, pymc_priors
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import Link
from rrbayes.ordinal.posterior import finite_moments
from rrbayes.ordinal.pymc_priors import Tensor
from rrbayes.ordinal.target import Prior

ENDLESS = 1e6
"""Stands for the outer edge of an end category."""
SMALL_FLOOR = 1e-6
"""Below this floor an answer's probability can be lost to rounding, so the model avoids differences."""

_compiled: dict[tuple[Any, ...], Any] = {}


def build(data: Responses, prior: Prior, centred: bool = False) -> pm.Model:
    """The model. Its `parameters` are those of the usual scale, in the order of `data.layout`."""
    with pm.Model() as model:
        given = {name: pm.Data(name, value) for name, value in inputs(data, prior).items()}
        slopes, cuts, group_sd, evasion = pymc_priors.parameters(prior, data, given)
        every_cut, scores = pt.zeros(1) if data.through_origin else cuts, given["x"] @ slopes

        if data.groups is not None:
            # A group's intercept is its score at its own mean covariates, from the middle cut.
            middle, count = every_cut[data.categories // 2 - 1], int(data.groups.max()) + 1
            expected = given["group_means"] @ slopes - middle
            if centred:
                intercepts = pm.Normal("intercepts", expected, group_sd[0], shape=count)
            else:
                intercepts = expected + group_sd[0] * pm.Normal("standard_effects", 0, 1, shape=count)
            scores += middle + intercepts[given["group"]]

        if data.evaded is not None:
            given["chances"] = (1 - evasion[0]) * given["chances"] + evasion[0] * given["evaded"]

        pm.Potential("answers", given["weights"] @ _form(data)(every_cut, scores, given, data.link))

        slopes = slopes / given["scale"]
        cuts = cuts + given["centre"] @ slopes
        pm.Deterministic("parameters", pt.concatenate([slopes, cuts, group_sd, evasion]))
    return model


def inputs(data: Responses, prior: Prior) -> dict[str, np.ndarray]:
    """All that the model takes from a data set, so that another can be swapped in."""
    given = pymc_priors.inputs(prior, data)
    rows, weights = np.arange(len(data.x)), data.weights.astype(float)
    x = (data.x - given["centre"]) / given["scale"]
    if data.groups is not None:
        # Equal rows of a group are one, but groups that look alike still have an intercept each.
        packed, starts = groups.rows_of(data.packed.rows.starts, data.packed.kinds)
        rows, weights = data.packed.originals[packed], data.packed.rows.weights[packed]
        group = np.arange(len(starts) - 1, dtype=np.int32).repeat(np.diff(starts))
        means = (
            np.add.reduceat(weights[:, None] * x[rows], starts[:-1]) / np.bincount(group, weights)[:, None]
        )
        x, given = x[rows] - means[group], given | {"group": group, "group_means": means}
    chances = np.ascontiguousarray(data.chances[rows].T)
    answers = {"truths": chances.argmax(axis=0).astype(np.int32)} if data.is_direct else {"chances": chances}
    if data.evaded is not None:
        answers["evaded"] = np.ascontiguousarray(data.evaded.T)
    return given | answers | {"x": x, "weights": weights}


def sample(
    data: Responses,
    prior: Any,
    rng: np.random.Generator,
    watched: slice = slice(None),
    centred: bool = False,
    **run_options: Any,
) -> Posterior:
    scales = prior.stated(data).identity if hasattr(prior, "stated") else None
    grouping = None if data.groups is None else (data.groups.max(), centred)
    key = (prior, scales, data.link, data.layout, _form(data), grouping)
    if key not in _compiled:
        _compiled[key] = nuts.compile_model(build(data, prior, centred))
    # The compiler drops the inputs that a model has no use for.
    kept = {variable.name for variable in _compiled[key].shared_var_keys}
    swapped = {name: value for name, value in inputs(data, prior).items() if name in kept}
    trace = nuts.run(_compiled[key], rng, swapped, **run_options)

    def terms(parameters: np.ndarray) -> np.ndarray:
        return prior.reporting.terms(data.split(parameters))

    return nuts.posterior(trace, "parameters", terms, finite_moments(data, prior), watched)


def _form(data: Responses) -> Any:
    """The quickest way to an answer's log probability that is accurate for these data."""
    if data.is_direct:
        return _log_chance_of_yes_or_no if data.categories == 2 else _log_chance_of_truth
    if data.floor > SMALL_FLOOR or data.evaded is not None:  # the log of a zero chance has no derivative
        return _log_chance
    return _log_chance_in_factors if data.link.is_logit else _log_chance_in_tails


def _log_chance(cuts: Tensor, scores: Tensor, given: dict[str, Tensor], link: Link) -> Tensor:
    """The log of: the sum over categories of P(truth) P(answer | truth), with its terms gathered by cut."""
    distances, chances = cuts[:, None] - scores, given["chances"]  # a column for each respondent
    at_or_below = pm.math.invlogit(distances) if link.is_logit else pm.math.invprobit(distances)
    return pt.log(chances[-1] + ((chances[:-1] - chances[1:]) * at_or_below).sum(axis=0))


def _log_chance_in_tails(cuts: Tensor, scores: Tensor, given: dict[str, Tensor], link: Link) -> Tensor:
    """The same sum in logs, for devices under which an answer can be all but impossible."""
    distances = cuts[:, None] - scores
    middle = _log_between(distances[:-1], distances[1:], link)
    log_truths = pt.concatenate([_log_cdf(distances[:1], link), middle, _log_cdf(-distances[-1:], link)])
    return pt.logsumexp(log_truths + pt.log(given["chances"]), axis=0)


def _log_chance_in_factors(cuts: Tensor, scores: Tensor, given: dict[str, Tensor], link: Link) -> Tensor:
    """For the logit, a category's probability is a product, which keeps its precision without logs."""
    chances, distances = given["chances"], cuts[:, None] - scores
    ends = chances[0] * pt.sigmoid(cuts[0] - scores) + chances[-1] * pt.sigmoid(scores - cuts[-1])
    middle = pt.sigmoid(distances[1:]) * pt.sigmoid(-distances[:-1]) * -pt.expm1(-pt.diff(cuts))[:, None]
    return pt.log(ends + (chances[1:-1] * middle).sum(axis=0))


def _log_chance_of_truth(cuts: Tensor, scores: Tensor, given: dict[str, Tensor], link: Link) -> Tensor:
    edges = pt.concatenate([[-ENDLESS], cuts, [ENDLESS]])
    lower, upper = edges[:-1][given["truths"]] - scores, edges[1:][given["truths"]] - scores
    if link.is_logit:  # the difference has factors, and one of them is the same for all in a category
        return _log_cdf(upper, link) + _log_cdf(-lower, link) + pt.log1mexp(-pt.diff(edges))[given["truths"]]
    return _log_between(lower, upper, link)


def _log_chance_of_yes_or_no(cuts: Tensor, scores: Tensor, given: dict[str, Tensor], link: Link) -> Tensor:
    return _log_cdf((1 - 2 * given["truths"]) * (cuts[0] - scores), link)


def _log_between(lower: Tensor, upper: Tensor, link: Link) -> Tensor:
    """The error is symmetric, so the interval is mirrored into the lower tail, where F is precise."""
    below, above = _log_cdf(pt.minimum(lower, -upper), link), _log_cdf(pt.minimum(upper, -lower), link)
    return above + pt.log1mexp(below - above)


def _log_cdf(z: Tensor, link: Link) -> Tensor:
    return -pt.softplus(-z) if link.is_logit else pm.logcdf(pm.Normal.dist(0, 1), z)
