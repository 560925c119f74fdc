"""Rows kept on disk, so that a study can resume.

Format 1: `<code>/<scenario>/<first replicate>.parquet`, where the folders are hashes. A file holds whole
replicates of one scenario, and its metadata hold the format, the seed, and the scenario with its place.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import pandas as pd
import pyarrow
from pyarrow import parquet

from rrbayes.data.writing import write_atomically
from rrbayes.study import fingerprint, user_code
from rrbayes.study.replicates import Row, Study, typed

FORMAT = 1
MARK = b"rrbayes"
SAVE_SECONDS = 5.0
SAVES = 100
"""A long run saves when it has gone this much further, as a share, and so writes few files."""


class Store:
    def __init__(self, folder: Path, study: Study) -> None:
        self._study = study
        try:
            self._home = folder / user_code.digest(study.generate, study.methods)
            # A named value is code too.
            named = [user_code.digest(p.values) if p.has_names else "" for p in study.points]
        except Exception as error:
            raise ValueError(
                f"store needs a fingerprint of the study's code, but there is none to take: {error}"
            ) from None
        self._folders = [
            self._home / fingerprint.digest(study.seed, point.key, code)
            for point, code in zip(study.points, named, strict=True)
        ]
        self._unsaved: dict[int, list[Row]] = defaultdict(list)
        self._started = self._saved = time.monotonic()

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Whoever comes second waits, and then finds the work done. An interruption loses no batch."""
        self._home.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self._home / "lock"):
            try:
                yield
            finally:
                self._save()

    def read(self, scenario: int) -> list[pd.DataFrame]:
        wanted, found = self._study.replicates, []
        for path in sorted(self._folders[scenario].glob("*.parquet")):
            if path.stem.isdigit() and int(path.stem) < wanted:
                try:
                    rows = _read(path).to_pandas(use_threads=False)
                except OSError, pyarrow.ArrowException:
                    path.unlink()  # damaged, so its replicates are computed again
                else:
                    kept = rows["replicate"].to_numpy() < wanted
                    found.append(rows if kept.all() else rows[kept])
        return found

    def add(self, scenario: int, rows: list[Row]) -> None:
        self._unsaved[scenario] += rows
        now = time.monotonic()
        if now - self._saved >= max(SAVE_SECONDS, (now - self._started) / SAVES):
            self._save()

    def _save(self) -> None:
        while self._unsaved:
            scenario, unsaved = self._unsaved.popitem()
            rows = typed(pd.DataFrame(unsaved))
            about = {
                "format": FORMAT,
                "seed": self._study.seed,
                "place": scenario,
                "scenario": self._study.points[scenario].labels,
            }
            table = pyarrow.Table.from_pandas(rows, preserve_index=False, nthreads=1)
            buffer = pyarrow.BufferOutputStream()
            table = table.replace_schema_metadata({MARK: json.dumps(about)})
            parquet.write_table(table, buffer, write_page_checksum=True)
            path = self._folders[scenario] / f"{rows['replicate'].min()}.parquet"
            write_atomically(path, buffer.getvalue().to_pybytes())
        self._saved = time.monotonic()


def contents(folder: Path) -> list[pd.DataFrame]:
    """Every row under a store's folder, or one of its versions of the code, with its scenario and seed."""
    paths = sorted(folder.glob("*/*/*.parquet")) or sorted(folder.glob("*/*.parquet"))
    if len(versions := sorted({path.parents[1] for path in paths})) > 1:
        raise ValueError(
            f"{folder} holds the results of {len(versions)} versions of the code, which must not be mixed. "
            f"Give one of: {', '.join(map(str, versions[:10]))}."
        )
    frames: list[tuple[int, int, pd.DataFrame]] = []
    for path in paths:
        try:
            table = _read(path)
            about = json.loads((table.schema.metadata or {})[MARK])
        except KeyError, pyarrow.ArrowException, OSError:
            raise ValueError(f"{path} is damaged, or was not written by a study.") from None
        if about["format"] > FORMAT:
            raise ValueError(f"{path} has format {about['format']}, which needs a later rrbayes.")
        rows = table.to_pandas()
        labels = pd.DataFrame(about["scenario"], rows.index)
        frames.append(
            (
                about["place"],
                rows["replicate"].min(),
                pd.concat([labels, rows], axis=1).assign(seed=about["seed"]),
            )
        )
    return [rows for *_, rows in sorted(frames, key=lambda each: each[:2])]


def _read(path: Path) -> pyarrow.Table:
    return parquet.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
