"""A sound's Performance, as bytes."""

from dataclasses import replace
from functools import partial

from . import Job


def run(job: Job) -> bytes:
    progress = partial(job.report, "Listening")
    take = job.engine.perform(job.hand_over_samples(), job.settings, progress, job.start_seconds)
    notices = (*job.notices, *take.notices, job.engine.backend.notice)
    return replace(take, notices=tuple(filter(None, notices))).to_bytes()
