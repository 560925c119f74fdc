"""Executing notebooks and pages on all cores, skipping those whose inputs have not changed."""

import json
import queue
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import joblib
import nbformat
from nbformat import NotebookNode
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from rrbayes.data.writing import write_atomically
from rrbayes.publish import pages
from rrbayes.publish.kernel import Kernel, NotebookError
from rrbayes.study import fingerprint

MAX_KERNELS = 16
# Matched, not parsed: a cell may hold IPython magics, or a syntax error that its run should report.
OUR_IMPORTS = re.compile(r"\b(?:from rrbayes[\w.]* import (?:\([^)]*\)|.*)|import rrbayes[\w.]*)")


@dataclass(frozen=True)
class Task:
    source: Path
    parameters: dict[str, Any]
    output: Path
    context: str
    """Whatever else the output depends on."""

    @cached_property
    def key(self) -> str:
        return fingerprint.digest(_source_key(self.source), self.parameters, self.context)

    def is_done(self) -> bool:
        try:
            return json.loads(self.output.read_bytes())["metadata"]["rrbayes_key"] == self.key
        except (OSError, ValueError, KeyError):  # absent or damaged
            return False

    def run(self, kernel: Kernel) -> None:
        key = self.key  # taken first, in case the source is edited meanwhile
        try:
            executed = kernel.execute(load(self.source), self.parameters)
            _refuse_warnings(executed)
        except NotebookError as error:
            given = " ".join(f"{name}={json.dumps(value)}" for name, value in self.parameters.items())
            raise NotebookError(
                f"{self.source} failed.\nParameters: {given or self.context}\n{error}"
            ) from None
        pages.fill_in_prose(executed)
        executed.metadata["rrbayes_key"] = key
        write_atomically(self.output, json.dumps(executed))


def load(source: Path) -> NotebookNode:
    return pages.read(source) if source.suffix == ".md" else nbformat.read(source, as_version=4)


def execute(tasks: Sequence[Task], environment: dict[str, str], console: Console) -> int:
    """Run the tasks that are not done, in order, and return how many those were."""
    _source_key.cache_clear()
    pending = [task for task in tasks if not task.is_done()]
    if not pending:
        return 0
    kernels = [Kernel(environment) for _ in range(min(joblib.cpu_count(), MAX_KERNELS, len(pending)))]
    idle: queue.SimpleQueue[Kernel] = queue.SimpleQueue()
    for kernel in kernels:
        idle.put(kernel)

    def run(task: Task) -> None:
        kernel = idle.get()
        try:
            task.run(kernel)
        finally:
            idle.put(kernel)

    columns = (TextColumn("Notebooks"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    threads = ThreadPoolExecutor(len(kernels))
    try:
        with Progress(*columns, console=console) as progress:
            bar = progress.add_task("", total=len(pending))
            for done, future in enumerate(
                as_completed([threads.submit(run, task) for task in pending]), start=1
            ):
                future.result()
                progress.advance(bar)
                if not console.is_terminal and done % 20 == 0:
                    console.print(f"{done} of {len(pending)} notebooks done")
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for kernel in kernels:
            kernel.kill()
        threads.shutdown()
        for kernel in kernels:
            kernel.close()
    return len(pending)


@cache
def _source_key(source: Path) -> str:
    cells = load(source).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    imports = "\n".join([*OUR_IMPORTS.findall(code), f"import {__name__}"])
    return fingerprint.digest([(cell.source, cell.metadata) for cell in cells], fingerprint.of_code(imports))


def _refuse_warnings(executed: NotebookNode) -> None:
    for cell in executed.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                raise NotebookError(f"It wrote a warning:\n{output.text}\nin the cell:\n{cell.source}")
