"""Hachuel, Boggio and Harvey, "Estudio comparativo de métodos de estimación en un modelo logit mixto":
its scenarios, and its Tables 1 and 2 beside ours."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from rrbayes.papers import verdicts
from rrbayes.papers.ordinal import Cell, Fits
from rrbayes.study import mixed as study
from rrbayes.study.run import Run

TABLES = {"normal": 1, "exponential": 2}
GROUPS = (10, 30)
SIZES = (5, 10, 30)
ROUNDING = 0.0005


def scenarios(run: Run) -> list[study.Scenario]:
    return [
        study.Scenario(groups=groups, size=size, effects=effects, **run.shared)
        for effects, groups, size in product(TABLES, GROUPS, SIZES)
    ]


def label(scenario: study.Scenario) -> str:
    return f"{scenario.groups} groups of {scenario.size}, {scenario.effects.replace('_', ' ')} effects"


def estimators(run: Run) -> list[study.Estimator]:
    return study.Comparison(method=run.method).estimators


def arms(run: Run) -> list[tuple[study.Scenario, study.Estimator]]:
    """Every scenario and estimator behind Tables 1 and 2."""
    return list(product(scenarios(run), estimators(run)))


def table_rows(scenario: study.Scenario, estimators: list[study.Estimator]) -> pd.DataFrame:
    """This scenario's cells of Table 1 or 2: none unless it and the priors are the paper's."""
    if scenario not in scenarios(Run(seed=scenario.seed, replicates=scenario.replicates)):
        return pd.DataFrame()
    known = [each for each in estimators if each == study.Estimator(method=each.method)]
    return pd.DataFrame(_cells([scenario], known, study.fit))


def tables(run: Run, fits: Fits = study.fit) -> dict[int, pd.DataFrame]:
    """Tables 1 and 2, one row per published cell. An experiment gives other `fits`, and may have fewer."""
    return {
        number: pd.DataFrame(
            _cells([s for s in scenarios(run) if s.effects == effects], estimators(run), fits)
        )
        for effects, number in TABLES.items()
    }


def _cells(cases: list[study.Scenario], estimators: list[study.Estimator], fits: Fits) -> Iterator[Cell]:
    published = verdicts.published(f"mixed-table{TABLES[cases[0].effects]}")
    published = published.set_index(["groups", "size", "estimator"])
    for scenario, estimator in product(cases, estimators):
        key = {"groups": scenario.groups, "size": scenario.size, "estimator": estimator.name}
        rows = fits(scenario, estimator)
        for term, part in () if rows is None else rows.groupby("term"):
            ours = verdicts.average(part["estimate"].to_numpy(), label(scenario))
            judged = verdicts.judge(published.loc[tuple(key.values())][term], ours, ROUNDING)
            yield key | {"measure": term} | judged | {"designs": ()}
