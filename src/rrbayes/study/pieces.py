"""Jobs cut into pieces whose length follows the pace so far."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

PIECE_SECONDS = 0.25
"""Long enough to be worth sending to a worker, and short enough to show progress and to end together."""

type Work[Result] = Callable[[range], Result]
type Timed[Result] = tuple[range, Result, float]


class Pieces:
    """An iterator that threads can share. Numbers within one `stride` are taken to cost alike."""

    def __init__(self, jobs: Sequence[range], stride: int) -> None:
        self._jobs, self._stride, self._lock = deque(filter(None, jobs)), stride, threading.Lock()
        self._sizes: dict[int, int] = {}
        self._total, self._done, self._started = sum(map(len, jobs)), 0, time.perf_counter()

    def __iter__(self) -> Pieces:
        return self

    def __next__(self) -> range:
        with self._lock:
            if not self._jobs:
                raise StopIteration
            job = self._jobs.popleft()
            piece = job[: self._sizes.get(job.start // self._stride, 1)]
            if rest := job[len(piece) :]:
                self._jobs.appendleft(rest)
            return piece

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def drop_all(self) -> None:
        with self._lock:
            self._jobs.clear()

    def seconds_left(self) -> float:
        """At the pace so far. Until there is one, as long as it has been."""
        elapsed = time.perf_counter() - self._started
        return elapsed * (self._total / self._done - 1) if self._done > 1 else elapsed

    def learn(self, piece: range, seconds: float) -> None:
        if not self._done:  # the first piece's time includes loading the kernels, so it predicts nothing
            self._started += seconds
        self._done += len(piece)
        fitting = int(PIECE_SECONDS * len(piece) / max(seconds, 1e-6))
        self._sizes[piece.start // self._stride] = max(1, min(20 * len(piece), fitting))


def timed[Result](work: Work[Result], piece: range) -> Timed[Result]:
    started = time.perf_counter()
    return piece, work(piece), time.perf_counter() - started
