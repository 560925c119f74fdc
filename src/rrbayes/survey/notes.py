"""What a reader must be told about a survey's answers, and about the fit to them."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from rrbayes.inference import checks, weighted
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.ordinal import scales
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import Prior

PRIOR_DECIDES = 0.5
BEYOND_CHANCE = 2.6
"""Standard deviations: about 1 in 200, as each category is looked at."""


def on_data(
    data: Responses, answers: np.ndarray, device: Device, levels: list[Any], names: list[str]
) -> list[str]:
    counts = np.bincount(answers, data.weights, len(levels))
    choice = np.zeros(len(answers), int) if device.choice is None else device.choice
    uses, floors = np.bincount(choice, data.weights, len(device.matrices)), device.matrices.min(axis=1)
    notes = []
    for level, count, least, variance in zip(
        levels, counts, uses @ floors, uses @ (floors * (1 - floors)), strict=True
    ):
        if count < least:
            beyond = least - count > BEYOND_CHANCE * np.sqrt(variance)
            notes.append(
                f"Only {count:,.0f} answered {level!r}, fewer than the {least:,.1f} that the device alone "
                "would give. "
                + (
                    "That is beyond chance: the device is misstated or was not obeyed, so distrust this fit."
                    if beyond
                    else "That can be chance, if the category is rare."
                )
            )
        elif count == 0:
            notes.append(f"Nobody answered {level!r}, so the data cannot place the cuts next to it.")
    if data.basis.outlying.any():
        notes.append(
            f"There are far outliers in {', '.join(compress(names, data.basis.outlying))}. They were kept, "
            "and can decide the estimates: check them for typing errors and missing-value codes."
        )
    return notes


def on_maximum(maximum: Maximum, terms: list[str]) -> list[str]:
    notes = []
    if not maximum.finite.all():
        notes.append(
            f"No finite estimate exists for {', '.join(compress(terms, ~maximum.finite))}: "
            "the likelihood keeps rising, because of separation or a true category that seems empty. "
            "Intervals with no sd are profile-likelihood ones. Method 'bayes' gives finite estimates."
        )
    if maximum.diagnostics["better_boundary"]:
        notes.append(
            "This is a local maximum: the log-likelihood is higher by "
            f"{maximum.diagnostics['boundary_gain']:.3g} "
            "as the slopes grow without limit. Prefer method 'bayes'."
        )
    if maximum.diagnostics["tied_cuts"]:
        notes.append(
            "Two cuts are tied, as the true category between them is estimated to be empty. Intervals with "
            "no sd are profile-likelihood ones."
        )
    return notes


def on_posterior(posterior: Posterior, terms: list[str], prior: Prior, data: Responses) -> list[str]:
    slopes = scales.slopes_among_terms(data.covariates, prior.anchors)
    return sampling_notes(terms, slopes, posterior, prior.log_density(posterior.draws, data))


def sampling_notes(
    terms: Sequence[str], slopes: slice, posterior: Posterior, log_prior: np.ndarray
) -> list[str]:
    """Which checks failed; which signs the seed could change; and where the prior decides the answer."""
    notes = []
    if failed := [check for check in checks.of(posterior.diagnostics) if not check.passed]:
        # Another mode explains the other failures, and more draws would not mend it.
        cause = next((check for check in failed if check.key == "unseen"), failed[0])
        remedy = checks.OTHER_MODES if posterior.diagnostics.get("rough", 0) > 0.01 else cause.remedy
        names = "; ".join(check.name for check in failed)
        notes.append(f"The sampler failed its checks ({names}), so the intervals may be wrong. {remedy}")
    elif posterior.statistics and (
        near := list(compress(terms[slopes], weighted.ends_at_zero(posterior.statistics)[slopes]))
    ):
        notes.append(
            f"The interval of {', '.join(near)} ends within sampling error of zero, so another seed could "
            "put it on the other side. To place it more precisely, ask for more draws."
        )
    if decided := list(compress(terms, posterior.prior_influence(log_prior) > PRIOR_DECIDES)):
        notes.append(f"The prior, not the data, decides much of the answer for {', '.join(decided)}.")
    return notes
