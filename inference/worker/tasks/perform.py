"""A sound's Performance, as bytes."""

from functools import partial

from . import Job


def run(job: Job) -> bytes:
    progress = partial(job.report, "Listening")
    return job.engine.perform(job.samples, job.settings, progress).to_bytes()
