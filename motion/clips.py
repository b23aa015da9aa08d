"""A line as a clip for a game. It starts with its sound, and starts and ends at rest."""

import numpy as np

from ..options.settings import Settings
from .face import life_of
from .life import Life, rested
from .performance import Floats, Performance, Times
from .sampling import frame_times, ramp
from .sliders import offset_seconds

_RISE_SECONDS = 0.06
_TAIL_SECONDS = 0.12
"""The mouth settles after the sound has ended, so that the last syllable is whole."""


def clip_times(performance: Performance, fps: float, settings: Settings) -> Times:
    return frame_times(offset_seconds(performance, settings) + _TAIL_SECONDS, fps)


def clip_life(performance: Performance, times: Times, settings: Settings) -> Life:
    return rested(life_of(performance, times, settings), times)


def presence(times: Times) -> Floats:
    """How much of the performance shows at each of the `clip_times`: none at either end."""
    share = np.minimum(times / _RISE_SECONDS, (times[-1] - times) / _TAIL_SECONDS)
    return ramp(share, 0, 1).astype(np.float32)
