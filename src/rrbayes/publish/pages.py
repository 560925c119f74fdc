"""Book pages as notebooks: reading them, computing their prose, and making students' copies."""

import posixpath
import re
from collections.abc import Container
from pathlib import Path

import nbformat
from myst_nb.core.read import read_myst_markdown_notebook
from nbformat import NotebookNode

EVAL_ROLE = re.compile(r"\{eval\}`([^`]+)`")
PAGE_LINK = re.compile(r"\]\(([\w./-]+)\.md")
LOCAL_LINK = re.compile(r"\[([^\[\]]+)\]\((?:#|[\w./-]+\.md)[^)]*\)")
VALUES_TAG = "prose-values"
SOLUTION_START = re.compile(r"^(`{3,}|:{3,})\{solution-start\}.*?^\1$", re.DOTALL | re.MULTILINE)
SOLUTION_END = re.compile(r"^(`{3,}|:{3,})\{solution-end\}\s*^\1$", re.MULTILINE)
EXERCISE = re.compile(
    r"^(`{3,}|:{3,})\{exercise\}([^\n]*)\n(?::[^\n]*\n)*(.*?)^\1$", re.DOTALL | re.MULTILINE
)


def is_executed(path: Path) -> bool:
    return path.suffix == ".md" and path.read_text("utf-8").startswith("---\nfile_format: mystnb")


def read(path: Path) -> NotebookNode:
    """A page as a notebook, with a cell before each piece of prose to compute its `{eval}` roles."""
    page = read_myst_markdown_notebook(path.read_text("utf-8"))
    page.metadata.kernelspec["language"] = "python"
    cells = []
    for cell in page.cells:
        if cell.cell_type == "markdown" and (expressions := EVAL_ROLE.findall(cell.source)):
            values = ", ".join(f"str({' '.join(expression.splitlines())})" for expression in expressions)
            source = f'display({{"application/json": {{"values": [{values}]}}}}, raw=True)'
            cells.append(nbformat.v4.new_code_cell(source, metadata={"tags": [VALUES_TAG]}))
        cells.append(cell)
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    page.cells, page.nbformat_minor = cells, 5
    return page


def fill_in_prose(page: NotebookNode) -> None:
    """Replace each `{eval}` role of an executed page by its value."""
    cells, values = [], []
    for cell in page.cells:
        if VALUES_TAG in cell.metadata.get("tags", []):
            values = cell.outputs[-1].data["application/json"]["values"][::-1]
            continue
        if values:
            cell.source = EVAL_ROLE.sub(lambda _, values=values: values.pop(), cell.source)  # type: ignore[misc]
        cells.append(cell)
    page.cells = cells


def link_to_notebooks(text: str, name: str, executed: Container[str]) -> str:
    """Point the links of the page `name` at the notebooks that `executed` pages have become."""

    def redirect(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), link[1]))
        return f"]({link[1]}.ipynb" if target in executed else link[0]

    return PAGE_LINK.sub(redirect, text)


def without_solutions(executed: bytes) -> NotebookNode:
    """A copy for students: no outputs, and an empty cell in place of each solution."""
    lesson = nbformat.reads(executed.decode(), as_version=4)
    cells, solving = [], False
    for cell in lesson.cells:
        if cell.cell_type == "code":
            cells += [] if solving else [nbformat.v4.new_code_cell(cell.source)]
            continue
        rest = LOCAL_LINK.sub(r"\1", cell.source)  # a handout travels without the book
        while rest:
            marker = (SOLUTION_END if solving else SOLUTION_START).search(rest)
            prose, rest = (rest[: marker.start()], rest[marker.end() :]) if marker else (rest, "")
            if prose.strip() and not solving:
                cells.append(
                    nbformat.v4.new_markdown_cell(EXERCISE.sub(r"**Exercise.**\2\n\3", prose).strip())
                )
            if marker:
                cells += [] if solving else [nbformat.v4.new_code_cell("# Your solution")]
                solving = not solving
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": lesson.metadata.kernelspec})
