"""Each feature of a survey's analysis through the library, the command and the notebook, at two sizes."""

import shlex
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.measuring import command_seconds, figure, timed

import rrbayes as rb
from rrbayes.inference import progress
from rrbayes.report.survey_settings import SurveySettings

SIZES = (1500, 15_000)
FORCED = {"formula": "y ~ age + sex + region", "truthful": "0.7", "categories": "3"}
FEATURES = {
    "A plain fit": FORCED,
    "Groups of 25": FORCED | {"group": "school"},
    "A sampling design": FORCED | {"sampling_weights": "w", "strata": "stratum", "clusters": "school"},
    "Evasion, in two arms": {
        "formula": "said ~ age + sex + region",
        "evasion": "carriers",
        "arm": "arm",
        "devices": "1: triangular p=0.8 | 2: triangular p=0.2",
    },
    "Subgroups and tests": FORCED | {"by": "region", "test": "region", "parallel": "age"},
}


def run(quick):
    rows = []
    with tempfile.TemporaryDirectory() as folder, progress.hidden():
        file = Path(folder, "survey.csv")
        for name, given in list(FEATURES.items())[: 1 if quick else None]:
            for size in SIZES[: 1 if quick else None]:
                _survey(size).to_csv(file, index=False)
                flags = (f"--{key.replace('_', '-')} {shlex.quote(value)}" for key, value in given.items())
                values = (shlex.quote(f"{key}={value}") for key, value in given.items())
                seconds = {
                    "Library": timed(_analysis, [SurveySettings(file=file, **given)])[0],
                    "Command": command_seconds(f"fit survey.csv {' '.join(flags)}", folder),
                    "Notebook": command_seconds(f"run survey file=survey.csv {' '.join(values)}", folder),
                }
                rows.append(
                    {"Feature": name, "Rows": f"{size:,}"} | {k: figure(v) for k, v in seconds.items()}
                )
    return {"features": pd.DataFrame(rows)}


def _analysis(settings):
    """All that the command prints."""
    fit = settings.fit(data := settings.read())
    return repr(fit), fit.headlines(), settings.ask(fit, data)


def _survey(size):
    rng, school = np.random.default_rng(0), np.arange(size) // 25
    age, sex, region = rng.integers(18, 80, size), rng.integers(2, size=size), rng.integers(5, size=size)
    latent = -0.01 * age + 0.3 * sex + 0.1 * region + rng.normal(0, 0.4, school[-1] + 1)[school]
    truths, arm = np.digitize(latent + rng.normal(size=size), [0.5, 1.3]), rng.integers(1, 3, size)
    arms = rb.Device.by_label(arm, {1: rb.Device.triangular(0.8), 2: rb.Device.triangular(0.2)})
    columns = {
        "y": rb.Device.forced(0.7, 3).respond(truths, rng),
        "said": arms.with_evasion(0.2, "carriers").respond(truths > 0, rng),
        "region": np.array(list("ABCDE"))[region],
        "w": rng.lognormal(3, 0.4, size).round(1),
    }
    return pd.DataFrame(columns).assign(age=age, sex=sex, school=school, stratum=school % 6, arm=arm)
