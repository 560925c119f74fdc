"""A page with its solutions, or without."""

import re

from nbformat import NotebookNode

_START = re.compile(r"^(`{3,}|:{3,})\{solution-start\}.*?^\1$", re.DOTALL | re.MULTILINE)
_END = re.compile(r"^(`{3,}|:{3,})\{solution-end\}\s*^\1$", re.MULTILINE)


def cells_of(page: NotebookNode, solutions: bool) -> list[NotebookNode]:
    """A lesson fences its solutions. An assignment tags them, and the blanks that take their place."""
    unwanted = "blank" if solutions else "solution"
    cells = [cell for cell in page.cells if unwanted not in cell.metadata.get("tags", [])]
    if solutions:
        return cells
    kept, solving = [], False
    for cell in cells:
        if cell.cell_type == "code":
            kept += [] if solving else [cell]
            continue
        rest, prose = cell.source, ""
        while marker := (_END if solving else _START).search(rest):
            prose += "" if solving else rest[: marker.start()]
            rest, solving = rest[marker.end() :], not solving
        if prose := (prose + ("" if solving else rest)).strip():
            kept.append(NotebookNode(cell | {"source": prose}))
    return kept
