"""What the papers claim, our evidence on each claim, and the verdict that the evidence supports."""

from collections.abc import Iterable
from typing import NamedTuple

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
    page: str


def directional(differences: Iterable[Estimate]) -> str:
    """The verdict on a claim that every one of these differences is positive."""
    signs = {difference.sign for difference in differences}
    if 1 in signs:
        return "supported" if signs == {1} else "supported in part"
    return "not supported" if -1 in signs else "unresolved"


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
    against_normal = [rivals["normal"][0] for rivals in laplace_contrasts(run).values()]
    signs = [difference.sign for difference in against_normal]
    largest = first_paper.scenario(*first_paper.TABLE6_DESIGN, run)
    ml, bayes = Arm(largest, ordinal.Estimator(method="ml")), Arm(largest, normal)
    mse_ratio = performance.paired(ml.fits(), bayes.fits(), "mse")[1]
    ml_slope = ml.estimates("x1")
    ml_faults = [ml_slope["bias"].minus(BAD_BIAS), Estimate(POOR_COVERAGE, 0).minus(ml_slope["coverage"])]
    return {
        "coverage": Finding(
            "In large samples the credible intervals reach their nominal 95%.",
            f"Coverage is {coverage:.3f} over the four large samples, under the normal prior. "
            f"We count anything within {COVERAGE_MARGIN} of {LEVEL} as reaching it.",
            negligible(coverage.minus(LEVEL), COVERAGE_MARGIN),
            "ordinal/tables.md",
        ),
        "sample": Finding(
            "Larger samples give better estimates.",
            f"With a third of the sample, intervals are from {min(by_size):.2f} to {max(by_size):.2f} "
            "times as long.",
            directional(ratio.minus(1) for ratio in by_size),
            "ordinal/tables.md",
        ),
        "categories": Finding(
            "More categories give better estimates.",
            f"At equal n and equal anchors, intervals with three categories are {by_categories[0]:.2f} "
            f"(narrow anchors) and {by_categories[1]:.2f} (wide anchors) times as long as with four ({few}).",
            directional(ratio.minus(1) for ratio in by_categories),
            "findings/claims.md",
        ),
        "covariates": Finding(
            "More covariates give better estimates.",
            f"For the same slope at equal n, intervals with one covariate are {by_covariates:.2f} "
            f"times as long as with two ({few}).",
            directional([by_covariates.minus(1)]),
            "findings/claims.md",
        ),
        "laplace": Finding(
            "The double exponential (Laplace) prior is best.",
            f"On the same data sets its MSE is clearly below the normal prior's in {signs.count(1)} of "
            f"{len(signs)} scenarios, and clearly above in {signs.count(-1)}. The normal prior's MSE "
            f"less its own runs from {min(against_normal):.2f} to {max(against_normal):.3f}.",
            directional(against_normal),
            "findings/claims.md",
        ),
        "ml": Finding(
            "Maximum likelihood is badly biased, and its intervals miss, even at n = 525.",
            f"Its first slope averages {ml_slope['mean']:.2f} (truth {largest.slopes[0]:g}), with coverage "
            f"{ml_slope['coverage']:.3f}. Its MSE is {mse_ratio:.2f} times the normal prior's.",
            directional(ml_faults),
            "findings/maximum-likelihood.md",
        ),
    }


def mixed_findings(run: Run) -> dict[str, Finding]:
    ml, bayes = second_paper.estimators(run)
    scenarios = second_paper.scenarios(run)
    normal, skewed = scenarios[:6], scenarios[6:]

    def excess_bias(term: str) -> Estimate:
        theirs, ours = (
            Arm(normal[0], bayes).estimates(term)["bias"],
            Arm(normal[0], ml).estimates(term)["bias"],
        )
        return Estimate(abs(theirs.value), theirs.mcse).minus(Estimate(abs(ours.value), ours.mcse))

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
            f"With 10 groups of 5, the size of the Bayesian bias less that of ML is {slope:.2f} for the "
            f"slope and {variance:.1f} for the variance.",
            directional([slope, variance]),
            "findings/mixed.md",
        ),
        "slope": Finding(
            "Skewed random effects leave the slope alone.",
            f"Over the six designs, they move the ML slope by {slope_shift:.3f}. "
            f"We count less than {SLOPE_MARGIN} as no effect.",
            negligible(slope_shift, SLOPE_MARGIN),
            "mixed/tables.md",
        ),
        "variance": Finding(
            "Skewed random effects pull the variance down.",
            f"The ML variance is clearly lower in {sum(drop.sign > 0 for drop in variance_drop)} of 6 "
            f"designs; with 30 groups of 30 the drop is {variance_drop[-1]:.2f}.",
            directional(variance_drop),
            "mixed/tables.md",
        ),
    }
