"""Running blocks of replicates: here, on local cores, or on a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

JOBS_VARIABLE = "RRBAYES_JOBS"
SCHEDULER_VARIABLE = "RRBAYES_SCHEDULER"
WORTH_SPREADING = 5.0
"""Seconds of work below which starting processes costs more than it saves."""
BLOCKS_PER_THREAD = 3
CONNECT_TIMEOUT = 10
WORKER_TIMEOUT = 60


def run[Job, Result](work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[tuple[Job, Result]]:
    """Yield each job with its result, as they finish."""
    if not jobs:
        return
    if address := os.environ.get(SCHEDULER_VARIABLE):
        yield from _on_cluster(work, jobs, address)
        return
    cores = int(os.environ.get(JOBS_VARIABLE, -1))
    for done, job in enumerate(jobs, start=1):
        started = time.perf_counter()
        result = work(job)
        remaining = (time.perf_counter() - started) * (len(jobs) - done)
        yield job, result
        # The first block's time includes loading the kernels, so it predicts nothing.
        if cores != 1 and done > 1 and remaining > WORTH_SPREADING:
            import joblib

            results = joblib.Parallel(cores, return_as="generator")(map(joblib.delayed(work), jobs[done:]))
            yield from zip(jobs[done:], results, strict=True)
            return


def check_scheduler(address: str) -> None:
    """Fail before any work starts if the cluster cannot be used."""
    try:
        import distributed
    except ImportError:
        raise ValueError("--scheduler needs Dask: install the project with its `cluster` extra.") from None
    try:
        with distributed.Client(address, timeout=CONNECT_TIMEOUT) as client:
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
    except OSError as error:
        raise ValueError(f"No Dask scheduler with a worker answers at {address!r}: {error}") from None


def _on_cluster[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Iterator[tuple[Job, Result]]:
    import distributed

    with distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False) as client:
        waiting = iter(jobs)
        running: dict[distributed.Future, Job] = {}
        # A bounded window keeps finished blocks from piling up in the workers' memory.
        while True:
            window = BLOCKS_PER_THREAD * max(1, sum(client.nthreads().values()))
            for job in islice(waiting, max(0, window - len(running))):
                running[client.submit(work, job, pure=False)] = job
            if not running:
                return
            future = next(distributed.as_completed(running, loop=client.loop))
            yield running.pop(future), future.result()
