"""The names of the microphones."""

from ...microphone import microphone_names
from . import Job


def run(job: Job) -> list[str]:
    return microphone_names()
