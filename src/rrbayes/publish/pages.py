"""Book pages as notebooks: reading them, computing their prose, and readying them for Sphinx."""

import base64
import json
import posixpath
import re
from collections import Counter
from collections.abc import Container
from pathlib import Path

import nbformat
from myst_nb.core.read import read_myst_markdown_notebook
from nbformat import NotebookNode

from rrbayes.inference.sources import BOOK
from rrbayes.publish import editions
from rrbayes.report.labels import ATTACHED

EVAL_ROLE = re.compile(r"\{eval\}`([^`]+)`")
PAGE_LINK = re.compile(r"\]\(([\w./-]+)\.md")
VALUES_TAG = "prose-values"
DOWNLOAD = re.compile(r'download=\\"([\w-]+)(\.\w+)')


def is_executed(path: Path) -> bool:
    return path.suffix == ".md" and path.read_text("utf-8").startswith("---\nfile_format: mystnb")


def name_of(path: Path) -> str:
    return path.relative_to(BOOK).with_suffix("").as_posix()


def notebook(path: Path) -> NotebookNode:
    page = read_myst_markdown_notebook(path.read_text("utf-8"))
    page.metadata.kernelspec["language"] = "python"
    return page


def read(path: Path, solutions: bool = True) -> NotebookNode:
    """A page as a notebook, with a cell before each piece of prose to compute its `{eval}` roles."""
    page, cells = notebook(path), []
    for cell in editions.cells_of(page, solutions):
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


def with_named_downloads(text: str, name: str) -> str:
    """Give each table's files a name that no other in the book has."""
    seen: Counter[str] = Counter()

    def named(found: re.Match[str]) -> str:
        seen[found[0]] += 1
        page = (
            ""
            if found[1].startswith(("ordinal-table", "mixed-table"))
            else f"{posixpath.splitext(name)[0].replace('/', '-')}-"
        )
        return f'download=\\"{page}{found[1]}{f"-{seen[found[0]]}" * (seen[found[0]] > 1)}{found[2]}'

    return DOWNLOAD.sub(named, text)


def detached(executed: bytes) -> tuple[bytes, dict[str, bytes]]:
    """A page without the files that it attached, and those files."""
    if ATTACHED.encode() not in executed:
        return executed, {}
    page = json.loads(executed)
    files: dict[str, bytes] = {}
    for cell in page["cells"]:
        for output in [each for each in cell.get("outputs", []) if ATTACHED in each.get("data", {})]:
            files |= {name: base64.b64decode(text) for name, text in output["data"][ATTACHED].items()}
            cell["outputs"].remove(output)
    return json.dumps(page).encode(), files
