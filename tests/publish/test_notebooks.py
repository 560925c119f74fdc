import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from rrbayes.publish import rerun
from rrbayes.report import catalogue
from rrbayes.study import ordinal, parameters

ACTIVE = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | ACTIVE)


@pytest.mark.parametrize("name", catalogue.notebook_names())
def test_notebooks_have_no_outputs_and_document_every_parameter(name):
    cells = [cell for cell in nbformat.read(catalogue.source_of(name), 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    assert cells[0].metadata.tags == ["parameters"]
    values = {}
    exec(cells[0].source, {}, values)
    models = rerun.models_of(name)
    assert set(values) == {field for model in models for field in model.model_fields} or name == "my_study"
    if models and name != "ordinal/mle_comparison":  # which starts from Table 6's scenario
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
    assert done.stdout.startswith("Parameters: seed=2024 replicates=5 n=200 slopes=2,-1 intercept=-10 ")
    assert "Reduced run: 5 replicates" in done.stdout
    assert Path(done.stdout.split("HTML:")[1].strip()).stat().st_size > 10_000
    [written] = (tmp_path / "out").glob("runs/ordinal-fit_g=0.75_n=200_prior=cauchy_*/results.csv")
    means = pd.read_csv(written).query("measure == 'mean'")
    assert means.value.tolist() == pytest.approx(fits.groupby("term").estimate.mean().tolist())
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
    [block] = tmp_path.glob("cache/*/*/0.parquet")
    assert pd.read_parquet(block).category.max() == 4
    assert "Did you mean 'noise'" in run(*command, "-p", "nois", 1).stderr


def edited_copy(folder, name, edit):
    notebook = nbformat.read(catalogue.source_of(name), 4)
    edit(notebook.cells[1])
    nbformat.write(notebook, folder / "copy.ipynb")
    return str(folder / "copy.ipynb")


def test_a_copy_without_its_tag_is_refused(tmp_path):
    copy = edited_copy(tmp_path, "plan", lambda cell: cell.metadata.pop("tags"))
    with pytest.raises(ValueError, match="tag 'parameters', so effect would be ignored"):
        rerun.rerun(copy, ["effect=0.4"], tmp_path)
    assert (
        "effect was given, but" in run("papermill", copy, tmp_path / "out.ipynb", "-p", "effect", 0.4).stderr
    )


def test_a_copy_may_have_a_helper_and_its_errors_are_short(tmp_path):
    copy = edited_copy(tmp_path, "plan", lambda cell: cell.update(source="half = 0.15\neffect = 2 * half"))
    result = rerun.rerun(copy, ["truthful=3/4"], tmp_path).result
    assert "effect=0.3 " in result and "truthful 0.75 (yours)" in result and "0.6666" not in result
    done = run("rrbayes", "run", copy, "power=80", "--out", tmp_path)
    assert done.returncode == 1
    assert done.stderr.splitlines()[2:] == [
        "ValueError: power is 80.0 and alpha is 0.05, but they must have 0 < alpha < power < 1."
    ]


def test_a_refusal_in_a_notebook_is_one_line_and_scrolls_into_view(tmp_path):
    copy = edited_copy(tmp_path, "plan", lambda cell: cell.update(source="efect = 0.4"))
    run("papermill", copy, tmp_path / "out.ipynb")
    cells = nbformat.read(tmp_path / "out.ipynb", 4).cells
    scroll, error = (output for cell in cells for output in cell.get("outputs", []))
    [line] = error.traceback
    assert line.startswith("ValueError: Unknown parameter 'efect'. Did you mean 'effect'?")
    assert "scrollIntoView" in scroll.data["application/javascript"]


def test_metrics_makes_the_mistake_and_counts_failed_fits(tmp_path):
    given = ["g=0.4", "replicates=10", "prior=cauchy", "mistake=unit_sigma"]
    result = rerun.rerun("ordinal/metrics", given, tmp_path).result
    fits = ordinal.fit(ordinal.Scenario(g=0.4, replicates=10), ordinal.Estimator(prior="cauchy"))
    assert fits.failed.sum() > 0
    assert re.search(rf"^Cauchy .* {fits.failed.sum()} of 10$", result, re.MULTILINE)
    assert re.search(r"^ML .* of 10$", result, re.MULTILINE)


def test_the_survey_notebook_takes_a_group(tmp_path):
    done = rerun.rerun("survey", ["group=school", "method=ml"], tmp_path)
    assert "40 groups" in done.result and "group_sd" in done.result
    assert "Among 40 groups" in done.html.read_text("utf-8")


def test_progress_is_not_kept_and_a_warning_is(tmp_path):
    source = "import sys, tqdm\nlist(tqdm.trange(3, leave=False))\nprint('careful', file=sys.stderr)"
    copy = edited_copy(tmp_path, "plan", lambda cell: cell.update(source=source))
    outputs = nbformat.read(rerun.rerun(copy, [], tmp_path).notebook, 4).cells[1].outputs
    assert "".join(output.text for output in outputs) == "careful\n"


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("ordinal", "prior=normal thresholds=2.6,4,5.5,6.7 q=0.4,0.3,0.1,0.1,0.1"),
        ("ordinal", "prior=student_t slopes=10,5 thresholds=10.2,13.5"),
        ("ordinal", "prior=cauchy g=1"),
        ("mixed", "prior=half_cauchy effects=exponential"),
        ("mixed", "prior=half_normal groups=12"),
    ],
)
@pytest.mark.slow
def test_each_prior_written_by_hand_agrees_with_the_fast_engine(tmp_path, name, given):
    """The notebooks assert it. The book runs their defaults."""
    assert "by the two engines" in rerun.rerun(f"{name}/one_fit", given.split(), tmp_path).result
