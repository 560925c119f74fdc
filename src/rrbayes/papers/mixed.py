"""Hachuel, Boggio and Harvey, "Estudio comparativo de métodos de estimación en un modelo logit mixto":
its scenarios, and its Tables 1 and 2 beside ours."""

from itertools import product

import pandas as pd

from rrbayes.papers import verdicts
from rrbayes.study import mixed as study
from rrbayes.study import performance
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


def table_rows(scenario: study.Scenario, estimators: list[study.Estimator]) -> pd.DataFrame:
    """This scenario's cells of Table 1 or 2: none unless it and the priors are the paper's."""
    if scenario not in scenarios(Run(seed=scenario.seed, replicates=scenario.replicates)):
        return pd.DataFrame()
    published = verdicts.published(f"mixed-table{TABLES[scenario.effects]}").set_index(
        ["groups", "size", "estimator"]
    )
    cells = []
    for estimator in estimators:
        if estimator != study.Estimator(method=estimator.method):
            continue
        key = (scenario.groups, scenario.size, estimator.name)
        for term, fits in study.fit(scenario, estimator).groupby("term"):
            ours = performance.average(fits["estimate"])
            judged = verdicts.cell(term, published.loc[key][term], ours, scenario.replicates, ROUNDING)
            cells.append(dict(zip(published.index.names, key, strict=True)) | judged)
    return pd.DataFrame(cells)


def tables(run: Run) -> dict[int, pd.DataFrame]:
    """Tables 1 and 2, one row per published cell."""
    return {
        number: pd.concat(
            [
                table_rows(scenario, estimators(run))
                for scenario in scenarios(run)
                if scenario.effects == effects
            ],
            ignore_index=True,
        )
        for effects, number in TABLES.items()
    }
