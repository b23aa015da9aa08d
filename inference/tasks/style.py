"""The style that the settings name, with its references measured, as bytes."""

from functools import partial

from ..references import find_style
from . import Job


def run(job: Job) -> bytes:
    return find_style(job.settings.style, partial(job.report, "Watching the reference")).to_bytes()
