"""Another process, which loads a study once and then does pieces of it.

A pool's workers will not do. Joblib's are replaced when their memory grows, as it does on importing PyMC,
and the study would go with them; and those of the standard library run the user's script again.
"""

import atexit
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
import psutil
from joblib.externals.loky.backend import get_context

from rrbayes.study import user_code
from rrbayes.study.pieces import Timed, Work, timed

IDLE_SECONDS = 300
"""After which a worker ends, and frees its memory."""


class Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        context = get_context("loky")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, os.getpid()), env=environment)
        self._process.start()
        theirs.close()
        self._last_used = time.monotonic()
        atexit.register(self.kill)

    def load(self, work: Work[Any]) -> None:
        self._ask((sys.path, Path.cwd(), cloudpickle.dumps(work)))

    def do(self, piece: range) -> Timed[Any]:
        return self._ask(piece)

    def is_available(self) -> bool:
        return time.monotonic() - self._last_used < 0.9 * IDLE_SECONDS and self._process.is_alive()

    def kill(self) -> None:
        atexit.unregister(self.kill)
        with suppress(psutil.NoSuchProcess):
            if self._process.is_alive():
                own = psutil.Process(self._process.pid)
                for process in (own, *own.children(recursive=True)):
                    process.kill()

    def _ask(self, question: Any) -> Any:
        try:
            self._pipe.send(question)
            answer = cloudpickle.loads(self._pipe.recv_bytes())
        except EOFError, ConnectionError:
            raise ChildProcessError(
                "A worker died, from a crash or for lack of memory. Try cores=1."
            ) from None
        self._last_used = time.monotonic()
        if isinstance(answer, BaseException):
            raise answer
        return answer


def _serve(pipe: Any, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    work: Any = None
    with suppress(EOFError, ConnectionError):
        while pipe.poll(IDLE_SECONDS):
            question = pipe.recv()
            try:
                if not isinstance(question, range):
                    sys.path[:], folder, packed = question
                    os.chdir(folder)
                    user_code.forget_modules()
                    # An empty piece loads whatever the work imports, while the caller need not wait.
                    work, question = cloudpickle.loads(packed), range(0)
                answer: Any = timed(work, question)
            except BaseException as error:
                answer = error
            pipe.send_bytes(cloudpickle.dumps(answer))


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that itself."""
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
