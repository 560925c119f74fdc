"""The lessons and assignments as notebooks for JupyterLab: plain Markdown, and no outputs."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import count

import nbformat
from nbformat import NotebookNode

from rrbayes.publish import editions

BOX = re.compile(r"^(`{3,}|:{3,})\{(\w+)\}([^\n]*)\n(?::[^\n]*\n)*(.*?)^\1$", re.DOTALL | re.MULTILINE)
LOCAL_LINK = re.compile(r"\]\(([\w./-]+\.(?:md|ipynb))?(#[\w-]+)?\)")
LABEL = re.compile(r"^\(([\w-]+)\)=$", re.MULTILINE)
ANSWER_HERE = "\0"
RUN_TAGS = ("parameters", "result")
"""Those that `rrbayes run` reads."""


class Handouts:
    """Make the lessons in order: their exercises are numbered through them all, as in the book."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        """`sources` are the book's Markdown, by page."""
        self._labels = {f"#{label}": page for page, text in sources.items() for label in LABEL.findall(text)}
        self._numbers = count(1)

    def of(self, notebook: NotebookNode, page: str, solutions: bool = False) -> bytes:
        cells = [each for cell in editions.cells_of(notebook, solutions) for each in self._plain(cell, page)]
        for number, cell in enumerate(cells):
            cell.id = f"cell-{number}"
        metadata = {"kernelspec": notebook.metadata.kernelspec}
        return json.dumps(nbformat.v4.new_notebook(cells=cells, metadata=metadata), indent=1).encode()

    def _plain(self, cell: NotebookNode, page: str) -> Iterator[NotebookNode]:
        if cell.cell_type == "code":
            tags = cell.metadata.get("tags", [])
            folded = {"jupyter": {"source_hidden": True}} if "hide-input" in tags else {}
            metadata = {"tags": [tag for tag in tags if tag in RUN_TAGS], **folded}
            yield nbformat.v4.new_code_cell(cell.source, metadata=metadata)
            return
        text = BOX.sub(self._box, LOCAL_LINK.sub(lambda found: self._link(found, page), cell.source))
        for place, prose in enumerate(text.split(ANSWER_HERE)):
            if place:
                yield nbformat.v4.new_code_cell("# Your solution")
            if prose.strip():
                yield nbformat.v4.new_markdown_cell(prose.strip())

    def _box(self, found: re.Match[str]) -> str:
        _, kind, title, body = found.groups()
        if kind == "exercise":
            return f"**Exercise {next(self._numbers)}.**{title}\n{body}{ANSWER_HERE}"
        return "\n".join(f"> {line}" for line in [f"**{kind.title()}.**{title}", *body.splitlines()])

    def _link(self, found: re.Match[str], page: str) -> str:
        """To another handout, or to the book in the folder beside theirs."""
        file, anchor, folder = found[1], found[2] or "", posixpath.dirname(page)
        path = posixpath.join(folder, file) if file else self._labels.get(anchor, page)
        target = posixpath.splitext(posixpath.normpath(path))[0]
        if target.startswith("lessons/"):
            return f"]({posixpath.relpath(target, folder)}.ipynb)"
        return f"](../html/{target}.html{anchor})"
