"""Running one notebook with new parameters, away from the book's own output."""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from nbformat import NotebookNode

from rrbayes.data.writing import write_together
from rrbayes.publish.kernel import Kernel, NotebookError
from rrbayes.report import catalogue
from rrbayes.report.catalogue import notebook_names
from rrbayes.study import cache, fingerprint, parameters
from rrbayes.study.session import PARAMETERS_MARK

PROGRESS = re.compile(r"\r([^\r\n]*\|[^\r\n]*\])? *")
"""A bar as tqdm draws it, or the blanks that wipe it."""


class Rerun(NamedTuple):
    result: str
    notebook: Path
    html: Path


def models_of(name: str) -> tuple[type[parameters.Parameters], ...]:
    if name == "survey":
        from rrbayes.report.survey_settings import SurveySettings

        return (SurveySettings,)
    if name == "plan":
        from rrbayes.study.planning import PlanSettings

        return (PlanSettings,)
    return catalogue.STUDY_NOTEBOOKS.get(name, ())


def rerun(name: str, assignments: list[str], out: Path) -> Rerun:
    """`name` is one of `notebook_names`, or the path of an edited copy."""
    source = Path(name) if name.endswith(".ipynb") else catalogue.source_of(name)
    if not source.is_file():
        raise ValueError(
            f"There is no notebook {name!r}. Give a file's path, or one of: {', '.join(notebook_names())}."
        )
    values = _parse(assignments)
    if models := models_of(name):  # an edited copy may take other parameters, and checks its own
        checked = {
            key: value for model in parameters.split(values, *models) for key, value in model.values().items()
        }
        values = {key: checked[key] for key in values}
    original = nbformat.read(source, as_version=4)
    _check_takes(original, values, source)
    stem = f"{source.parent.name}-{source.stem}".removeprefix("notebooks-").lstrip("-")
    folder = out.resolve() / "runs" / f"{stem}-{fingerprint.digest(values)[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        executed = _execute(original, values, out)
    except NotebookError as error:
        raise NotebookError(
            f"{source} failed.\nParameters: {' '.join(assignments) or 'its defaults'}\n{error}"
        ) from None
    from nbconvert import HTMLExporter

    notebook, html = folder / source.name, folder / f"{source.stem}.html"
    write_together(
        {notebook: nbformat.writes(executed), html: HTMLExporter().from_notebook_node(executed)[0]}
    )
    return Rerun(_result(executed), notebook, html)


def _check_takes(notebook: NotebookNode, values: dict[str, Any], source: Path) -> None:
    """Papermill would only warn, and run the defaults."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if values and not any(_has_tag(cell, "parameters") for cell in cells):
        raise ValueError(
            f"No cell of {source} has the tag 'parameters', so {', '.join(values)} would be ignored. "
            "Add the tag to the cell that sets them, in JupyterLab's property inspector."
        )
    code = "\n".join(cell.source for cell in cells)
    for name in values:
        # A notebook that reads its parameters checks their names itself.
        if "parameters.read(" not in code and name not in re.findall(r"\w+", code):
            raise ValueError(f"Unknown parameter {name!r}: {source} never uses it.")


def _execute(notebook: NotebookNode, values: dict[str, Any], out: Path) -> NotebookNode:
    """Progress goes to the terminal, if there is one, and is not kept."""
    terminal = sys.stderr if sys.stderr.isatty() else None
    with Kernel({cache.CACHE_VARIABLE: str(out.resolve() / "cache")}, terminal) as kernel:
        executed = kernel.execute_interruptibly(notebook, values)
    for cell in executed.cells:
        for output in list(cell.get("outputs", [])):
            if output.get("name") == "stderr":
                output.text = PROGRESS.sub("", output.text)
                if not output.text:
                    cell.outputs.remove(output)
    return executed


def _result(executed: NotebookNode) -> str:
    return "\n\n".join(
        output.get("text") or output.data.get("text/plain", "")
        for cell in executed.cells
        for output in cell.get("outputs", [])
        if _has_tag(cell, "result") or PARAMETERS_MARK in output.get("metadata", {})
    )


def _has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _parse(assignments: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise ValueError(
                f"{assignment!r} is not of the form name=value. Quote a list that has spaces in it."
            )
        if name in values:
            raise ValueError(f"{name} is given twice.")
        values[name] = value
    return values
