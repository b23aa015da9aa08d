"""Doing jobs on a Dask cluster whose workers have Lipwright and see the same files."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

from ..errors import LipwrightError
from .jobs import Job, RowResult
from .pool import JobPool

_POOL, _TURN = JobPool(), threading.Lock()
_CONNECT_SECONDS = 15


def make_on(address: str, jobs: Sequence[Job]) -> Iterator[list[RowResult]]:
    """Yield each job's results as it ends. The scheduler gives a lost worker's jobs to another."""
    try:
        import distributed
    except ImportError as error:
        raise LipwrightError('--scheduler needs Dask. Run pip install ".[farm]".') from error
    dask: Any = distributed
    try:
        dask.comm.get_address_host_port(address)  # A client is slow to give up on a malformed one.
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LipwrightError(f"No Dask scheduler answers at {address}. Check it.") from error
    with client:
        pending = dict(zip(client.map(_make, jobs, pure=False), jobs, strict=True))
        for future in dask.as_completed(list(pending), loop=client.loop):
            job = pending.pop(future)
            try:
                results = future.result()
            except Exception as error:
                results = job.results("failed", f"The cluster failed on {job.out} ({error!r}).")
            # Dask would do a job again if the worker that holds its result were lost.
            future.release()
            yield results


def _make(job: Job) -> list[RowResult]:
    with _TURN:  # One model in each worker, however many threads it has.
        return _POOL.make(job)
