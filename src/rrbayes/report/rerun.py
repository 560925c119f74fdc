"""Running one notebook with new parameters, away from the book's own output."""

from pathlib import Path
from typing import NamedTuple

import nbformat

from rrbayes.report import catalogue
from rrbayes.report.kernel import Kernel, NotebookError
from rrbayes.study import cache, fingerprint, parameters
from rrbayes.study.files import SOURCES, write_atomically


class Rerun(NamedTuple):
    result: str
    notebook: Path
    html: Path


def notebook_names() -> list[str]:
    folder = SOURCES / "notebooks"
    found = (path.relative_to(folder).with_suffix("").as_posix() for path in sorted(folder.rglob("*.ipynb")))
    return [name for name in found if ".ipynb_checkpoints" not in name]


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
    stem = f"{source.parent.name}-{source.stem}".removeprefix("notebooks-").lstrip("-")
    folder = out.resolve() / "runs" / f"{stem}-{fingerprint.digest(values)[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    kernel = Kernel({cache.CACHE_VARIABLE: str(out.resolve() / "cache")})
    try:
        executed = kernel.execute(nbformat.read(source, as_version=4), values)
    except NotebookError as error:
        raise NotebookError(
            f"{source} failed.\nParameters: {' '.join(assignments) or 'its defaults'}\n{error}"
        ) from None
    finally:
        kernel.close()
    from nbconvert import HTMLExporter

    notebook, html = folder / source.name, folder / f"{source.stem}.html"
    write_atomically(notebook, nbformat.writes(executed))
    write_atomically(html, HTMLExporter().from_notebook_node(executed)[0])
    outputs = [
        o for cell in executed.cells if "result" in cell.metadata.get("tags", []) for o in cell.outputs
    ]
    return Rerun("\n\n".join(o.get("text") or o.data["text/plain"] for o in outputs), notebook, html)


def copy_notebooks(folder: Path) -> list[Path]:
    """Never over an existing file, which may hold the user's edits."""
    targets = {name: folder / f"{name}.ipynb" for name in notebook_names()}
    if existing := [str(path) for path in targets.values() if path.exists()]:
        raise ValueError(f"{existing[0]} already exists, so nothing was copied. Choose another folder.")
    for name, path in targets.items():
        write_atomically(path, catalogue.source_of(name).read_bytes())
    return list(targets.values())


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
