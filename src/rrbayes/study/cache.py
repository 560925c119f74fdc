"""Results kept by block of replicates, under a hash of their parameters and of the code that made them."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import filelock
import pandas as pd
import pyarrow
import threadpoolctl
from pyarrow import parquet

from rrbayes.data.writing import write_atomically
from rrbayes.inference import progress
from rrbayes.inference.sources import INSTALLED, SOURCES
from rrbayes.study import fingerprint, workers
from rrbayes.study.parameters import Parameters
from rrbayes.study.run import Named, Simulation

CACHE_VARIABLE = "RRBAYES_CACHE"
BLOCK = 250
NUTS_BLOCK = 10
BAR = "{l_bar}{bar}| {n}/{total} replicates [{elapsed}<{remaining}]"

type Rows = list[dict[str, Any]]
type Replicate = Callable[..., Rows]


def folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or (Path.cwd() if INSTALLED else SOURCES) / "build" / "cache")


def replicates(replicate: Replicate, scenario: Simulation, *settings: Named) -> pd.DataFrame:
    """The rows of `replicate(scenario, *settings, index)` for every index, computing only those not stored.

    The module of `replicate` holds its own `fingerprint.Code` as `CODE`. What that does not cover, such as a
    user's subclass, is computed in this process every time, and never stored.
    """
    code, arguments = sys.modules[replicate.__module__].CODE, (scenario, *settings)
    work = partial(_compute, replicate, code.digest, arguments)
    values = [setting.values() for setting in settings]
    size = NUTS_BLOCK if any(value.get("method") == "nuts" for value in values) else BLOCK
    spans = [
        range(scenario.replicates)[first : first + size] for first in range(0, scenario.replicates, size)
    ]
    description = f"Fitting {settings[0].name}" if settings else "Generating"
    if code.covers(*arguments):
        classes = [type(argument).__name__ for argument in arguments]
        home = folder() / fingerprint.digest(
            replicate.__name__, code.digest, classes, scenario.identity(), values
        )
        blocks = _stored(home, work, spans, size, description)
    else:
        blocks = dict(_blocks(workers.run_here(work, spans), spans, size, description))
    frame = _join(list(blocks.values())).to_pandas(use_threads=False)
    return frame[frame["replicate"] < scenario.replicates]


def _stored(
    home: Path, work: workers.Work[Rows], spans: list[range], size: int, description: str
) -> dict[int, pyarrow.Table]:
    """Each block by its first index, once what was missing has been added to `home`."""
    home.mkdir(parents=True, exist_ok=True)
    # Whoever comes second waits, and then finds the work done.
    with filelock.FileLock(home / "lock"):
        blocks, missing = {}, []
        for span in spans:
            stored = blocks[span.start] = _read(home / f"{span.start}.parquet")
            done = span.start if stored is None else stored["replicate"][-1].as_py() + 1
            if done < span.stop:
                missing.append(range(done, span.stop))
        for first, rows in _blocks(workers.run(work, missing), missing, size, description):
            blocks[first] = _join([blocks[first], rows])
            buffer = pyarrow.BufferOutputStream()
            parquet.write_table(blocks[first], buffer, write_page_checksum=True)
            write_atomically(home / f"{first}.parquet", buffer.getvalue().to_pybytes())
    return blocks


def _blocks(
    pieces: Iterable[tuple[range, Rows]], jobs: list[range], size: int, description: str
) -> Iterator[tuple[int, pyarrow.Table]]:
    """Show the pieces' progress, and yield each block's new rows once all are in."""
    lacking = {job.start // size: len(job) for job in jobs}
    gathered: dict[int, Rows] = defaultdict(list)
    with progress.bar(description, total=sum(lacking.values()), bar_format=BAR, miniters=1) as bar:
        for piece, rows in pieces:
            block = piece.start // size
            gathered[block] += rows
            lacking[block] -= len(piece)
            bar.update(len(piece))
            if not lacking[block]:
                in_order = sorted(gathered.pop(block), key=lambda row: row["replicate"])
                yield block * size, pyarrow.Table.from_pylist(in_order)


def _compute(replicate: Replicate, code: str, arguments: tuple[Parameters, ...], indices: range) -> Rows:
    if code != sys.modules[replicate.__module__].CODE.digest:
        raise RuntimeError(
            "A worker has other code or library versions than the client: install the same on both."
        )
    # One thread, as sums must not depend on the number of cores.
    with _thread_pools().limit(limits=1), progress.hidden():
        return [{"replicate": index} | row for index in indices for row in replicate(*arguments, index)]


@cache
def _thread_pools() -> threadpoolctl.ThreadpoolController:
    """Finding them takes as long as several fits."""
    return threadpoolctl.ThreadpoolController()


def _join(tables: list[pyarrow.Table | None]) -> pyarrow.Table:
    return pyarrow.concat_tables(
        [table for table in tables if table is not None], promote_options="permissive"
    )


def _read(path: Path) -> pyarrow.Table | None:
    try:
        return parquet.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
    except (OSError, pyarrow.ArrowException):  # absent or damaged: either way it is computed
        return None
