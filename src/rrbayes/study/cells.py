"""Mistakes in the cells that set a notebook's parameters, found in IPython's history of their sources.

A kernel is told nothing of tags, and papermill merely warns of a name that it does not know.
"""

import ast
import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

INJECTED_HEADING = "# Parameters"
RESEMBLANCE = 0.75
"""Difflib's ratio for four letters of which two are swapped."""


class Names(NamedTuple):
    injected: set[str]
    """Given through papermill, and not the notebook's own variables."""
    unused: set[str]
    """Set beside the parameters, but neither one of them nor used so far."""


class _Cell(NamedTuple):
    sets: set[str]
    uses: set[str]
    looks_injected: bool
    reads_parameters: bool


def inspect(history: Sequence[str], known: set[str]) -> Names:
    """Refuse a misspelt or overwritten parameter. The history ends with the cell that is reading them."""
    cells = [cell for cell in map(_parse, history) if cell.sets or cell.uses]
    # Papermill runs each cell once, so a notebook that has read its parameters before is being run by hand.
    by_hand = any(cell.reads_parameters for cell in cells[:-1])
    position = None if by_hand else _injected_position(cells, known)
    injected = set()
    if position is not None:
        before, given, after = cells[:position], cells[position].sets, cells[position + 1 :]
        for name in sorted(given & {name for cell in after for name in cell.sets - cell.uses}):
            raise ValueError(
                f"{name} was given, but a later cell sets it again. Set it only in the cell that has the tag "
                "'parameters', and check that this cell still has it."
            )
        # A variable that has been used already would get its new value too late.
        own = {name for cell in before for name in cell.sets} - {
            name for cell in before for name in cell.uses
        }
        injected, cells = given - own, before + after
    return Names(injected, _unused(_latest_run(cells, known), known))


def _injected_position(cells: list[_Cell], known: set[str]) -> int | None:
    """Papermill puts its cell after the one with the tag or, if there is none, before all."""
    counts = [len(cell.sets & known) for cell in cells]
    candidates = [
        k
        for k, cell in enumerate(cells)
        if cell.looks_injected and (any(counts[:k]) or max(counts) > counts[k])
    ]
    return candidates[-1] if candidates else None


def _latest_run(cells: list[_Cell], known: set[str]) -> list[_Cell]:
    """The cells since the main parameters cell last ran. What came before may have been corrected."""
    counts = [len(cell.sets & known) for cell in cells]
    most = max(counts, default=0)
    return cells[max((k for k, count in enumerate(counts) if 2 * count > most), default=0) :]


def _unused(cells: list[_Cell], known: set[str]) -> set[str]:
    used, unused = {name for cell in cells for name in cell.uses}, set()
    spellings = {_plain(name): name for name in known}
    for position, cell in enumerate(cells):
        set_later = {name for later in cells[position + 1 :] for name in later.sets}
        for name in sorted(cell.sets - known - used):
            close = difflib.get_close_matches(_plain(name), spellings, 1, RESEMBLANCE)
            if close and spellings[close[0]] not in set_later:
                raise ValueError(
                    f"Unknown parameter {name!r}. Did you mean {spellings[close[0]]!r}? If it is a variable "
                    "of your own, give it another name, or set it after the parameters are read."
                )
            if not close and cell.sets & known and not cell.reads_parameters:
                unused.add(name)
    return unused


def _plain(name: str) -> str:
    """Without capitals or doubled letters, which hide a short name's likeness."""
    return re.sub(r"(.)\1", r"\1", name.lower())


def _parse(source: str) -> _Cell:
    try:
        body = ast.parse(source).body
    except SyntaxError:
        body = []
    assignments = [node for node in body if isinstance(node, ast.Assign | ast.AnnAssign)]
    uses = _names(body, ast.Load)
    # Papermill writes literals, one to a line, and no comment but its heading.
    lines = [INJECTED_HEADING, *(ast.get_source_segment(source, node) for node in assignments)]
    looks_injected = source.strip().split("\n") == lines and uses <= {"float"}
    return _Cell(_names(assignments, ast.Store), uses, looks_injected, "parameters.read(" in source)


def _names(statements: Sequence[ast.stmt], context: type[ast.expr_context]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}
