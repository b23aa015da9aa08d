"""The decoder's mouth and the timed phones, made into a Performance's layers."""

import numpy as np

from ..motion.arkit import SHAPES, columns
from ..motion.performance import RATE, Floats, Performance
from ..motion.phones import BILABIALS, SILENCE, index_at
from .decoder import MOUTH
from .states import states_of
from .timing import Timing

_STYLE_SHARE = 0.35
"""Of the motion, so that strengths 0 and 2 are as far apart as quiet and lively speakers are."""
_WAKE_SECONDS = (0.08, 0.22)
_SETTLE_SECONDS = (0.08, 0.26)
"""Before and after speech, the mouth is free for the first time and at rest beyond the second."""

TO_ARKIT = np.zeros((len(MOUTH), len(SHAPES)), np.float32)
for _row, _name in enumerate(MOUTH):
    TO_ARKIT[_row, columns(_name)] = 1


def articulate(mouth: Floats, timing: Timing, seconds: float) -> Performance:
    weights = mouth.clip(0, 1) @ TO_ARKIT * _activity(timing, len(mouth))[:, None]
    bilabial = timing.posteriors[:, states_of(*BILABIALS)].sum(axis=1)
    return Performance(
        seconds=seconds,
        neutral=weights * (1 - _STYLE_SHARE),
        style=weights * _STYLE_SHARE,
        closure=(bilabial * 2 - 0.3).clip(0, 1),
        head=np.zeros((len(mouth), 3), np.float32),
        eyes=np.zeros((len(mouth), 2), np.float32),
        phones=timing.phones,
        words=timing.words,
        notices=timing.notices,
        confidence=timing.confidence,
    )


def _activity(timing: Timing, count: int) -> Floats:
    """1 in speech and its short gaps, easing to 0 in pauses."""
    times = np.arange(count) / RATE
    speaking = np.array([phone.name != SILENCE for phone in timing.phones])[
        index_at(timing.phones, times)
    ]
    since = times - np.maximum.accumulate(np.where(speaking, times, -np.inf))
    until = np.minimum.accumulate(np.where(speaking, times, np.inf)[::-1])[::-1] - times
    waking, settling = _ease(until, *_WAKE_SECONDS[::-1]), _ease(since, *_SETTLE_SECONDS[::-1])
    return (waking + settling - waking * settling).astype(np.float32)


def _ease(values: np.ndarray, zero_at: float, one_at: float) -> np.ndarray:
    share = ((values - zero_at) / (one_at - zero_at)).clip(0, 1)
    return share * share * (3 - 2 * share)
