"""What a reader must be told about a survey's answers, and about the fit to them."""

from itertools import compress

import numpy as np

from rrbayes.inference import checks, weighted
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.ordinal import group_sd
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.target import Prior
from rrbayes.survey.answers import Answers

PRIOR_DECIDES = 0.5
FEW_DEGREES = 12
UNIDENTIFIED = 2.0
"""Of the groups' sd, in those of the latent error: an intraclass correlation of 0.8."""
BEYOND_CHANCE = 2.6
"""Standard deviations: about 1 in 200, as each category is looked at."""


def on_data(answers: Answers, names: list[str]) -> list[str]:
    data, device, levels = answers.responses, answers.device, answers.levels
    people = np.ones(len(data.x)) if data.clusters else data.weights  # the device acts on the sample itself
    counts = np.bincount(answers.codes, people, len(levels))
    choice = np.zeros(len(data.x), int) if device.choice is None else device.choice
    uses, floors = np.bincount(choice, people, len(device.matrices)), device.matrices.min(axis=1)
    if answers.evaders:  # which takes the floor from under all but the lowest answer
        floors = floors * (np.arange(len(levels)) == 0)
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
    if np.count_nonzero(counts) == 1:
        notes.append("The outcome is constant, so the data cannot say what changes it.")
    if data.basis.outlying.any():
        notes.append(
            f"There are far outliers in {', '.join(compress(names, data.basis.outlying))}. They were kept, "
            "and can decide the estimates: check them for typing errors and missing-value codes."
        )
    return notes


def on_maximum(maximum: Maximum, terms: list[str], data: Responses) -> list[str]:
    notes, grouped = [], data.groups is not None
    if not maximum.finite.all():
        notes.append(
            f"No finite estimate exists for {', '.join(compress(terms, ~maximum.finite))}: "
            f"the likelihood keeps rising, because of separation{', groups of one mind' * grouped} or a "
            "true category that seems empty. "
            "Intervals with no sd are profile-likelihood ones. Method 'bayes' gives finite estimates."
        )
    if maximum.diagnostics.get("better_boundary"):
        notes.append(
            "This is a local maximum: the log-likelihood is higher by "
            f"{maximum.diagnostics['boundary_gain']:.3g} "
            f"as the slopes{' or group_sd' * grouped} grow without limit. Prefer method 'bayes'."
        )
    if maximum.diagnostics["tied_cuts"]:
        notes.append(
            "Two cuts are tied, as the true category between them is estimated to be empty. Intervals with "
            "no sd are profile-likelihood ones."
        )
    if maximum.diagnostics.get("zero_variance"):
        notes.append(
            f"The estimate of {terms[-1]} is 0: the groups differ no more than chance would make them. Its "
            "interval is a profile-likelihood one."
        )
    if maximum.diagnostics.get("evasion_at_edge"):
        notes.append(
            f"The estimate of evasion is {maximum.point[-1]:.0f}, at the edge of its range. Intervals "
            "with no sd are profile-likelihood ones."
        )
    own = {name: data.split(column).group_sd for name, column in maximum.parameters.summary().items()}
    if ((own["lower"] <= 0) & (own["upper"] > UNIDENTIFIED * data.link.noise_sd)).any():
        notes.append(
            f"The data hardly identify {terms[-1]}: they allow groups that are all alike, and groups that "
            "explain most of the variance. Distrust its interval, and the size of the other terms."
        )
    return notes


def on_posterior(posterior: Posterior, terms: list[str], prior: Prior, data: Responses) -> list[str]:
    """Which checks failed; which signs the seed could change; and where the prior decides the answer."""
    usual, slopes = data.split(posterior.parameters), prior.reporting.layout(data.layout)["slopes"]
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
    if decided := list(
        compress(terms, posterior.prior_influence(prior.log_density(usual, data)) > PRIOR_DECIDES)
    ):
        notes.append(f"The prior, not the data, decides much of the answer for {', '.join(decided)}.")
    # A bound has no slope, so its influence does not show above.
    bound = group_sd.LARGEST * data.link.noise_sd
    if (posterior.weights * (usual.group_sd > bound / 2)).sum() > 0.025:
        notes.append(f"The prior's bound of {bound:.3g}, not the data, decides how large {terms[-1]} can be.")
    return notes


def on_design(data: Responses) -> list[str]:
    if not data.clusters or data.clusters.df >= max(FEW_DEGREES, 2 * data.layout.size):
        return []
    return [
        f"The design has only {data.clusters.df} degrees of freedom for {data.layout.size} "
        f"parameter{'s' * (data.layout.size > 1)}, so the standard errors are rough. For a covariate that "
        "varies mostly between clusters, they run small."
    ]
