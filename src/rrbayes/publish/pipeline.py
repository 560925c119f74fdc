"""Executing notebooks and pages on all cores, skipping those whose inputs have not changed."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import joblib
import nbformat
from nbformat import NotebookNode
from rich.console import Console

from rrbayes.data.writing import write_atomically
from rrbayes.publish import kernels, pages
from rrbayes.publish.kernel import Kernel, NotebookError
from rrbayes.study import fingerprint

# Matched, not parsed: a cell may hold IPython magics, or a syntax error that its run should report.
OUR_IMPORTS = re.compile(r"\b(?:from rrbayes[\w.]* import (?:\([^)]*\)|.*)|import rrbayes[\w.]*)")


@dataclass(frozen=True)
class Task:
    source: Path
    parameters: dict[str, Any]
    output: Path
    context: str
    """Whatever else the output depends on."""
    solutions: bool = True

    @cached_property
    def key(self) -> str:
        return fingerprint.digest(_source_key(self.source, self.solutions), self.parameters, self.context)

    def is_done(self) -> bool:
        try:
            return json.loads(self.output.read_bytes())["metadata"]["rrbayes_key"] == self.key
        except OSError, ValueError, KeyError:  # absent or damaged
            return False

    def run(self, kernel: Kernel) -> None:
        key = self.key  # taken first, in case the source is edited meanwhile
        try:
            executed = kernel.execute(load(self.source, self.solutions), self.parameters)
            _refuse_warnings(executed)
        except NotebookError as error:
            given = " ".join(f"{name}={json.dumps(value)}" for name, value in self.parameters.items())
            raise NotebookError(
                f"{self.source} failed.\nParameters: {given or self.context}\n{error}"
            ) from None
        pages.fill_in_prose(executed)
        executed.metadata["rrbayes_key"] = key
        write_atomically(self.output, json.dumps(executed))


def load(source: Path, solutions: bool = True) -> NotebookNode:
    return pages.read(source, solutions) if source.suffix == ".md" else nbformat.read(source, as_version=4)


def execute(tasks: Sequence[Task], environment: dict[str, str], console: Console) -> int:
    """Run the tasks that are not done, in order, and return how many those were."""
    _source_key.cache_clear()
    pending = [task for task in tasks if not task.is_done()]
    if not pending:
        return 0
    count = min(joblib.cpu_count(), kernels.MAX_KERNELS, len(pending))
    return len(list(kernels.each(Task.run, pending, [Kernel(environment) for _ in range(count)], console)))


@cache
def _source_key(source: Path, solutions: bool) -> str:
    cells = load(source, solutions).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    imports = "\n".join([*OUR_IMPORTS.findall(code), f"import {__name__}"])
    return fingerprint.digest([(cell.source, cell.metadata) for cell in cells], fingerprint.of_code(imports))


def _refuse_warnings(executed: NotebookNode) -> None:
    for cell in executed.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                raise NotebookError(f"It wrote a warning:\n{output.text}\nin the cell:\n{cell.source}")
