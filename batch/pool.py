"""Doing jobs in a process of their own, so that a scene which crashes Blender costs only its rows.

Blender also needs a main thread, which a cluster's worker does not offer.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from ..errors import LipwrightError
from ..runtime.worker import WORKER
from .jobs import Job, RowResult
from .making import make

Result = TypeVar("Result")


class JobPool:
    """Its one process starts on first use, stays warm, and starts afresh after a crash."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._running = ExitStack()

    def make(self, job: Job) -> list[RowResult]:
        try:
            return self.call(make, job)
        except LipwrightError as error:
            return job.results("failed", f"{job.out} could not be made. {error}")

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        self._pool = self._pool or self._start()
        try:
            return self._pool.submit(function, *arguments).result()
        except BrokenProcessPool as error:
            self.close()
            raise LipwrightError(
                "Its process crashed. Check that its scene opens in Blender, and that there is "
                "memory enough."
            ) from error

    def close(self) -> None:
        self._running.close()
        self._pool = None

    def _start(self) -> ProcessPoolExecutor:
        # A Dask worker is a daemon, which may have no children lest they outlive it. Ours does not.
        multiprocessing.current_process().daemon = False
        context = multiprocessing.get_context("spawn")
        lifeline, held = context.Pipe(duplex=False)
        pool = ProcessPoolExecutor(1, context, _prepare, (lifeline,))
        for each in (lifeline, pool, held):
            self._running.enter_context(each)
        return pool


def _prepare(lifeline: Any) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on.
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _end_with(lifeline: Any) -> None:
    """Once the parent has let go or been killed, nobody wants the job in hand."""
    try:
        lifeline.recv()
    except (EOFError, OSError):
        WORKER.stop()
    finally:
        os._exit(0)
