"""Wall time of whole commands, free to use every core."""

import statistics
import tempfile
from pathlib import Path

import pandas as pd
from benchmarks.measuring import command_seconds, figure

from rrbayes.study.ordinal import Scenario

FIT = 'fit survey.csv --formula "y ~ x1" --truthful 2/3 --categories 3'


def run(quick):
    # Repeating a study would time its cache, so it runs once.
    study = "run ordinal/fit n=200" + (" replicates=4" if quick else "") + " --out results"
    sweep = "run ordinal/metrics --sweep g=0.7,1 --sweep n=250,500"
    sweep += f" replicates={4 if quick else 200} --out results"
    with tempfile.TemporaryDirectory() as folder:
        Scenario().dataset(0).to_csv(Path(folder, "survey.csv"), index=False)
        rows = [
            {
                "Command": f"`rrbayes {arguments}`",
                "Time (s)": figure(
                    statistics.median(command_seconds(arguments, folder) for _ in range(repeats))
                ),
            }
            for arguments, repeats in (("--help", 5), (FIT, 1 if quick else 3), (study, 1), (sweep, 1))
        ]
    return {"commands": pd.DataFrame(rows)}
