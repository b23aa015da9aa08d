"""Hearing many lines, while this process goes on to write the files of those already heard."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from ..errors import LipwrightError
from ..motion.performance import Performance
from ..options.settings import Settings
from ..runtime.installation import Installation, Python
from ..runtime.task import Task, finish
from ..runtime.worker import WORKER, Worker
from .jobs import Job

MANY_LINES = 100
"""A short line cannot keep several cores busy. From this many on, more workers repay loading."""
_MOST_WORKERS = 4
_POLL_SECONDS = 0.001
_LONG_SECONDS = 20 * 60
"""What a worker remembers of a longer sound is dropped, to make room for writing its file."""

Heard = tuple[Job, Performance | LipwrightError]


@dataclass(frozen=True)
class _Sharing(Installation):
    threads: int = 1

    def python(self) -> Python:
        python = super().python()
        limits = {"OMP_NUM_THREADS": str(self.threads), "OPENBLAS_NUM_THREADS": "1"}
        return replace(python, variables=python.variables | limits)


def load(device: str | None, worker: Worker = WORKER) -> None:
    """Load the model ahead, so that a fault which is no row's own is told once."""
    if device:
        finish(worker.load(Settings(device=device)))


def hear_all(jobs: Sequence[Job], device: str | None) -> Iterator[Heard]:
    """Yield each job as soon as it has been heard. Each job has one row."""
    waiting, heard = iter(jobs), deque[Heard]()

    def hearing(worker: Worker) -> Task[None]:
        for job in waiting:
            row = job.rows[0]
            try:
                performance = yield from worker.perform(row.audio, row.settings)
            except LipwrightError as error:
                heard.append((job, error))
                continue
            if performance.seconds > _LONG_SECONDS:
                worker.stop()
            heard.append((job, performance))

    with ExitStack() as stack:
        workers = _team(stack) if len(jobs) >= MANY_LINES else [WORKER]
        load(device, workers[0])
        if not workers[0].description.startswith("CPU"):
            workers = workers[:1]
        tasks = [stack.enter_context(closing(hearing(worker))) for worker in workers]
        while tasks or heard:
            tasks = [task for task in tasks if next(task, None)]
            if heard:
                yield heard.popleft()
            else:
                time.sleep(_POLL_SECONDS)


def _team(stack: ExitStack) -> list[Worker]:
    """Workers that divide the cores between them, unless the user has limited the threads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if not cores or "OMP_NUM_THREADS" in os.environ:
        return [WORKER]
    threads = max(1, cores // (2 * _MOST_WORKERS))  # Half the count are often hyper-threads.
    sharing = _Sharing(**vars(WORKER.locate()), threads=threads)
    workers = [Worker() for _ in range(min(cores, _MOST_WORKERS))]
    for worker in workers:
        worker.locate = lambda: sharing
        stack.callback(worker.stop)
    return workers
