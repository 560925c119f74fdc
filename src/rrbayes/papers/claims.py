"""What the papers claim, our evidence on each claim, and the verdict that the evidence supports."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from rrbayes.inference.weighted import LEVEL
from rrbayes.papers import mixed as second_paper
from rrbayes.papers import ordinal as first_paper
from rrbayes.papers.experiments import Arm, experiments, reduced
from rrbayes.study import mixed, ordinal, performance
from rrbayes.study.performance import Estimate
from rrbayes.study.run import Run

COVERAGE_MARGIN = 0.02
SLOPE_MARGIN = 0.08
"""Smaller differences than these would change nobody's practice. This one is a tenth of the true slope."""
POOR_COVERAGE = 0.85
BAD_BIAS = 1.0
"""A tenth of the first paper's slope."""


class Finding(NamedTuple):
    claim: str
    evidence: str
    verdict: str
    label: str
    """Of the section of the book that has the evidence."""


def directional(differences: Iterable[Estimate]) -> str:
    """The verdict on a claim that every one of these differences is positive."""
    signs = [difference.sign for difference in differences]
    favouring, against = signs.count(1), signs.count(-1)
    if against:
        return "mixed" if favouring > against else "not supported"
    return "unresolved" if not favouring else "supported" if favouring == len(signs) else "supported in part"


def ratio_text(ratio: Estimate) -> str:
    """With its distance from 1, rounded down, so that a reader can apply the rule."""
    errors = np.floor(10 * abs(ratio.value - 1) / ratio.mcse) / 10 if ratio.mcse > 0 else np.inf
    return f"{ratio:.3f} ({errors:.1f} errors from 1)" if errors < 10 else f"{ratio:.2f}"


def negligible(difference: Estimate, margin: float) -> str:
    """The verdict on a claim that a difference is smaller than `margin`."""
    if abs(difference.value) + 3 * difference.mcse < margin:
        return "supported"
    return "not supported" if abs(difference.value) - 3 * difference.mcse > margin else "unresolved"


def laplace_contrasts(run: Run) -> dict[str, dict[str, tuple[Estimate, Estimate]]]:
    """By scenario and rival prior: its MSE less, and over, the Laplace prior's on the same data sets."""
    contrasts = {}
    for scenario in first_paper.scenarios(run):
        fits = {estimator.name: ordinal.fit(scenario, estimator) for estimator in first_paper.estimators(run)}
        laplace = fits.pop("laplace")
        contrasts[first_paper.label(scenario)] = {
            prior: performance.paired(rival, laplace, "mse") for prior, rival in fits.items()
        }
    return contrasts


def ordinal_findings(run: Run) -> dict[str, Finding]:
    normal, arms = ordinal.Estimator(method=run.method), experiments(run)
    scenarios, few = first_paper.scenarios(run), f"{reduced(run).replicates:,} replicates"
    large = [performance.per_replicate(ordinal.fit(scenario, normal)) for scenario in scenarios[1::2]]
    coverage = performance.average(pd.concat(large)["coverage"])
    # Rounded outwards, so that no end seems to be within a margin that it misses.
    least = np.floor(1e4 * (coverage.value - 3 * coverage.mcse)) / 1e4
    most = np.ceil(1e4 * (coverage.value + 3 * coverage.mcse)) / 1e4
    lengths = [Arm(scenario, normal).estimates()["length"] for scenario in scenarios]
    by_size = [small.over(large) for small, large in zip(lengths[::2], lengths[1::2], strict=True)]

    def length_ratio(experiment: str, first: str, second: str) -> Estimate:
        return (
            arms[experiment][first]
            .estimates("x1")["length"]
            .over(arms[experiment][second].estimates("x1")["length"])
        )

    by_categories = [
        length_ratio("categories", f"J = 3, {w} anchors", f"J = 4, {w} anchors") for w in ("narrow", "wide")
    ]
    by_covariates = length_ratio("covariates", "one covariate", "a second, slope 5")
    contrasts = laplace_contrasts(run).values()
    against_rivals = [difference for rivals in contrasts for difference, _ in rivals.values()]
    signs = {
        prior: [rivals[prior][0].sign for rivals in contrasts] for prior in ("normal", "student_t", "cauchy")
    }
    better, worse = (
        "{}, {} and {}".format(*(each.count(sign) for each in signs.values())) for sign in (1, -1)
    )
    every = [
        ordinal.fit(scenario, estimator)
        for scenario in scenarios
        for estimator in first_paper.estimators(run)
    ]
    excluding = np.concatenate([performance.scores(rows)["power"] for rows in every]) == 1
    weakest = min(performance.estimates(rows)["power"] for rows in every)
    largest = first_paper.table6_scenario(run)
    ml, bayes = Arm(largest, ordinal.Estimator(method="ml")), Arm(largest, normal)
    mse_ratio = performance.paired(ml.fits(), bayes.fits(), "mse")[1]
    ml_slope = ml.estimates("x1")
    ml_faults = [ml_slope["bias"].minus(BAD_BIAS), Estimate(POOR_COVERAGE, 0).minus(ml_slope["coverage"])]
    return {
        "coverage": Finding(
            "In large samples the credible intervals reach their nominal 95%.",
            f"Coverage is {coverage:.3f} over the four large samples, under the normal prior. "
            f"Three errors each way is from {least:.4f} to "
            f"{most:.4f}. "
            f"We ask that it all lie within {COVERAGE_MARGIN} of {LEVEL}.",
            negligible(coverage.minus(LEVEL), COVERAGE_MARGIN),
            "claim-coverage",
        ),
        "sample": Finding(
            "Larger samples give better estimates.",
            f"With a third of the sample, intervals are from {min(by_size):.2f} to {max(by_size):.2f} "
            "times as long.",
            directional(ratio.minus(1) for ratio in by_size),
            "claim-sample",
        ),
        "zero": Finding(
            "The intervals exclude zero, so every covariate's effect is found.",
            f"{excluding.sum():,} of the {len(excluding):,} intervals exclude zero. The lowest share in any "
            f"scenario, under any prior, is {weakest.value:.1%}. We ask for clearly more than {LEVEL:.0%}.",
            directional([Estimate(weakest.value - LEVEL, np.sqrt(LEVEL * (1 - LEVEL) / run.replicates))]),
            "claim-zero",
        ),
        "categories": Finding(
            "More categories give better estimates.",
            f"At equal n, anchors and prior on the slopes, the length with three categories over that "
            f"with four is {ratio_text(by_categories[0])} with narrow anchors, and "
            f"{ratio_text(by_categories[1])} with wide ones ({few}).",
            directional(ratio.minus(1) for ratio in by_categories),
            "claim-categories",
        ),
        "covariates": Finding(
            "More covariates give better estimates.",
            "For the same slope at equal n, the length with one covariate over that with two is "
            f"{ratio_text(by_covariates)}, from {few}.",
            directional([by_covariates.minus(1)]),
            "claim-covariates",
        ),
        "laplace": Finding(
            "The double exponential (Laplace) prior is best.",
            "On the same data sets, its MSE is clearly below that of the normal, Student t and Cauchy priors "
            f"in {better} of the {len(contrasts)} scenarios, and clearly above in {worse}.",
            directional(against_rivals),
            "claim-laplace",
        ),
        "ml": Finding(
            "Maximum likelihood is badly biased, and its intervals miss, even at n = 525.",
            f"Its first slope averages {ml_slope['mean']:.2f} (truth {largest.slopes[0]:g}), with coverage "
            f"{ml_slope['coverage']:.3f}. Its MSE is {mse_ratio:.2f} times the normal prior's.",
            directional(ml_faults),
            "claim-ml",
        ),
    }


def mixed_findings(run: Run) -> dict[str, Finding]:
    ml, bayes = second_paper.estimators(run)
    scenarios = second_paper.scenarios(run)
    normal, skewed = scenarios[:6], scenarios[6:]

    def excess_bias(term: str) -> Estimate:
        """On the data sets that both can fit. Each bias's sign goes into its replicates' errors."""
        theirs, ours = (performance.scores(Arm(normal[0], each).fits(term))["bias"] for each in (bayes, ml))
        both = ~np.isnan(ours - theirs)
        return performance.average(np.sign(theirs[both].sum()) * theirs - np.sign(ours[both].sum()) * ours)

    def pooled(cases: list[mixed.Scenario], term: str) -> Estimate:
        return performance.average(
            pd.concat([Arm(scenario, ml).fits(term)["estimate"] for scenario in cases])
        )

    slope, variance = excess_bias("slope"), excess_bias("variance")
    slope_shift = pooled(skewed, "slope").minus(pooled(normal, "slope"))
    variance_drop = [
        pooled([a], "variance").minus(pooled([b], "variance")) for a, b in zip(normal, skewed, strict=True)
    ]
    return {
        "ml": Finding(
            "In small samples, maximum likelihood is less biased than Bayes with vague priors.",
            "With 10 groups of 5, on the data sets that both can fit, the size of the Bayesian bias less "
            f"that of ML is {slope:.2f} for the slope and {variance:.1f} for the variance.",
            directional([slope, variance]),
            "claim-mixed-ml",
        ),
        "slope": Finding(
            "Skewed random effects leave the slope alone.",
            f"Over the six designs, they move the ML slope by {slope_shift:.3f}. "
            f"We count less than {SLOPE_MARGIN} as no effect.",
            negligible(slope_shift, SLOPE_MARGIN),
            "claim-skewed",
        ),
        "variance": Finding(
            "Skewed random effects pull the variance down.",
            f"The ML variance is clearly lower in {sum(drop.sign > 0 for drop in variance_drop)} of 6 "
            f"designs; with 30 groups of 30 the drop is {variance_drop[-1]:.2f}.",
            directional(variance_drop),
            "claim-skewed",
        ),
    }
