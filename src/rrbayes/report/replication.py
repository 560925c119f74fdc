"""The published cells of both papers beside ours, as data."""

import pandas as pd

from rrbayes.papers import mixed, ordinal
from rrbayes.report.labels import replicates_note
from rrbayes.study.run import Run


def all_tables(run: Run) -> dict[str, pd.DataFrame]:
    return {f"ordinal-table{number}": cells for number, cells in ordinal.tables(run).items()} | {
        f"mixed-table{number}": cells for number, cells in mixed.tables(run).items()
    }


def for_export(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.drop(columns="tolerance")


def describe(run: Run) -> str:
    engine = "PyMC's NUTS" if run.method == "nuts" else "the fast engine"
    return f"{replicates_note(run.replicates)} Seed {run.seed}. The tables' posteriors are by {engine}."
