"""Load the models, as every job does, and no more."""

from . import Job


def run(job: Job) -> None:
    pass
