"""The groups' own intercepts, and how alike the answers within a group are."""

from dataclasses import replace

import numpy as np

from rrbayes.inference import weighted
from rrbayes.inference.progress import track
from rrbayes.inference.weighted import LEVEL, WALD_MULTIPLE
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.intercepts import Conditional
from rrbayes.survey.uncertainty import STEP, Uncertainty

DRAWS = (200, 2000)
WORK = 4e5
"""Draws times rows: about a second. It sets the number of draws, within `DRAWS`."""
INTERCEPTS = 4000
"""Drawn for each group, several from each draw of the parameters."""
GROUPS_AT_ONCE = 1000
ENDS = np.array([(1 - LEVEL) / 2, (1 + LEVEL) / 2])


def table(at: Uncertainty, rng: np.random.Generator) -> np.ndarray:
    """For each group: the estimate, sd, lower and upper end of its intercept, on the usual scale."""
    groups = at.data.packed
    kinds = np.arange(len(groups.copies))
    if at.weights is None:
        return _at_maximum(at, kinds)[0][groups.kinds]
    few, parts = _affordable(at, len(groups.rows.x)), []
    for first in range(0, len(kinds), GROUPS_AT_ONCE):
        drawn = _drawn(few, kinds[first : first + GROUPS_AT_ONCE], rng)
        found = weighted.describe(drawn, np.full(drawn.shape[1], 1 / drawn.shape[1]))
        parts.append(np.column_stack([found[name] for name in ("mean", "sd", "lower", "upper")]))
    return np.concatenate(parts)[groups.kinds]


def within(at: Uncertainty, group: int, rng: np.random.Generator) -> Uncertainty:
    """The model for one group's respondents: its intercept moves the cuts, and is uncertain too."""
    data, kind = at.data, at.data.packed.kinds[[group]]
    if at.weights is None:
        summary, (moved,) = _at_maximum(at, kind)
        # One more axis, for what the group's own answers leave unknown.
        axes, unknown = len(moved) // 2, STEP * _conditionals(at.centre(), kind)[0].sd[0]
        columns = np.r_[: axes + 1, 0, axes + 1 : len(moved), 0]
        intercepts = summary[0, 0] + moved[columns]
        intercepts[[axes + 1, -1]] += np.array([unknown, -unknown]) * (np.nan if at.region else 1)
    else:
        at = _affordable(at, np.diff(data.packed.rows.starts)[kind].item())
        (intercepts,) = _drawn(at, kind, rng)
        columns = np.arange(len(intercepts)) * at.sets // len(intercepts)
        at = replace(at, weights=np.full(len(columns), 1 / len(columns)))
    slopes, cuts, sd, evasion = at.usual.columns(columns)
    counts = data.weights * (data.groups == group)
    return replace(at, usual=Blocks(slopes, cuts - intercepts, sd[:0], evasion), counts=counts, region=None)


def intraclass_correlation(at: Uncertainty) -> np.ndarray:
    """The groups' share of the latent variance that the covariates leave: estimate, sd, lower, upper."""

    def share(sd: np.ndarray) -> np.ndarray:
        return 1 - 1 / (1 + (sd / at.link.noise_sd) ** 2)

    if at.weights is not None:
        found = weighted.describe(share(at.usual.group_sd), at.weights)
        return np.concatenate([found[name] for name in ("median", "sd", "lower", "upper")])
    estimate, error, lower, upper = at.describe(lambda each: np.abs(each.usual.group_sd))[0]
    slope = 2 * estimate / at.link.noise_sd**2 * (1 - share(estimate)) ** 2
    return np.array([share(estimate), slope * error, share(lower.clip(0)), share(upper)])


def _at_maximum(at: Uncertainty, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Conditional modes, with intervals that allow for the parameters' errors; and each set's shift."""
    own = _conditionals(at.centre(), kinds, ENDS, with_modes=True)[0]
    moved = np.transpose([each.mean - own.mean for each in _conditionals(at, kinds)])
    # On a boundary the parameters have no standard errors to allow for.
    error = at.standard_errors(moved) * (np.nan if at.region else 1)
    below, above = np.hypot(own.quantiles.T - own.mean, WALD_MULTIPLE * error)
    ends = np.minimum(own.mean - below, own.mode), np.maximum(own.mean + above, own.mode)
    return np.column_stack([own.mode, np.hypot(own.sd, error), *ends]), moved


def _affordable(at: Uncertainty, rows: int) -> Uncertainty:
    """Draws spread evenly over the model's own intercept, with which a large group's rises and falls."""
    return at.resampled(
        int(np.clip(WORK / rows, *DRAWS)), along=at.data.rewhitened(at.usual).cuts.mean(axis=0)
    )


def _drawn(at: Uncertainty, kinds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of these distinct groups, equally many intercepts from each set of parameters in turn."""
    each = INTERCEPTS // at.sets
    levels = (np.arange(each) + (rng.permutation(at.sets)[:, None] + 0.5) / at.sets) / each
    return np.hstack([given.quantiles for given in _conditionals(at, kinds, levels)])


def _conditionals(
    at: Uncertainty, kinds: np.ndarray, levels: np.ndarray = ENDS[:0], with_modes: bool = False
) -> list[Conditional]:
    """Under each set of parameters."""
    whitened, rows = at.data.rewhitened(at.usual), at.data.packed.only(kinds)
    levels = np.broadcast_to(levels, (at.sets, levels.shape[-1])).copy()
    return [
        at.data.intercepts_given(whitened.columns(k), levels[k], with_modes, rows)
        for k in track(range(at.sets), "Estimating the groups")
    ]
