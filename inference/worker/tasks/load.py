"""Load the networks that the settings need, by running them on a moment of silence."""

import numpy as np

from ...rates import SAMPLE_RATE
from . import Job


def run(job: Job) -> None:
    job.engine.perform(np.zeros(SAMPLE_RATE // 10, np.float32), job.settings)
