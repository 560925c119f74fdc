import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from rrbayes.report import catalogue, rerun
from rrbayes.study import ordinal, parameters

ACTIVE = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | ACTIVE)


@pytest.mark.parametrize("name", rerun.notebook_names())
def test_notebooks_have_no_outputs_and_document_every_parameter(name):
    cells = [cell for cell in nbformat.read(catalogue.source_of(name), 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    assert cells[0].metadata.tags == ["parameters"]
    values = {}
    exec(cells[0].source, {}, values)
    models = rerun.models_of(name)
    assert set(values) == {field for model in models for field in model.model_fields}
    if name != "ordinal/mle_comparison":  # which starts from Table 6's scenario
        assert parameters.split(values, *models) == [model() for model in models]


def test_run_prints_the_result_and_writes_nothing_of_the_books(tmp_path):
    given = {
        "n": 200,
        "prior": "cauchy",
        "g": "3/4",
        "slopes": "[2, -1]",
        "thresholds": "-9.2,-8.6,-8",
        "replicates": 5,
    }
    done = run(
        "rrbayes", "run", "ordinal/fit", *(f"{k}={v}" for k, v in given.items()), "--out", tmp_path / "out"
    )
    fits = ordinal.fit(*parameters.split(given, ordinal.Scenario, ordinal.Estimator))
    assert f"{fits[fits.term == 'x1'].estimate.mean():.3f} ±" in done.stdout
    assert "Reduced run: 5 replicates" in done.stdout
    assert Path(done.stdout.split("HTML:")[1].strip()).stat().st_size > 10_000
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"cache", "runs"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ordinal/fit", "priorr=cauchy"], "Did you mean 'prior'"),
        (["ordinal/fit", "n"], "name=value"),
        (["ordinal/fti"], "ordinal/fit"),
    ],
)
def test_run_refuses_bad_input(tmp_path, arguments, message):
    with pytest.raises(ValueError, match=message):
        rerun.rerun(arguments[0], arguments[1:], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_plain_papermill_understands_text_and_refuses_a_misspelling(tmp_path):
    command = [
        "papermill",
        catalogue.source_of("ordinal/generate"),
        tmp_path / "out.ipynb",
        "-p",
        "replicates",
        3,
    ]
    assert run(*command, "-p", "g", "2/3", "-p", "thresholds", "[2.6, 5, 6.7]").returncode == 0
    [block] = tmp_path.glob("cache/*/0.parquet")
    assert pd.read_parquet(block).category.max() == 4
    assert "Did you mean 'noise'" in run(*command, "-p", "nois", 1).stderr


def test_copying_never_replaces_an_edit(tmp_path):
    copies = rerun.copy_notebooks(tmp_path / "mine")
    assert all(json.loads(path.read_bytes())["cells"] for path in copies)
    copies[-1].write_text("edited")
    with pytest.raises(ValueError, match="already exists"):
        rerun.copy_notebooks(tmp_path / "mine")
    assert copies[-1].read_text() == "edited"
