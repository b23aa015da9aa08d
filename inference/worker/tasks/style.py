"""The style that the settings name, with its references measured, as bytes."""

from functools import partial

from ...engines.expressive.references import find_style
from . import Job


def run(job: Job) -> bytes:
    progress = partial(job.report, "Watching the reference")
    return find_style(job.engine, job.settings.style, progress).to_bytes()
