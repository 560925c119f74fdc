"""Lozano-Salado and others (2024), "Bayesian estimation of the parameters of the randomized ordinal
probit regression model": the scenarios of its Table 1, and its Tables 2 to 6 beside ours."""

from typing import Any

import pandas as pd

from rrbayes.papers import verdicts
from rrbayes.study import ordinal as study
from rrbayes.study import performance
from rrbayes.study.performance import Estimate
from rrbayes.study.run import Run

SLOPES = {1: (10,), 2: (10, 5)}
THRESHOLDS = {(1, 3): (3.7, 6.2), (1, 4): (2.6, 5.0, 6.7), (2, 3): (10.2, 13.5), (2, 4): (9.6, 11.8, 13.5)}
SMALL_N = {(1, 3): 125, (1, 4): 150, (2, 3): 150, (2, 4): 175}
RECONSTRUCTED = (2, 3)
"""Table 1 misprints this design's thresholds. Ours were chosen to match one published length."""
MEASURES = ("mse", "length", "coverage")
TABLE6_DESIGN = (2, 4, 525)
TABLE6_MEASURES = ("mean", "lower", "upper", "length", "coverage")
CONTRASTS: dict[int, tuple[str, Any, Any]] = {3: ("J", 3, 4), 4: ("sample", "small", "large"), 5: ("p", 1, 2)}
"""For each table of relative gains: the factor that changes, from which level to which."""
ROUNDING = 0.005
GAIN_ROUNDING = 0.5


def scenario(p: int, categories: int, n: int, run: Run) -> study.Scenario:
    return study.Scenario(n=n, slopes=SLOPES[p], thresholds=THRESHOLDS[p, categories], **run.shared)


def sample_size(p: int, categories: int, sample: str) -> int:
    return SMALL_N[p, categories] * {"small": 1, "large": 3}[sample]


def scenarios(run: Run) -> list[study.Scenario]:
    return [
        scenario(*key, sample_size(*key, sample), run) for key in SMALL_N for sample in ("small", "large")
    ]


def design(scenario: study.Scenario) -> tuple[int, int, int]:
    """The paper's p, J and n."""
    return len(scenario.slopes), scenario.categories, scenario.n


def label(scenario: study.Scenario) -> str:
    return "p = {}, J = {}, n = {}".format(*design(scenario))


def estimators(run: Run) -> list[study.Estimator]:
    return study.Comparison(method=run.method).bayesian


def is_published(scenario: study.Scenario, estimator: study.Estimator) -> bool:
    """Other parameters, other readings and subclasses get no verdict."""
    ours = study.Estimator(prior=estimator.prior, method=estimator.method)
    run = Run(seed=scenario.seed, replicates=scenario.replicates)
    published = [(type(each), each.values()) for each in scenarios(run)]
    return estimator == ours and (type(scenario), scenario.values()) in published


def table2_rows(scenario: study.Scenario, estimators: list[study.Estimator]) -> pd.DataFrame:
    """This scenario's cells of Table 2: none unless it is the paper's."""
    published = verdicts.published("ordinal-table2").set_index(["p", "J", "n", "prior"])
    cells = []
    for estimator in estimators:
        if not is_published(scenario, estimator):
            continue
        key = (*design(scenario), estimator.prior)
        theirs, ours = published.loc[key], performance.estimates(study.fit(scenario, estimator))
        for measure in MEASURES:
            rounding = _rounding(measure, theirs["half_unit"])
            reconstructed = key[:2] == RECONSTRUCTED
            judged = verdicts.cell(
                measure, theirs[measure], ours[measure], scenario.replicates, rounding, reconstructed
            )
            cells.append(dict(zip(published.index.names, key, strict=True)) | judged)
    return pd.DataFrame(cells)


def table6_rows(scenario: study.Scenario, estimators: list[study.Estimator]) -> pd.DataFrame:
    """This scenario's cells of Table 6: none unless it is that table's."""
    published = verdicts.published("ordinal-table6").set_index(["estimator", "term"])
    cells = []
    for estimator in estimators:
        if design(scenario) != TABLE6_DESIGN or not is_published(scenario, estimator):
            continue
        for term, fits in study.fit(scenario, estimator).groupby("term"):
            theirs, ours = published.loc[estimator.name, term], performance.estimates(fits)
            for measure in TABLE6_MEASURES:
                judged = verdicts.cell(measure, theirs[measure], ours[measure], scenario.replicates, ROUNDING)
                cells.append({"estimator": estimator.name, "term": term} | judged)
    return pd.DataFrame(cells)


def tables(run: Run) -> dict[int, pd.DataFrame]:
    """Tables 2 to 6, one row per published cell."""
    table2 = pd.concat(
        [table2_rows(scenario, estimators(run)) for scenario in scenarios(run)], ignore_index=True
    )
    table6 = table6_rows(scenario(*TABLE6_DESIGN, run), [study.Estimator(method="ml"), *estimators(run)])
    return {2: table2, **{number: gains(number, table2, run.replicates) for number in CONTRASTS}, 6: table6}


def gains(number: int, table2: pd.DataFrame, replicates: int) -> pd.DataFrame:
    """Table 3, 4 or 5: by what percentage a measure is higher at one level of a factor than at the other."""
    factor, *levels = CONTRASTS[number]
    inputs = table2.merge(verdicts.published("ordinal-table2")[["p", "J", "n", "prior", "half_unit"]])
    inputs["sample"] = [
        "small" if n == SMALL_N[p, j] else "large" for p, j, n in inputs[["p", "J", "n"]].to_numpy()
    ]
    published = verdicts.published(f"ordinal-table{number}")
    keys = list(published.columns[:3])
    lookup = inputs.set_index([*keys, "measure", factor]).to_dict("index")
    cells = []
    for theirs in published.to_dict("records"):
        key = {name: theirs[name] for name in keys}
        for measure in MEASURES:
            pair = [lookup[*key.values(), measure, level] for level in levels]
            cells.append(key | {"measure": measure} | _judge_gain(measure, theirs[measure], pair, replicates))
    return pd.DataFrame(cells)


def _judge_gain(
    measure: str, published: float, pair: list[dict[str, Any]], replicates: int
) -> dict[str, Any]:
    ours = _gain(*(Estimate(cell["replicated"], cell["mcse"]) for cell in pair))
    inputs = [cell["published"] for cell in pair]
    mcse = ours.mcse
    if measure == "coverage":
        mcse = _gain(
            *(Estimate(value, verdicts.proportion_error(value, replicates)) for value in inputs)
        ).mcse
    relative = sum(_rounding(measure, cell["half_unit"]) / cell["published"] for cell in pair)
    allowed = verdicts.tolerance(mcse, replicates, GAIN_ROUNDING + 100 * inputs[0] / inputs[1] * relative)
    vague = any(verdicts.is_vague(cell["published"], cell["tolerance"]) for cell in pair)
    return verdicts.judge(
        published, ours, allowed, vague, any(cell["verdict"] == "reconstructed" for cell in pair)
    )


def _gain(first: Estimate, second: Estimate) -> Estimate:
    ratio = first.over(second)
    return Estimate(100 * (ratio.value - 1), 100 * ratio.mcse)


def _rounding(measure: str, half_unit: float) -> float:
    return ROUNDING if measure == "coverage" else half_unit
