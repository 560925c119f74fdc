"""Lozano-Salado and others (2024), "Bayesian estimation of the parameters of the randomized ordinal
probit regression model": the scenarios of its Table 1, and its Tables 2 to 6 beside ours."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.papers import verdicts
from rrbayes.papers.verdicts import Figure
from rrbayes.study import ordinal as study
from rrbayes.study import performance
from rrbayes.study.ordinal_designs import SAMPLES, SLOPES, SMALL_N, THRESHOLDS
from rrbayes.study.performance import Estimate
from rrbayes.study.run import Run

type Cell = dict[str, Any]
type Fits = Callable[[Any, Any], pd.DataFrame | None]
"""The rows of a scenario and an estimator."""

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
    return SMALL_N[p, categories] * SAMPLES[sample]


def scenarios(run: Run) -> list[study.Scenario]:
    return [scenario(*key, sample_size(*key, sample), run) for key in SMALL_N for sample in SAMPLES]


def design(scenario: study.Scenario) -> tuple[int, int, int]:
    """The paper's p, J and n."""
    return len(scenario.slopes), scenario.categories, scenario.n


def table6_scenario(run: Run) -> study.Scenario:
    return scenario(*TABLE6_DESIGN, run)


def is_reconstructed(scenario: study.Scenario) -> bool:
    return design(scenario)[:2] == RECONSTRUCTED


def published_length(scenario: study.Scenario) -> float:
    """Table 2's average interval length under the normal prior."""
    return float(_lookup("ordinal-table2", 4)[*design(scenario), "normal"]["length"])


def label(scenario: study.Scenario) -> str:
    return "p = {}, J = {}, n = {}".format(*design(scenario))


def estimators(run: Run) -> list[study.Estimator]:
    return study.Comparison(method=run.method).bayesian


def arms(run: Run) -> list[tuple[study.Scenario, study.Estimator]]:
    """Every scenario and estimator behind Tables 2 to 6."""
    return [*product(scenarios(run), estimators(run)), (table6_scenario(run), study.Estimator(method="ml"))]


def is_published(scenario: study.Scenario, estimator: study.Estimator) -> bool:
    """Other parameters, other readings and subclasses get no verdict."""
    ours = study.Estimator(prior=estimator.prior, method=estimator.method)
    run = Run(seed=scenario.seed, replicates=scenario.replicates)
    published = [(type(each), each.values()) for each in scenarios(run)]
    return estimator == ours and (type(scenario), scenario.values()) in published


def table2_rows(scenario: study.Scenario, estimators: list[study.Estimator]) -> pd.DataFrame:
    """This scenario's cells of Table 2: none unless it is the paper's."""
    known = [each for each in estimators if is_published(scenario, each)]
    return _frame(cell for each in known for cell in _table2(scenario, each, study.fit))


def table6_rows(scenario: study.Scenario, estimators: list[study.Estimator]) -> pd.DataFrame:
    """This scenario's cells of Table 6: none unless it is that table's."""
    known = [
        each for each in estimators if design(scenario) == TABLE6_DESIGN and is_published(scenario, each)
    ]
    return _frame(cell for each in known for cell in _table6(scenario, each, study.fit))


def tables(run: Run, fits: Fits = study.fit) -> dict[int, pd.DataFrame]:
    """Tables 2 to 6, one row per published cell. An experiment gives other `fits`, and may have fewer."""
    two = [cell for s in scenarios(run) for each in estimators(run) for cell in _table2(s, each, fits)]
    largest, all_five = table6_scenario(run), [study.Estimator(method="ml"), *estimators(run)]
    six = [cell for each in all_five for cell in _table6(largest, each, fits)]
    return {2: _frame(two), **{number: gains(number, two) for number in CONTRASTS}, 6: _frame(six)}


def gains(number: int, table2: list[Cell]) -> pd.DataFrame:
    """Table 3, 4 or 5: by what percentage a measure is higher at one level of a factor than at the other."""
    factor, *levels = CONTRASTS[number]
    published = verdicts.published(f"ordinal-table{number}")
    keys = list(published.columns[:3])
    lookup = {tuple(cell[name] for name in (*keys, "measure", factor)): cell for cell in table2}
    cells = []
    for theirs, measure in product(published.to_dict("records"), MEASURES):
        key = {name: theirs[name] for name in keys} | {"measure": measure}
        pair = [lookup[place] for level in levels if (place := (*key.values(), level)) in lookup]
        if len(pair) == 2:
            cells.append(key | _judge_gain(theirs[measure], *pair))
    return pd.DataFrame(cells)


def _table2(scenario: study.Scenario, estimator: study.Estimator, fits: Fits) -> Iterator[Cell]:
    if (rows := fits(scenario, estimator)) is None:
        return
    p, categories, n = where = design(scenario)
    key = {"p": p, "J": categories, "n": n, "prior": estimator.prior}
    theirs, scores = _lookup("ordinal-table2", 4)[*key.values()], performance.per_replicate(rows)
    for measure in MEASURES:
        figure = _figure(measure, scores[measure].to_numpy(), theirs[measure], where)
        rounding = ROUNDING if measure == "coverage" else theirs["half_unit"]
        judged = verdicts.judge(theirs[measure], figure, rounding, is_reconstructed(scenario))
        inputs = {
            "sample": "small" if n == SMALL_N[p, categories] else "large",
            "figure": figure,
            "rounding": rounding,
        }
        yield key | {"measure": measure} | judged | {"designs": (where,)} | inputs


def _table6(scenario: study.Scenario, estimator: study.Estimator, fits: Fits) -> Iterator[Cell]:
    if (rows := fits(scenario, estimator)) is None:
        return
    for term, part in rows.groupby("term"):
        theirs, scores = _lookup("ordinal-table6", 2)[estimator.name, term], performance.scores(part)
        for measure in TABLE6_MEASURES:
            figure = _figure(measure, scores[measure], theirs[measure], TABLE6_DESIGN)
            key = {"estimator": estimator.name, "term": term, "measure": measure}
            yield key | verdicts.judge(theirs[measure], figure, ROUNDING) | {"designs": (TABLE6_DESIGN,)}


def _judge_gain(published: float, first: Cell, second: Cell) -> Cell:
    (*above, numerators), (*below, denominators) = first["figure"], second["figure"]
    ratio = Estimate(*above).over(Estimate(*below))
    with np.errstate(all="ignore"):
        ours = Figure(100 * (ratio.value - 1), 100 * ratio.mcse, 100 * (numerators / denominators - 1))
    relative = sum(cell["rounding"] / cell["published"] for cell in (first, second))
    rounding = GAIN_ROUNDING + 100 * first["published"] / second["published"] * relative
    vague = any(verdicts.is_vague(cell["published"], cell["low"], cell["high"]) for cell in (first, second))
    judged = verdicts.judge(
        published, ours, rounding, "reconstructed" in (first["verdict"], second["verdict"]), vague
    )
    return judged | {"designs": first["designs"] + second["designs"]}


def _figure(measure: str, scores: np.ndarray, theirs: float, where: tuple[int, int, int]) -> Figure:
    return (
        verdicts.proportion(scores, theirs, where)
        if measure == "coverage"
        else verdicts.average(scores, where)
    )


def _frame(cells: Iterable[Cell]) -> pd.DataFrame:
    return pd.DataFrame(cells).drop(columns=["sample", "figure", "rounding"], errors="ignore")


@cache
def _lookup(table: str, keys: int) -> dict[Any, Any]:
    published = verdicts.published(table)
    return published.set_index(list(published.columns[:keys])).to_dict("index")
