"""How well a mouth fits a sound at each delay, as an Evidence's bytes."""

from functools import partial

import numpy as np

from ....motion.sync import MEASURES
from ...sync import Checker
from . import Job


def run(job: Job, measures: bytes, heard: list[float], shown: list[float]) -> bytes:
    """The sound's seconds `heard` play at the seconds `shown` of the lips' float32 `measures`."""
    checker = Checker(job.engine)
    speech = checker.hear(job.samples, partial(job.report, "Listening"))
    speech = speech._replace(seconds=np.interp(speech.seconds, heard, shown))
    lips = np.frombuffer(measures, "<f4").reshape(-1, len(MEASURES))
    return checker.compare(speech, lips).to_bytes()
