"""Where replicates run: on this machine's cores, or on a Dask cluster."""

import os
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import NamedTuple

import joblib

from rrbayes.study import cluster, cores
from rrbayes.study.cores import JOBS_VARIABLE
from rrbayes.study.pieces import Pieces, Work

SCHEDULER_VARIABLE = "RRBAYES_SCHEDULER"


class Place(NamedTuple):
    cores: int
    scheduler: str | None = None

    @classmethod
    def chosen(cls, cores: int | None = None, scheduler: str | None = None) -> Place:
        """What a caller asks for comes before what the environment does."""
        if scheduler:
            cluster.check(scheduler)
        elif cores is None:
            scheduler = os.environ.get(SCHEDULER_VARIABLE) or None
        jobs = int(os.environ.get(JOBS_VARIABLE) or 0)
        return cls(cores or (jobs if jobs > 0 else joblib.cpu_count()), scheduler)


HERE = Place(1)


def run[Result](
    work: Work[Result], jobs: Sequence[range], place: Place | None = None, stride: int = sys.maxsize
) -> Generator[tuple[range, Result]]:
    """Cut the jobs into pieces, and yield each piece with its result, as they finish."""
    pieces, (count, address) = Pieces(jobs, stride), place or Place.chosen()
    count = min(count, sum(map(len, jobs)))
    with closing(cluster.run(work, pieces, address) if address else cores.run(work, pieces, count)) as done:
        for piece, result, seconds in done:
            pieces.learn(piece, seconds)
            yield piece, result


def use_scheduler(address: str) -> None:
    """Send the replicates of this process and its kernels to a Dask cluster."""
    cluster.check(address)
    os.environ[SCHEDULER_VARIABLE] = address
