"""Running replicates in short pieces: here, on local cores, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import psutil

JOBS_VARIABLE = "RRBAYES_JOBS"
SCHEDULER_VARIABLE = "RRBAYES_SCHEDULER"
PIECE_SECONDS = 0.5
"""Long enough to be worth sending to a worker, and short enough to show progress."""
WORTH_SPREADING = 5.0
"""Seconds of work below which starting processes costs more than it saves."""
PIECES_PER_THREAD = 3
CONNECT_TIMEOUT = 10
WORKER_TIMEOUT = 60
REPLACEMENT_TIMEOUT = 30
"""Seconds to wait for a new worker once the last has died."""

type Work[Result] = Callable[[range], Result]
type Timed[Result] = tuple[range, Result, float]


def run[Result](work: Work[Result], jobs: Sequence[range]) -> Iterator[tuple[range, Result]]:
    """Cut the jobs into pieces, and yield each piece with its result, as they finish."""
    if not jobs:
        return
    pieces, address = _Pieces(jobs), os.environ.get(SCHEDULER_VARIABLE)
    yield from pieces.follow(_on_cluster(work, pieces, address) if address else _on_cores(work, pieces))


def run_here[Result](work: Work[Result], jobs: Sequence[range]) -> Iterator[tuple[range, Result]]:
    """As `run`, for code that only this process is sure to have."""
    pieces = _Pieces(jobs)
    return pieces.follow(_timed(work, piece) for piece in pieces.waiting)


def use_scheduler(address: str) -> None:
    """Send replicates to a Dask cluster, or fail before any work starts."""
    try:
        import distributed
    except ImportError:
        raise ValueError("--scheduler needs Dask: install the project with its `cluster` extra.") from None
    try:
        with distributed.Client(address, timeout=CONNECT_TIMEOUT) as client:
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
    except OSError as error:
        raise ValueError(f"No Dask scheduler with a worker answers at {address!r}: {error}") from None
    os.environ[SCHEDULER_VARIABLE] = address


class _Pieces:
    """Runs of replicates, each within one job, whose length follows the pace so far."""

    def __init__(self, jobs: Sequence[range]) -> None:
        self.waiting = self._cut(jobs)
        self._size, self._total = 1, sum(map(len, jobs))
        self._done, self._seconds = 0, 0.0

    def follow[Result](self, finished: Iterable[Timed[Result]]) -> Iterator[tuple[range, Result]]:
        for piece, result, seconds in finished:
            # The first piece's time includes loading the kernels, so it predicts nothing.
            self._seconds += seconds if self._done else 0
            self._done += len(piece)
            self._size = max(1, min(10 * len(piece), int(PIECE_SECONDS * len(piece) / max(seconds, 1e-6))))
            yield piece, result

    def is_worth_spreading(self) -> bool:
        remaining = self._seconds / self._done * (self._total - self._done)
        return self._seconds > WORTH_SPREADING / 10 and remaining > WORTH_SPREADING

    def _cut(self, jobs: Sequence[range]) -> Iterator[range]:
        for job in jobs:
            while job:
                piece = job[: self._size]
                job = job[len(piece) :]
                yield piece


def _timed[Result](work: Work[Result], piece: range) -> Timed[Result]:
    started = time.perf_counter()
    return piece, work(piece), time.perf_counter() - started


def _on_cores[Result](work: Work[Result], pieces: _Pieces) -> Iterator[Timed[Result]]:
    cores = int(os.environ.get(JOBS_VARIABLE, -1))
    for piece in pieces.waiting:
        yield _timed(work, piece)
        if cores != 1 and pieces.is_worth_spreading():
            import joblib

            parallel = joblib.Parallel(
                cores, return_as="generator", batch_size=1, initializer=_end_with, initargs=(os.getpid(),)
            )
            yield from parallel(joblib.delayed(_timed)(work, piece) for piece in pieces.waiting)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that itself."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster[Result](work: Work[Result], pieces: _Pieces, address: str) -> Iterator[Timed[Result]]:
    import distributed

    try:
        with distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False) as client:
            yield from _through(client, work, pieces)
    except (OSError, distributed.KilledWorker, distributed.CancelledError) as error:
        raise ConnectionError(
            f"The Dask cluster at {address} could not finish: {error}\nFinished blocks are kept."
        ) from None


def _through[Result](client: Any, work: Work[Result], pieces: _Pieces) -> Iterator[Timed[Result]]:
    import distributed

    running: set[distributed.Future] = set()
    last_alive = time.monotonic()
    while True:
        if threads := sum(client.nthreads().values()):
            last_alive = time.monotonic()
        elif time.monotonic() - last_alive > REPLACEMENT_TIMEOUT:
            raise ConnectionError(f"every worker has died, and none joined in {REPLACEMENT_TIMEOUT} s.")
        # A bounded window keeps finished pieces from piling up in the workers' memory.
        room = max(0, PIECES_PER_THREAD * max(1, threads) - len(running))
        running |= {client.submit(_timed, work, piece, pure=False) for piece in islice(pieces.waiting, room)}
        if not running:
            return
        with suppress(TimeoutError), client.as_current():
            distributed.wait(running, timeout=1, return_when="FIRST_COMPLETED")
        for future in [future for future in running if future.done()]:
            # A result dies with its worker, and fetching it would then wait for ever.
            with suppress(TimeoutError):
                yield client.sync(client.gather, future, callback_timeout=CONNECT_TIMEOUT)
                running.remove(future)
