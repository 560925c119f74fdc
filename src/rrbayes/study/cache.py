"""Results kept by block of replicates, under a hash of their parameters and of the code that made them."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import pandas as pd
import pyarrow
import threadpoolctl
from pyarrow import parquet

from rrbayes.study import fingerprint, workers
from rrbayes.study.files import INSTALLED, SOURCES, write_atomically
from rrbayes.study.parameters import Parameters
from rrbayes.study.run import Simulation

CACHE_VARIABLE = "RRBAYES_CACHE"
BLOCK = 250
NUTS_BLOCK = 10

type Replicate = Callable[..., list[dict[str, Any]]]


def folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or (Path.cwd() if INSTALLED else SOURCES) / "build" / "cache")


def replicates(replicate: Replicate, scenario: Simulation, *settings: Parameters) -> pd.DataFrame:
    """The rows of `replicate(scenario, *settings, index)` for every index, computing only those not stored.

    The module of `replicate` holds its own fingerprint as `CODE`, taken at import: a later edit on
    disk must not label results of the code that is still running.
    """
    values = [setting.values() for setting in settings]
    code = sys.modules[replicate.__module__].CODE
    home = folder() / fingerprint.digest(replicate.__name__, code, scenario.identity(), values)
    size = NUTS_BLOCK if any(value.get("method") == "nuts" for value in values) else BLOCK
    home.mkdir(parents=True, exist_ok=True)
    # Whoever comes second waits, and then finds the work done.
    with filelock.FileLock(home / "lock"):
        blocks, missing = {}, []
        for first in range(0, scenario.replicates, size):
            stored = blocks[first] = _read(home / f"{first}.parquet")
            done = first if stored is None else stored["replicate"][-1].as_py() + 1
            if done < (end := min(first + size, scenario.replicates)):
                missing.append(range(done, end))
        for indices, rows in workers.run(partial(_compute, replicate, code, (scenario, *settings)), missing):
            first = indices.start // size * size
            blocks[first] = _join([blocks[first], rows])
            buffer = pyarrow.BufferOutputStream()
            parquet.write_table(blocks[first], buffer, write_page_checksum=True)
            write_atomically(home / f"{first}.parquet", buffer.getvalue().to_pybytes())
    frame = _join(list(blocks.values())).to_pandas(use_threads=False)
    return frame[frame["replicate"] < scenario.replicates]


def _compute(
    replicate: Replicate, code: str, arguments: tuple[Parameters, ...], indices: range
) -> pyarrow.Table:
    if code != sys.modules[replicate.__module__].CODE:
        raise RuntimeError(
            "A worker has other code or library versions than the client: install the same on both."
        )
    with threadpoolctl.threadpool_limits(1):  # sums must not depend on the number of cores
        rows = [{"replicate": index} | row for index in indices for row in replicate(*arguments, index)]
    return pyarrow.Table.from_pylist(rows)


def _join(tables: list[pyarrow.Table | None]) -> pyarrow.Table:
    return pyarrow.concat_tables(
        [table for table in tables if table is not None], promote_options="permissive"
    )


def _read(path: Path) -> pyarrow.Table | None:
    try:
        return parquet.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
    except (OSError, pyarrow.ArrowException):  # absent or damaged: either way it is computed
        return None
