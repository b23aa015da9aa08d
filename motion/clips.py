"""A line as a clip for a game. It starts with its sound, and starts and ends at rest."""

import numpy as np

from .performance import Floats, Performance, Times
from .sampling import frame_times, ramp

_RISE_SECONDS = 0.06
_TAIL_SECONDS = 0.12
"""The mouth settles after the sound has ended, so that the last syllable is whole."""


def clip_times(performance: Performance, fps: float) -> Times:
    return frame_times(performance.seconds + _TAIL_SECONDS, fps)


def presence(times: Times) -> Floats:
    """How much of the performance shows at each of the `clip_times`: none at either end."""
    share = np.minimum(times / _RISE_SECONDS, (times[-1] - times) / _TAIL_SECONDS)
    return ramp(share, 0, 1).astype(np.float32)
