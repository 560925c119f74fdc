import io
import json

import nbformat
import pytest
from rich.console import Console

from rrbayes.papers import ordinal as paper
from rrbayes.publish import pages, pipeline
from rrbayes.publish.book import KERNEL_ENVIRONMENT
from rrbayes.publish.handouts import Handouts
from rrbayes.publish.kernel import NotebookError
from rrbayes.report import catalogue
from rrbayes.study import ordinal
from rrbayes.study.run import Run

HEADER = "---\nfile_format: mystnb\nkernelspec: {name: python3, display_name: Python 3}\n---\n# Title\n"


def code(source):
    return f"\n```{{code-cell}} ipython3\n{source}\n```\n"


def task(folder, name, body):
    (folder / f"{name}.md").write_text(HEADER + body)
    return pipeline.Task(folder / f"{name}.md", {}, folder / f"{name}.ipynb", "")


def execute(*tasks):
    return pipeline.execute(tasks, KERNEL_ENVIRONMENT, Console(file=io.StringIO()))


def test_prose_is_computed_where_it_stands_and_only_edits_rerun(tmp_path):
    body = code("x = 1") + "First {eval}`x`." + code("x = 2") + 'Then {eval}`f"{x:.1f}"` and {eval}`x + 1`.'
    page, other = task(tmp_path, "page", body), task(tmp_path, "other", code("y = 1"))
    assert execute(page, other) == 2
    prose = [cell.source for cell in nbformat.read(page.output, 4).cells if cell.cell_type == "markdown"]
    assert prose[1:] == ["First 1.", "Then 2.0 and 3."]
    assert execute(page, other) == 0
    assert execute(task(tmp_path, "page", body + " More."), other) == 1
    other.output.write_text(other.output.read_text()[:50])
    assert execute(other) == 1


def test_a_warm_kernel_forgets_the_notebook_before(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline.kernels, "MAX_KERNELS", 1)
    with pytest.raises(NotebookError, match=r"(?s)second\.md failed.*NameError"):
        execute(task(tmp_path, "first", code("secret = 1")), task(tmp_path, "second", code("secret")))


@pytest.mark.parametrize(
    ("source", "message"),
    [("import warnings; warnings.warn('careful')", "careful"), ("import os; os._exit(1)", "died")],
)
def test_a_warning_or_a_crash_fails_the_build(tmp_path, source, message):
    with pytest.raises(NotebookError, match=message):
        execute(task(tmp_path, "page", code(source)))
    assert not (tmp_path / "page.ipynb").exists()


def test_a_failure_names_the_notebook_its_parameters_and_the_error(tmp_path):
    failing = pipeline.Task(catalogue.source_of("ordinal/fit"), {"n": 77, "g": 0}, tmp_path / "out.ipynb", "")
    with pytest.raises(NotebookError, match=r"(?s)fit\.ipynb failed.*n=77 g=0.*truthful answers"):
        execute(failing)


@pytest.mark.slow
def test_the_nuts_route_makes_a_row_of_table_2(tmp_path, results_cache):
    run = Run(replicates=2, method="nuts")
    fits = [each for each in catalogue.table_runs(run) if each.step == "fit"]
    assert {each.parameters["method"] for each in fits} == {"nuts", "ml"}
    chosen = fits[4]
    execute(
        pipeline.Task(catalogue.source_of(chosen.notebook), chosen.parameters, tmp_path / "out.ipynb", "")
    )
    assert len(list(results_cache.glob("*/*/*.parquet"))) == 1
    nuts = paper.table2_rows(chosen.scenario, [chosen.settings]).set_index("measure").replicated
    fast = paper.table2_rows(chosen.scenario, [ordinal.Estimator()]).set_index("measure").replicated
    assert nuts["length"] == pytest.approx(fast["length"], rel=0.1)


def test_students_get_exercises_without_solutions(tmp_path):
    exercise = "\n```{exercise}\n:label: a\nThe question.\n```\n\n"
    exercise += "```{solution-start} a\n:class: dropdown\n```\nThe answer."
    body = (
        code("kept = 1")
        + exercise
        + code("hidden = 2")
        + "More answer.\n```{solution-end}\n```\n"
        + "```{note}\nSee [a](1.md#x), [b](#there) and [c](../index.md#y).\n```"
    )
    lesson, handouts = task(tmp_path, "lesson", body).source, Handouts({"far/away": "(there)="})
    assert "answer" not in json.dumps(pages.read(lesson, solutions=False)).lower()
    handouts.of(pages.read(lesson), "lessons/1")
    sources = [cell["source"] for cell in json.loads(handouts.of(pages.read(lesson), "lessons/2"))["cells"]]
    assert sources == [
        "# Title",
        "kept = 1",
        "**Exercise 2.**\nThe question.",
        "# Your solution",
        "> **Note.**\n> See [a](1.ipynb), [b](../html/far/away.html#there) and [c](../html/index.html#y).",
    ]
