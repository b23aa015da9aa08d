"""Doing all the jobs that are due, here or on a cluster."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from ..common.files import is_file
from ..common.outputs import check_ours
from ..errors import LipwrightError
from ..motion.formats import importer
from ..motion.performance import Performance
from . import ledger
from .jobs import Job, RowResult
from .making import make
from .workers import hear_all, load


def sort_out(jobs: Sequence[Job], force: bool, remember: bool) -> tuple[list[Job], list[RowResult]]:
    """The jobs that are due, and what is known of the others."""
    due, settled = [], []
    for job in jobs:
        is_remembered = remember and not job.makes_several_files
        job = replace(job, recipe=ledger.recipe(job) if is_remembered else None, overwrite=force)
        try:
            known = ledger.recall(job) if job.recipe and not force else None
            if not (known or force or job.makes_several_files):
                check_ours(job.out)
        except LipwrightError as error:
            known = job.results("failed", error)
        if known:
            settled += known
        else:
            due.append(job)
    return sorted(due, key=_turn), settled


def _turn(job: Job) -> float:
    """Curve files are quick, so they come first, by size.

    The CPU's kernels are compiled for each length of sound, and only the latest are kept. Lines of
    like length in a row take a quarter less time.
    """
    try:
        return math.inf if job.target.scene else job.rows[0].audio.stat().st_size
    except (OSError, ValueError):
        return 0


def rehearse(job: Job) -> list[RowResult]:
    """What can be told with neither the model nor Blender."""
    results = []
    for row in job.rows:
        paths = filter(None, (row.audio, row.target.scene, row.target.flame_model))
        missing = next((path for path in paths if not is_file(path)), None)
        problem = f"There is no file at {missing}. Check the path." if missing else ""
        results.append(RowResult.of(row, "failed" if missing else "due", problem))
    return results


def make_all(jobs: Sequence[Job], scheduler: str | None) -> Iterator[list[RowResult]]:
    if scheduler and jobs:
        from .cluster import make_on

        yield from make_on(scheduler, jobs)
        return
    sounds = [row for job in jobs for row in job.rows if not (importer(row.audio) or row.is_shot)]
    devices = {row.settings.device for row in sounds}
    device = devices.pop() if len(sounds) > 1 and len(devices) == 1 else None
    # Inside Blender there is no other Blender to start.
    if len(jobs) > 1 and "bpy" not in sys.modules and any(job.target.scene for job in jobs):
        yield from _make_apart(jobs, device)
        return
    for job, heard in hear_all([job for job in jobs if _is_only_heard(job)], device):
        yield make(job, heard) if isinstance(heard, Performance) else job.results("failed", heard)
    yield from (make(job) for job in jobs if not _is_only_heard(job))


def _is_only_heard(job: Job) -> bool:
    return not (job.target.scene or importer(job.rows[0].audio))


def _make_apart(jobs: Sequence[Job], device: str | None) -> Iterator[list[RowResult]]:
    from .pool import JobPool

    with closing(JobPool()) as pool:
        pool.call(load, device)
        yield from map(pool.make, jobs)
